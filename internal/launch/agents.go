package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// arguments returns the command line. An agent that needs more than the variables gets it there, or has a warning.
func (s *Scope) arguments(args []string, proxy string) []string {
	switch name := filepath.Base(args[0]); strings.TrimSuffix(name, filepath.Ext(name)) {
	case "codex":
		return s.forCodex(args, proxy)
	case "gemini":
		s.Tally.ifNoCall = `Gemini CLI needs GEMINI_API_KEY, and {"security": {"auth": {"selectedType": "gemini-api-key"}}} in ~/.gemini/settings.json`
	}
	return args
}

var ownBaseURL = regexp.MustCompile(`(?m)^\s*"?openai_base_url\b`)

// forCodex adds the proxy's URL as an option, since Codex reads it from no variable. Codex is left
// alone where that would send it to another server than the one that it is set up for.
func (s *Scope) forCodex(args []string, proxy string) []string {
	s.Tally.ifNoCall = "A model_provider of your own in Codex's config.toml needs a standing proxy"
	home := cmp.Or(s.getenv("CODEX_HOME"), filepath.Join(s.anyOf("HOME", "USERPROFILE"), ".codex"))
	settings, _ := os.ReadFile(filepath.Join(home, "config.toml")) // neither file need exist
	login, _ := os.ReadFile(filepath.Join(home, "auth.json"))
	usesKey := s.getenv("CODEX_API_KEY") != "" || !gjson.GetBytes(login, "tokens").IsObject()
	switch {
	case s.hasUpstream:
	case len(s.Vendors) == 0 || s.Vendors[0].Name != "openai":
		return args
	case !usesKey:
		s.Tally.Warn("Codex is signed in with ChatGPT, whose calls go to another server. Set CODEX_API_KEY, or see " + setUpPage)
		return args
	case ownBaseURL.Match(settings):
		s.Tally.Warn("Codex's config.toml has an openai_base_url. Give that URL as --upstream.")
		return args
	}
	return slices.Insert(slices.Clone(args), 1, "-c", "openai_base_url="+strconv.Quote(proxy+s.pathFor(s.Vendors[0])))
}
