package transport

import (
	"io"
	"net/http"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestAnAttemptAfterA200HasItsOwnIdempotencyKey(t *testing.T) {
	busy, good := fakellm.Script{Status: http.StatusServiceUnavailable}, fakellm.Chat.Script(hello, true)
	cut := good
	cut.Parts, cut.End = cut.Parts[:2], fakellm.FIN
	for name, failed := range map[string]fakellm.Script{"a continuation": cut, "a retry": fakellm.Chat.Script(fakellm.Reply{}, true)} {
		r := newRig(t, Transport{Recover: Recover(), Prefill: true}, busy, failed, good)
		request := r.request(t.Context(), fakellm.Chat, true)
		request.Header["idempotency-key"] = []string{"mine"}
		_, _ = io.Copy(io.Discard, r.open(request).Body) //nolint:bodyclose // by the clean-up
		var keys []string
		for _, got := range r.provider.Requests() {
			keys = append(keys, got.Header.Values("Idempotency-Key")...)
		}
		if len(keys) != 3 || keys[0] != "mine" || keys[1] != "mine" || len(keys[2]) != 36 || request.Header["idempotency-key"][0] != "mine" { //nolint:staticcheck // a program may spell it so
			t.Errorf("%s: the keys are %q", name, keys)
		}
	}
}
