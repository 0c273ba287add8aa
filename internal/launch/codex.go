package launch

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// arguments returns the command line, with the proxy's URL added for Codex, which reads it from no variable.
// Codex is left alone where the option would send it to another server than the one that it is set up for.
func (s *Scope) arguments(args []string, proxy string) []string {
	if name := filepath.Base(args[0]); strings.TrimSuffix(name, filepath.Ext(name)) != "codex" {
		return args
	}
	home := cmp.Or(s.getenv("CODEX_HOME"), filepath.Join(s.anyOf("HOME", "USERPROFILE"), ".codex"))
	settings, _ := os.ReadFile(filepath.Join(home, "config.toml")) // neither file need exist
	login, _ := os.ReadFile(filepath.Join(home, "auth.json"))
	usesKey := s.getenv("CODEX_API_KEY") != "" || !gjson.GetBytes(login, "tokens").IsObject()
	switch {
	case s.hasUpstream:
	case !usesKey:
		s.Tally.Warn("Codex is signed in with ChatGPT, whose calls go to another server. Set CODEX_API_KEY, or see " + setUpPage)
		return args
	case s.Vendors[0].BaseURL == "" && bytes.Contains(settings, []byte("openai_base_url")):
		s.Tally.Warn("Codex's config.toml has an openai_base_url. Give that URL as --upstream.")
		return args
	}
	return slices.Insert(slices.Clone(args), 1, "-c", "openai_base_url="+strconv.Quote(proxy+s.pathFor(s.Vendors[0])))
}
