package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/config"
)

func scopeOf(env map[string]string, hasUpstream bool) *Scope {
	return NewScope(func(name string) string { return env[name] }, hasUpstream)
}

func TestANetworksProxyIsNotUsedForOurs(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"":                                      {"NO_PROXY": "a"},
		"NO_PROXY=127.0.0.1 no_proxy=127.0.0.1": {"http_proxy": "http://p"},
		"NO_PROXY=a,127.0.0.1 no_proxy=a,127.0.0.1": {"HTTPS_PROXY": "http://p", "no_proxy": "a"},
	} {
		if got := strings.Join(scopeOf(env, false).variables("")[4:], " "); got != want {
			t.Errorf("%v: got %q, want %q", env, got, want)
		}
	}
}

func TestCodexIsGivenTheURLOnlyWhereItsCallsKeepTheirServer(t *testing.T) {
	const given, untouched = `/bin/codex -c openai_base_url="http://p/v1" exec`, "/bin/codex exec"
	for _, c := range []struct {
		file, text, key string
		hasUpstream     bool
		want            string
	}{
		{"auth.json", `{"OPENAI_API_KEY":"k","tokens":null}`, "", false, given},
		{"auth.json", `{"tokens":{}}`, "", false, untouched},
		{"auth.json", `{"tokens":{}}`, "k", false, given},
		{"config.toml", `openai_base_url = "http://g"`, "k", false, untouched},
		{"config.toml", `# openai_base_url = "http://g"`, "k", false, given},
		{"config.toml", `openai_base_url = "http://g"`, "k", true, given},
	} {
		home := t.TempDir()
		if err := os.WriteFile(filepath.Join(home, c.file), []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		s := scopeOf(map[string]string{"CODEX_HOME": home, "CODEX_API_KEY": c.key}, c.hasUpstream)
		got := strings.Join(s.arguments([]string{"/bin/codex", "exec"}, "http://p"), " ")
		if summary := s.Tally.Summary(false); got != c.want || strings.Contains(summary, "warning") != (c.want == untouched) {
			t.Errorf("%+v: got %s, and %s", c, got, summary)
		}
	}
}

func TestWhereEachVariableLeads(t *testing.T) {
	for want, c := range map[string]struct {
		env    map[string]string
		listed []string
	}{
		"/v1 /anthropic /gemini":  {},
		"/v1 /anthropic /default": {listed: []string{"default", "anthropic"}},
		"/openai /anthropic":      {env: map[string]string{"OPENAI_BASE_URL": "http://a", "GOOGLE_GEMINI_BASE_URL": "no URL"}},
	} {
		s, settings := scopeOf(c.env, false), config.Config{Listed: c.listed, Store: config.Store{URL: "memory", TTL: time.Second}}
		s.Adapt(&settings)
		var paths []string
		for _, variable := range s.variables("")[1:] {
			_, path, _ := strings.Cut(variable, "=")
			paths = append(paths, path)
		}
		if got := strings.Join(paths, " "); got != want || settings.Store.TTL < 30*24*time.Hour {
			t.Errorf("got %q, want %q; the session lasts %v", got, want, settings.Store.TTL)
		}
	}
}
