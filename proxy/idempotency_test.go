package proxy

import (
	"net/http"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestWhichAttemptsShareAnIdempotencyKey(t *testing.T) {
	type attempts struct {
		config  string
		scripts []fakellm.Script
		keys    string // a letter for each request's key: a is the caller's
	}
	busy, good, cut := failure(http.StatusServiceUnavailable, "x"), says(hello, true), cutAfterFirstHalf(fakellm.Chat)
	spent := failure(http.StatusTooManyRequests, "insufficient_quota")
	each(t, map[string]attempts{
		"no answer, or an error":  {retrying, scripts(fakellm.Script{End: fakellm.Drop}, busy, good), "aaa"},
		"a 200 that failed":       {retrying, scripts(says(fakellm.Reply{}, true), busy, good), "abb"},
		"a continuation":          {recovering, scripts(cut, busy), "abb"},
		"continuations that fail": {recovering, scripts(cut), "abc"},
		"another provider":        {withForeign, scripts(spent, good), "ab"},
		"another model":           {retrying + "providers: {p: {base_url: $URL, fallbacks: [{provider: p, model: n}]}}\n", scripts(spent, busy, good), "abb"},
	}, func(t *testing.T, c attempts) {
		for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key", "X-None"} {
			r := newRig(t, setup{config: c.config, scripts: c.scripts})
			r.chat(true, name+": mine")
			letters, got := map[string]byte{"mine": 'a'}, ""
			for _, request := range r.provider.Requests() {
				key := request.Header.Get(name)
				if letters[key] == 0 {
					letters[key] = 'a' + byte(len(letters))
					equal(t, "the length of "+key, len(key), 36)
				}
				got += string(letters[key])
				if name == "X-None" {
					wantHeaders(t, request.Header, "Idempotency-Key")
				}
			}
			if name != "X-None" {
				equal(t, name, got, c.keys)
			}
		}
	})
}
