// Package launch runs a program behind a proxy of its own, and sums up the calls that it made.
package launch

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/config"
)

// Scope is what the proxy knows of the one command that it serves.
type Scope struct {
	Session string // of all its calls, whatever key they carry
	Vendors []config.Vendor
	Tally   Tally

	hasUpstream bool
	listed      []string // the providers in the config file
	getenv      func(string) string
}

// NewScope reads where the command's SDKs would have gone. hasUpstream says that --upstream is given.
func NewScope(getenv func(string) string, hasUpstream bool) *Scope {
	s := &Scope{Session: "run-" + rand.Text(), hasUpstream: hasUpstream, getenv: getenv}
	for _, v := range []config.Vendor{
		{Name: "openai", Variable: "OPENAI_BASE_URL"}, {Name: "anthropic", Variable: "ANTHROPIC_BASE_URL"}, {Name: "gemini", Variable: "GOOGLE_GEMINI_BASE_URL"},
	} {
		if v.Name != "openai" || !hasUpstream {
			v.BaseURL = strings.TrimSpace(getenv(v.Variable))
		}
		if err := v.Check(); err != nil {
			s.Tally.Warn(fmt.Sprintf("%s is left as it is, so its calls do not come through the proxy: %v", v.Variable, err))
			continue
		}
		s.Vendors = append(s.Vendors, v)
	}
	return s
}

// Adapt fits the proxy's config to the one command, and notes which providers the file lists.
func (s *Scope) Adapt(c *config.Config) {
	c.TLS = config.TLS{} // the command reaches the proxy on loopback, by no name that a certificate has
	if c.Store.URL == "memory" {
		c.Store.TTL = 365 * 24 * time.Hour // the session's budget must outlast any break
	}
	s.listed = c.Listed
	if s.getenv("OPENAI_BASE_URL") != "" && !s.hasUpstream && len(c.Listed) > 0 && !slices.Contains(c.Listed, "openai") {
		s.Tally.Warn("OPENAI_BASE_URL was set, so its calls go there and not to the config's providers")
	}
}

// pathFor returns the path at the proxy that takes the place of a vendor's base URL.
func (s *Scope) pathFor(v config.Vendor) string {
	switch isOpenAI := v.Name == "openai"; {
	case isOpenAI && v.BaseURL == "":
		return "/v1"
	case isOpenAI && strings.HasSuffix(strings.TrimRight(v.BaseURL, "/"), "/v1"):
		return "/openai/v1"
	case v.BaseURL == "" && !slices.Contains(s.listed, v.Name) && (s.hasUpstream || slices.Contains(s.listed, "default")):
		return "/default"
	}
	return "/" + v.Name
}

// variables returns those that send the command's calls to the proxy at this URL.
func (s *Scope) variables(proxy string) []string {
	all := []string{"FINISHLINE_URL=" + proxy}
	for _, v := range s.Vendors {
		all = append(all, v.Variable+"="+proxy+s.pathFor(v))
	}
	// A network's proxy cannot reach ours. Programs differ in which spelling they read.
	if s.anyOf("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy") != "" {
		for _, name := range []string{"NO_PROXY", "no_proxy"} {
			if old := s.anyOf(name, "NO_PROXY", "no_proxy"); old != "*" {
				all = append(all, name+"="+strings.TrimPrefix(old+",127.0.0.1", ","))
			}
		}
	}
	return all
}

// anyOf returns the value of the first of these variables that has one.
func (s *Scope) anyOf(names ...string) string {
	for _, name := range names {
		if value := s.getenv(name); value != "" {
			return value
		}
	}
	return ""
}
