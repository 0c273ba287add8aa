package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	withForeign = "recover: {attempts: 2}\ndefault_provider: p\nproviders: {p: {base_url: $URL, fallbacks: [q]}, q: {base_url: $URL/q}}\n"
	ownKey      = "sk-caller/0123456789"
	withOwnKey  = "Authorization: Bearer " + ownKey
)

// fallingBack returns a rig whose second request goes to the fallback.
func fallingBack(t *testing.T, config string) *rig {
	return newRig(t, setup{config: config, scripts: scripts(failure(http.StatusTooManyRequests, "insufficient_quota"), says(hello, false))})
}

func TestAFallbacksHeadHasNothingOfTheCallersAccount(t *testing.T) {
	t.Parallel()
	private := []string{
		withOwnKey, "X-Api-Key: second-key-1", "ChatGPT-Account-Id: acct-0007", "X-Tenant: t", "X-Org-Id: o", "X-HF-Bill-To: b", "X-User-Id: u",
		"X-Copy: Token " + ownKey, "X-Other: second-key-1", "Baggage: a=1,b=sk-caller%2F0123456789", "X-Route: eu/acct-0007", "X-Third: only-in-the-body",
	}
	public := []string{"User-Agent: agent/1", "Content-Type: application/json", "Anthropic-Version: 2023-06-01", "Accept: application/json"}
	const query = "?account_id=7&x=" + ownKey + "&v=1&y=sk-caller%2f0123456789&" + ownKey + "&org=o&z=acct-0007&alt=sse"
	r := fallingBack(t, withForeign)
	r.post(chatPath+query, `{"api_key":"only-in-the-body"}`, append(append(private, public...), "X-Amzn-Bedrock-Accept: application/json")...).want(http.StatusOK)
	equal(t, "the first query", r.received(0).URI, chatPath+query)
	wantHeaders(t, r.received(0).Header, private...)
	got := r.received(1)
	equal(t, "the fallback's query", got.URI, "/q/chat/completions?v=1&alt=sse")
	wantHeaders(t, got.Header, public...)
	for _, line := range private {
		name, _, _ := strings.Cut(line, ": ")
		wantHeaders(t, got.Header, name)
	}
}

func TestAFallbacksBodyHasNoCredentials(t *testing.T) {
	const kept = `"model":"m","max_tokens":5,"prompt_cache_key":"c","eos_token":"e","user":"u","prompt":"` + ownKey + `","messages":[{"content":"` + ownKey + `","api_key":1}]`
	each(t, map[string]string{
		"none":       `{` + kept + `}`,
		"first":      `{"api_key":"x",` + kept + `}`,
		"repeated":   `{"api_key":"x",` + kept + `,"api_key":"y","api\u005fkey":"z"}`,
		"others":     `{` + kept + `,"apiKey":"x","aws_secret_access_key":"y","account_id":7,"extra_headers":{"a":"b"},"a.b*secret":1}`,
		"any name":   `{"x":"sk-caller\/0123456789",` + kept + `}`,
		"in a label": `{"metadata":{"by":"` + ownKey + `"},` + kept + `}`,
	}, func(t *testing.T, body string) {
		for _, encoding := range []string{"", "gzip"} {
			r, sent, headers := fallingBack(t, withForeign), body, []string{withOwnKey}
			if encoding != "" {
				sent, headers = fakellm.Compressed(encoding, body), append(headers, "Content-Encoding: "+encoding)
			}
			r.post(chatPath, sent, headers...).want(http.StatusOK)
			r.wantSent(0, sent, encoding)
			if body == `{`+kept+`}` {
				r.wantSent(1, sent, encoding)
			} else {
				r.wantSent(1, `{`+kept+`}`, "")
			}
		}
	})
}

func TestABodyThatCannotBeCleanedGoesToNoFallback(t *testing.T) {
	t.Parallel()
	r := fallingBack(t, withForeign)
	r.post(chatPath, `{`+strings.Repeat(`"api_key":"x",`, 100)+`"model":"m"}`).want(http.StatusBadGateway).wantText("credentials")
	r.wantRequests(1)
}

func TestAPlaceholderKeyCostsAFallbackNothing(t *testing.T) {
	t.Parallel()
	const body = `{"model":"none","tool_choice":"none"}`
	r := fallingBack(t, withForeign)
	r.post(chatPath+"?a=none-such", body, "Authorization: Bearer none", "X-Mode: none-such").want(http.StatusOK)
	r.wantSent(1, body, "")
	equal(t, "query and header", fmt.Sprint(r.received(1).URI, r.received(1).Header["X-Mode"]), "/q/chat/completions?a=none-such[none-such]")
}

func TestAnotherModelOfTheSameProviderGetsTheCallersAccount(t *testing.T) {
	t.Parallel()
	r := fallingBack(t, "recover: {attempts: 2}\nproviders: {p: {base_url: $URL, fallbacks: [{provider: p, model: n}]}}\n")
	r.post(chatPath, `{"model":"m","api_key":"x"}`, withOwnKey, "ChatGPT-Account-Id: 7").want(http.StatusOK)
	r.wantSent(1, `{"model":"n","api_key":"x"}`, "")
	wantHeaders(t, r.received(1).Header, withOwnKey, "ChatGPT-Account-Id: 7")
}
