package dialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

func TestEverySampleIsKnownByItsPathAndBody(t *testing.T) {
	sampled := map[string]bool{}
	for _, form := range fakellm.Forms {
		path, _, _ := strings.Cut(form.Path(true), "?")
		equal(t, path, nameOf(ForPath(path)), form.API)
		equal(t, form.Name, nameOf(Recognise("", parse(string(form.Whole(fakellm.Reply{}))))), form.API)
		sampled[nameOf(Named(form.API))] = true
	}
	for _, api := range APIs {
		equal(t, api.Name+" has a sample, which the relay's tests run", sampled[api.Name], true)
	}
}

func TestReadError(t *testing.T) {
	for name, tt := range map[string]struct {
		status int
		body   string
		want   string // status, codes and message
	}{
		"nested":                {0, `{"error":{"message":"m","type":"t","code":"429"}}`, `429 [429 t] "m"`},
		"the HTTP status rules": {400, `{"error":{"code":429}}`, `400 [429] ""`},
		"a code is no status":   {0, `{"code":1261,"error":"m"}`, `0 [1261] "m"`},
		"a detail":              {401, `{"detail":"m"}`, `401 [] "m"`},
		"in an array":           {0, `[{"error":{"details":[{"reason":"r"},{"violations":[{"quotaId":"q"}]}]}}]`, `0 [r q] ""`},
		"a relayed error":       {0, `{"error":{"message":"m","metadata":{"raw":"r"}}}`, `0 [] "m\nr"`},
		"token counts":          {0, `{"error":{"n_prompt_tokens":9,"n_ctx":8}}`, `0 [] "n_prompt_tokens=9\nn_ctx=8"`},
		"a page":                {502, "<html>", `502 [] "<html>"`},
	} {
		r := ReadError(tt.status, parse(tt.body))
		equal(t, name, fmt.Sprintf("%d %v %q", r.Status, r.Codes, r.Message), tt.want)
	}
	equal(t, "a long page", len(ReadError(502, parse(strings.Repeat("x", 2*maxReport))).Message), maxReport)
}

func TestManyCallsAreFollowedInBoundedMemory(t *testing.T) {
	entries := []string{`{"index":0,"function":{"name":"f","arguments":"{"}}`}
	for index := range 3 * maxCalls {
		entries = append(entries, fmt.Sprintf(`{"index":%d,"function":{"name":"f","arguments":"{}"}}`, index+1))
	}
	r, _ := readSample(Chat, chatCalls(entries...))
	equal(t, "facts", describe(r.Choices[0]), "none call earlier-broken")
	equal(t, "bounded", len(r.Choices[0].calls) <= maxCalls, true)
}

func TestTextIsKeptUpToItsCap(t *testing.T) {
	var text Text
	text.Add(parse(`"` + strings.Repeat(`\n`, MaxText) + `"`))
	equal(t, "overflows at the cap", text.Overflow, false)
	text.Add(parse(`"x"`))
	equal(t, "overflows past it", text.Overflow, true)
	equal(t, "kept", len(text.Bytes), MaxText)
}

func TestAConfiguredWordBeatsTheAPIsOwnMeaning(t *testing.T) {
	var r Response
	r.Reset(normalize.Vocabulary{"incomplete": normalize.Other}, Expected{})
	interactionsAPI.ReadBody(&r, new(Event), parse(`{"id":"i","status":"incomplete"}`))
	equal(t, "reason", r.Choices[0].Facts().Reason, normalize.Classed(normalize.Other, "incomplete"))
}
