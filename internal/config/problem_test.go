package config

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

func at(url string) string { return "providers:\n  up:\n    base_url: " + url + "\n" }

// Each is a file and the start of its one message, after "c.yaml:". No message may hold SECRET.
var badConfigs = [][2]string{
	{"just words", `1: expected "key: value" pairs, found a single value`},
	{"log: {level: info", `1: not valid YAML`},
	{"store:\n  url: \"redis://:SECRET@h\nlog: {}\n", `2: not valid YAML`},
	{"providers:\n\tup: {}\n", `2: indented with a tab`},
	{"providers:\n  up:\n  \tbase_url: http://h\n", `3: indented with a tab`},
	{"```yaml\nlog: {}\n```\n", `1: a Markdown code fence`},
	{"log: {}\n---\nlog: {}\n", `3: a second YAML document`},
	{"log: {}\nstore: {}\nlog: {}\n", `3: the key "log" is already set on line 1`},
	{one + "    models: [*-mini]\n", `4: "*-mini" is read as an alias`},
	{"listen: !env ADDR", `1: the YAML tag "!env" is not supported`},
	{"log:\n  <<: x\n", `2: << needs a mapping`},

	{one + "    strickt: true\n", `4: providers.up: unknown key "strickt"; did you mean strict?`},
	{"# a\r\n# b\r\nlisetn: x\r\n", `3: unknown key "lisetn"; did you mean listen?`},
	{one + "    api_key: sk-SECRET\n", `4: providers.up: unknown key "api_key"; did you mean api_key_env?`},
	{"providers:\n  up:\n    baseURL: http://h\n", `3: providers.up: unknown key "baseURL"; did you mean base_url?`},
	{"log: {colour: red}", `1: log: unknown key "colour"; choose from format, level`},
	{"timeouts:\n  idle:5s", `1: timeouts: expected "key: value" pairs, found a single value; each colon needs a space`},
	{"providers:\n  - openai\n", `1: providers: expected "key: value" pairs, found a list`},
	{"providers:\n  gpu: http://h\n", `2: providers.gpu: a URL goes under the provider's name, as base_url`},
	{"listen: [a]", `1: listen: expected a single value, found a list`},

	{"timeouts: {idle: soon}", `1: timeouts.idle: "soon": not a duration`},
	{"timeouts: {idle: 30}", `1: timeouts.idle: "30": needs a unit, such as 30s`},
	{"timeouts: {idle: 0}", `1: timeouts.idle: "0": must be at least 1ms`},
	{"timeouts: {heartbeat: -1s}", `1: timeouts.heartbeat: "-1s": must be at least 0s`},
	{"store: {ttl: 9000h}", `1: store.ttl: "9000h": must be at most a year`},
	{"max_body_bytes: 64MB", `1: max_body_bytes: "64MB": must be a whole number`},
	{"store: {max_invocations: 0}", `1: store.max_invocations: "0": must be a whole number from 1`},
	{"timeouts: {stall: -1s}", `1: timeouts.stall: "-1s": must be at least 0s`},
	{"closing_text: " + strings.Repeat("a", 4097), `1: closing_text: has 4097 bytes, and may have at most 4096`},
	{"closing_text: [Stopped]", `1: closing_text: expected a single value, found a list`},
	{"inline_outcome: maybe", `1: inline_outcome: "maybe": must be true or false`},
	{"log: {level: loud}", `1: log.level: "loud": must be debug, info, warn or error`},
	{"limits: {max_iterations: many}", `1: limits.max_iterations: "many": not a whole number`},

	{"listen: 8787", `1: listen: "8787": needs a host, such as 127.0.0.1:8787`},
	{"listen: http://localhost:1", `1: listen: "http://localhost:1": must be HOST:PORT`},
	{"listen: localhost:99999", `1: listen: "localhost:99999": the port`},
	{"admin_listen: 127.0.0:1", `1: admin_listen: "127.0.0:1": the host`},
	{"listen: 0.0.0.0:8788", `1: listen: "0.0.0.0:8788": listen (0.0.0.0:8788) and admin_listen (127.0.0.1:8788) need different ports`},

	{at("127.0.0.1:1/v1"), `3: providers.up.base_url: "127.0.0.1:1/v1": must start with http://`},
	{at("https://me:SECRET@h/v1"), `3: providers.up.base_url: "https://...@h/v1": must not hold a user`},
	{at("h/v1?key=SECRET"), `3: providers.up.base_url: "h/v1?...": must start`},
	{at("https://me:a?SECRET@h"), `3: providers.up.base_url: "https://...": not a valid URL`},
	{at("https://{resource}.example"), `3: providers.up.base_url: "https://{resource}.example": holds a placeholder`},
	{at("http:///v1"), `3: providers.up.base_url: "http:///v1": needs a valid host`},
	{at("http://h/v1#x"), `3: providers.up.base_url: "http://h/v1#x": must not have a #fragment`},
	{at("http://h/chat/completions"), `3: providers.up.base_url: "http://h/chat/completions": must end before`},
	{"providers:\n  opnai:\n", `2: providers.opnai: needs base_url or preset, or a preset's name; did you mean openai?`},
	{"providers:\n  a: {preset: antropic}\n", `2: providers.a.preset: "antropic": no such preset; did you mean anthropic?`},
	{"providers:\n  azure:\n", `2: providers.azure: the azure preset needs base_url`},
	{"providers:\n  v1: {preset: groq}\n", `2: providers.v1: this name is taken`},
	{"providers:\n  a/b: {preset: groq}\n", `2: providers.a/b: a provider's name is part of a path`},
	{"providers:\n  groq:\n  api_key_env: K\n", `3: providers.api_key_env: is a provider's key; indent it`},
	{one + "default_provider: gone\n", `4: default_provider: "gone": no such provider; choose from up`},
	{"default_provider: azure\n", `1: default_provider: the azure preset needs base_url`},
	{one + "    models: a*, b*\n", `4: providers.up.models: "a*, b*": write several patterns as a list`},
	{one + "    models: ['']\n", `4: providers.up.models: a pattern cannot be empty`},
	{one + "    reasons: {x: finished}\n", `4: providers.up.reasons.x: "finished": must be stop, length, tool_calls, content_filter or other`},
	{one + "    reasons: {x: stop, X: length}\n", `4: providers.up.reasons.X: is already mapped`},
	{one + "    missing_reason: guess\n", `4: providers.up.missing_reason: "guess": must be auto, infer or fail`},
	{one + "    leaked_calls: lift\n", `4: providers.up.leaked_calls: "lift": must be fail or ignore`},
	{one + "    trust_stop: always\n", `4: providers.up.trust_stop: "always": must be true or false`},

	{one + "    api_key_env: sk-SECRET\n", `4: providers.up.api_key_env: must be the name of an environment variable`},
	{one + "    api_key_env: gsk_SECRETabcdefghijklmnopqrstuvwx\n", `4: providers.up.api_key_env: must be the name`},
	{one + "    api_key_env: ${K}\n", `4: providers.up.api_key_env: must be the bare name`},
	{one + "    api_key_env: BROKEN\n", `4: providers.up.api_key_env: the value of BROKEN has a line break`},
	{"client_keys_env: SECRET,SECRET", `1: client_keys_env: must be the name`},
	{"client_keys_env: UNSET", `1: client_keys_env: UNSET holds no keys`},
	{one + "    api_key_env: K\nlisten: 0.0.0.0:8787\n", `5: listen: "0.0.0.0:8787": anyone who can reach this address could spend the key that provider up lends; set client_keys_env`},
	{one + "    api_key_env: K\nlisten: :8787\nclient_keys_env: ''\n", `5: listen: ":8787": anyone`},
	{one + "    api_key_env: K\nlisten: localhost.example:1\n", `5: listen: "localhost.example:1": anyone`},

	{"store: {url: 'postgres://u:SECRET@h'}", `1: store.url: "postgres://...@h": must be memory, or start with redis://`},
	{"store: {url: 'redis://:SECRET/x@h'}", `1: store.url: "redis://...@h": not a valid URL`},
	{"store: {url: 'redis://h/db'}", `1: store.url: "redis://h/db": the path must be a database number`},
	{"tls: {cert_file: c.pem}", `1: tls.cert_file: "c.pem": needs key_file`},
	{"tls: {cert_file: c.pem, key_file: k.pem}", `1: tls: cannot load "c.pem" and "k.pem"`},
	{"tls:\n  key_file: |\n    -----BEGIN PRIVATE KEY-----\n    SECRET\n", `1: tls: cert_file and key_file are paths`},
	{"recover:\n  attempts: 0", `2: recover.attempts: "0": must be a whole number from 1 to 5`},
	{one + "    recover: {attempts: 6}", `4: providers.up.recover.attempts: "6": must be a whole number from 1 to 5`},
	{"recover: {attempts: 2.5}", `1: recover.attempts: "2.5": must be`},
	{"recover: {hold: true}", `1: recover.hold: "true": must be none, calls, reasoning or all`},
	{"timeouts: {first_output: 20}", `1: timeouts.first_output: "20": needs a unit`},
	{"timeouts: {first_output: -1s}", `1: timeouts.first_output: "-1s": must be at least 0s`},
	{one + "    timeouts:\n      idle: 1s\n      shutdown: 1s\n", `6: providers.up.timeouts.shutdown: is for the whole proxy`},
	{one + "    timeouts: {connect: 0}\n", `4: providers.up.timeouts.connect: "0": must be at least 1ms`},
	{one + "    timeouts: {firstoutput: 1s}\n", `4: providers.up.timeouts: unknown key "firstoutput"; did you mean first_output?`},
	{"recover: {liftcalls: true}", `1: recover: unknown key "liftcalls"; did you mean lift_calls?`},
	{"recover: true", `1: recover: expected "key: value" pairs, such as {attempts: 3`},
	{one + "    continuation: true", `4: providers.up.continuation: "true": must be ask or prefill`},
	{one + "    fallbacks:\n      - model: m\n        provider: spar\n" + spare, `6: providers.up.fallbacks.provider: "spar": no such provider; did you mean spare?`},
	{one + "    fallbacks: [groq]", `4: providers.up.fallbacks: "groq": no such provider; to use this preset, list it`},
	{one + "    fallbacks:\n      - provider: up", `5: providers.up.fallbacks: is the provider itself with the same model`},
	{one + "    fallbacks:\n      - spare\n      - provider: spare\n" + spare, `6: providers.up.fallbacks: repeats an earlier fallback`},
	{one + "    fallbacks:\n      - provider: spare\n      - model: m\n" + spare, `6: providers.up.fallbacks: each needs a provider`},
	{one + "    fallbacks: [{provder: up}]", `4: providers.up.fallbacks: unknown key "provder"; did you mean provider?`},
	{one + "    fallbacks: [{provider: up, model: 'gpt-*'}]", `4: providers.up.fallbacks.model: "gpt-*": must be one model's name`},
	{one + `    fallbacks: [{provider: up, model: "a\r\nb"}]`, `4: providers.up.fallbacks.model: "a\r\nb": has a line break`},
	{one + "    fallbacks: [{provider: up, model: " + strings.Repeat("m", 2049) + "}]", `4: providers.up.fallbacks.model: has 2049 bytes`},
	{one + "    fallbacks: [" + strings.Repeat("a, ", 16) + "a]", `4: providers.up.fallbacks: has 17 entries`},
	{one + "    fallbacks: [bad]\n  bad: {base_url: h}", `5: providers.bad.base_url: "h"`},
	{"listen: 0.0.0.0:1\n" + one + "    fallbacks: [groq]\n  groq: {api_key_env: K}", `1: listen: "0.0.0.0:1": anyone who can reach this address could spend the key that provider groq lends`},
	{"prices: {m: {input: 1}}", `1: prices.m: needs both input and output`},
	{"prices: {m: {input: $1, output: 1}}", `1: prices.m.input: "$1": not an amount`},
	{"prices_file: gone.json", `1: prices_file: "gone.json": `},
	{"prices_file: config.go", `1: prices_file: "config.go": line 1: not JSON`},
}

func TestBadConfigs(t *testing.T) {
	for _, c := range badConfigs {
		_, err := Parse("c.yaml", []byte(c[0]), Overrides{}, env{"BROKEN": "SECRET\nSECRET"}.get)
		if err == nil {
			t.Errorf("%q was accepted", c[0])
		} else if got := err.Error(); !strings.HasPrefix(got, "c.yaml:"+c[1]) || strings.Contains(got, "\n") || strings.Contains(got, "SECRET") {
			t.Errorf("%q:\n got %s\nwant c.yaml:%s", c[0], got, c[1])
		}
	}
}

func TestBadOverrides(t *testing.T) {
	for o, want := range map[*Overrides]string{
		{Listen: "0.0.0.0:1"}:                  `--listen: "0.0.0.0:1": anyone`,
		{Listen: "0.0.0.0:1", CheckOnly: true}: `--listen: "0.0.0.0:1": anyone`,
		{Hold: "thinking"}:                     `--hold: "thinking": must be none, calls, reasoning or all`,
		{Hold: "true", Recover: true}:          `--hold: "true": must be none`,
		{AdminListen: "9"}:                     `--admin-listen: "9": needs a host`,
		{Upstream: "localhost:1"}:              `--upstream: "localhost:1": must start with http://`,
		{Vendors: []Vendor{{"gemini", "BASE", "http://u:secret@h"}}}: `BASE: "http://`,
	} {
		if _, err := Parse("c.yaml", []byte(one+"    api_key_env: K\n"), *o, env{}.get); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", o, err, want)
		}
	}
}

func TestAllProblemsAreGivenInFileOrder(t *testing.T) {
	_, err := Parse("c.yaml", []byte("listen: 1\nlog: {format: xml}\n"), Overrides{}, env{}.get)
	want := `c.yaml:1: listen: "1": needs a host, such as 127.0.0.1:1` + "\n" + `c.yaml:2: log.format: "xml": must be json or console`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestUnreadableFiles(t *testing.T) {
	if _, err := Load("gone.yaml", Overrides{}, env{}.get); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "gone.yaml: ") {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := readFile(examplePath, 10); err == nil {
		t.Error("a file over the limit was read")
	}
}
