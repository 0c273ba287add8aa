package config

import (
	"strings"
	"testing"
)

func TestOnlyACommaSeparatesKeys(t *testing.T) {
	c := mustParse(t, "client_keys_env: KEYS\nadmin_keys_env: KEYS", Overrides{}, env{"KEYS": " a ,\r\n\tb,, c\n"})
	equal(t, "keys", [][]string{c.ClientKeys, c.AdminKeys}, [][]string{{"a", "b", "c"}, {"a", "b", "c"}})

	for _, setting := range []string{"client_keys_env", "admin_keys_env"} {
		for _, gap := range []string{" ", "\t", "\n", "\u00a0", "\x1b"} {
			_, err := Parse("c.yaml", []byte(setting+": KEYS"), Overrides{}, env{"KEYS": "good,SECRET" + gap + "SECRET"}.get)
			want := "c.yaml:1: " + setting + ": key 2 in KEYS has a space"
			if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("%q: got %v, want %s", gap, err, want)
			}
		}
	}
}
