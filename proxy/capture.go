package proxy

import (
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/finishline/finishline/internal/capture"
)

func (s *settings) captureDir() capture.Directory {
	return capture.Directory{Path: s.Capture.Dir, MaxFiles: s.Capture.MaxFiles}
}

// startCapture returns nil unless captures are on.
func (r *request) startCapture() *capture.Recorder {
	if r.settings.Capture.Dir == "" {
		return nil
	}
	return r.server.captures.Record(r.settings.captureDir(), r)
}

// Secrets implements [capture.Keys]. It gives the keys of every provider, since any may be a fallback.
func (r *request) Secrets() []string {
	var all secrets
	for i := range r.fields {
		switch f := &r.fields[i]; {
		case f.kind == credential:
			all.addCredential(keyIn(f), 1)
		case strings.EqualFold(f.name, "Cookie"):
			for cookie := range strings.SplitSeq(f.value, ";") {
				_, value, _ := strings.Cut(cookie, "=")
				all.add(strings.Trim(value, `" `), shortestOtherSecret)
			}
		case f.kind != proxyHeader && private.MatchString(f.name):
			all.addCredential(keyIn(f), shortestOtherSecret)
		}
	}
	all.addQuery(r.query)
	for _, p := range r.settings.providers {
		all.add(p.Key, 1)
		all.addQuery(p.BaseURL.RawQuery)
	}
	return all
}

// shortestOtherSecret is the least length of a value that is taken for a secret only because
// its name is [private]. A shorter one is more likely a setting, as in X-Max-Tokens: 100.
const shortestOtherSecret = 8

// secrets is a list of copies.
type secrets []string

func (s *secrets) add(value string, shortest int) {
	if len(value) >= shortest {
		*s = append(*s, strings.Clone(value))
	}
}

// addCredential adds a header's value, with and without any scheme, and the two parts of a Basic one.
func (s *secrets) addCredential(value string, shortest int) {
	s.add(value, shortest)
	scheme, token, _ := strings.Cut(value, " ")
	s.add(token, shortest)
	if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		s.add(user, shortestOtherSecret)
		s.add(password, shortest)
	}
}

// addQuery adds the values of a query's private parameters, as they were sent and as they are read.
func (s *secrets) addQuery(query string) {
	for part := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		name, value, _ := strings.Cut(part, "=")
		if !isPrivateParameter(part) {
			continue
		}
		shortest := shortestOtherSecret
		if name == "key" {
			shortest = 1
		}
		s.add(value, shortest)
		if plain, err := url.QueryUnescape(value); err == nil {
			s.add(plain, shortest)
		}
	}
}
