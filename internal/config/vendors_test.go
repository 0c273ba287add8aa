package config

import "testing"

func TestAKeyIsNotLentToAVariablesOtherServer(t *testing.T) {
	for text, want := range map[string]string{
		"providers: {openai: {base_url: 'http://a/own', api_key_env: K}}": "k",
		"providers: {openai: {base_url: 'http://b/v1', api_key_env: K}}":  "",
		"providers: {openai: {api_key_env: K}}":                           "",
	} {
		c := mustParse(t, text, Overrides{Vendors: []Vendor{{"openai", "BASE", "http://a/v1"}}}, env{"K": "k"})
		equal(t, text, []any{c.Default.BaseURL.String(), c.Default.Key, len(c.Warnings) == 0}, []any{"http://a/v1", want, want != ""})
	}
}
