package proxy

import (
	"strings"
	"testing"
)

var keyEnv = map[string]string{"LENT": "lent-secret", "CLIENTS": "client-one, client-two"}

const (
	lends       = "providers: {p: {base_url: $URL, api_key_env: LENT}}\n"
	withClients = "client_keys_env: CLIENTS\n"
	geminiPath  = "/p/v1beta/models/m:generateContent"
)

func TestWhichKeyTheProviderGets(t *testing.T) {
	type keys struct {
		config, path string
		sent         []string
		want, query  string // the one credential header, and the query, at the provider
	}
	preset := func(name string) string {
		return "providers: {p: {preset: " + name + ", base_url: $URL, api_key_env: LENT}}"
	}
	const bearer, lentBearer = "Authorization: Bearer mine", "Authorization: Bearer lent-secret"
	each(t, map[string]keys{
		"relayed":                     {"", chatPath, []string{bearer}, bearer, ""},
		"relayed in the query":        {"", geminiPath + "?key=mine&alt=sse", nil, "", "key=mine&alt=sse"},
		"lent to chat":                {lends, chatPath, []string{bearer, "X-Api-Key: mine", "Api-Key: mine"}, lentBearer, ""},
		"lent with none sent":         {lends, chatPath, nil, lentBearer, ""},
		"lent to Anthropic":           {lends, "/v1/messages", []string{bearer}, "X-Api-Key: lent-secret", ""},
		"lent to Gemini":              {lends, geminiPath + "?key=mine&alt=sse", nil, "X-Goog-Api-Key: lent-secret", "alt=sse"},
		"lent to Vertex":              {lends, "/p/v1/projects/x/models/m:generateContent", nil, lentBearer, ""},
		"lent to Bedrock":             {lends, "/p/model/m/converse", nil, lentBearer, ""},
		"lent to Azure":               {preset("azure"), chatPath, []string{bearer}, "Api-Key: lent-secret", ""},
		"lent where the SDK put one":  {lends, "/v1/files", []string{"X-Api-Key: mine"}, "X-Api-Key: lent-secret", ""},
		"lent on a preset's own path": {preset("gemini"), "/p/v1beta/files?key=mine", nil, "X-Goog-Api-Key: lent-secret", ""},
		"client key for a lent one":   {lends + withClients, chatPath, []string{"Authorization: bearer client-two"}, lentBearer, ""},
		"client key alone":            {withClients, "/v1/files", []string{"X-Goog-Api-Key: client-one"}, "", ""},
		"client key in the query":     {withClients, geminiPath + "?a=1&key=client%2Done", nil, "", "a=1"},
		"client key beside its own":   {withClients, chatPath, []string{bearer, "X-Api-Key: client-one"}, bearer, ""},
		"client key sent twice":       {withClients, chatPath + "?key=client-two", []string{"Api-Key: client-one", "X-Api-Key: client-two"}, "", ""},
	}, func(t *testing.T, c keys) {
		r := newRig(t, setup{config: c.config, env: keyEnv})
		r.post(c.path, question(false), c.sent...).want(200)
		got := r.received(0)
		var credentials []string
		for _, name := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"} {
			for _, value := range got.Header.Values(name) {
				credentials = append(credentials, name+": "+value)
			}
		}
		_, query, _ := strings.Cut(got.URI, "?")
		equal(t, "credentials", strings.Join(credentials, "|"), c.want)
		equal(t, "query", query, c.query)
	})
}

func TestClientKeysGuardEveryRoute(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: lends + withClients, env: keyEnv})
	for _, path := range []string{chatPath, "/v1/files?key=client", controlPrefix + "x/cancel", "/nobody/x"} {
		for _, header := range []string{"X-None: 1", "Authorization: Bearer client-on", "X-Api-Key: client-one1", "Authorization: Bearer lent-secret"} {
			r.post(path, "{}", header).want(401, "error.code", "invalid_client_key").wantHeaders(headerShouldRetry + ": false")
		}
	}
	r.wantRequests(0)
}

func TestAnUnsetKeyIsNamed(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		r := newRig(t, setup{config: lends})
		r.post(c.path, question(c.stream), "Authorization: Bearer mine").want(401, "error.code", "provider_key_unavailable").wantText("LENT")
		r.wantRequests(0)
	})
}

func TestAWebPageCannotSpendALentKey(t *testing.T) {
	type guard struct {
		config           string
		status, requests int
	}
	each(t, map[string]guard{
		"lent":                  {lends, 403, 0},
		"lent, and client keys": {lends + withClients, 200, 2},
		"relayed":               {"", 200, 2},
	}, func(t *testing.T, c guard) {
		r := newRig(t, setup{config: c.config, env: keyEnv})
		for _, path := range []string{chatPath, "/p/v1/files"} {
			r.post(path, question(false), "Origin: null", "Authorization: Bearer client-one").want(c.status)
		}
		r.wantRequests(c.requests)
	})
}

func TestOnlyItsKeySeesOrSteersAnInvocation(t *testing.T) {
	each(t, map[string]string{"relayed keys": "", "client keys": lends + withClients}, func(t *testing.T, config string) {
		const owner, other = "Authorization: Bearer client-one", "Authorization: Bearer client-two"
		r := newRig(t, setup{config: config, env: keyEnv, scripts: scripts(says(toolCall, false), says(hello, false))})
		r.chat(false, owner, headerInvocation+": x").want(200)

		r.get(controlPrefix+"x", other).want(404)
		for _, verb := range []string{"interrupt", "cancel", "resume"} {
			r.post(controlPrefix+"x/"+verb, `{"limits":{"max_iterations":9}}`, other).want(404)
		}
		r.chat(false, other, headerInvocation+": x").want(200)
		r.get(controlPrefix+"x", other).want(200, "status", "completed", "usage.model_calls", "1")
		r.get(controlPrefix+"x", "X-Api-Key: client-one").want(200, "status", "waiting", "usage.model_calls", "1")
		r.get(controlPrefix+"x?key=client-one").want(200, "status", "waiting")
	})
}
