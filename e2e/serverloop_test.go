package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// rambler is slow, so that it would keep its slot for long if nothing stopped it.
var rambler = model{words: []string{" Let me check that", " once more, to be", " on the safe side."}, loops: true, slow: true}

const (
	mostLoopedText = 10_000 // bytes
	loopCap        = 16_000 // tokens, which nearly fill the context
	// slotPatience is far less than the rambler needs to reach loopCap.
	slotPatience = 10 * time.Second
)

func TestALoopIsStoppedAtARealServer(t *testing.T) {
	server := startLlamaServer(t, rambler)
	provider := onlyProvider(llamaServer.preset, server.url+"/v1")
	ask := func(t *testing.T, p *proxy, a api, tokens int) reply {
		request := a.request("Hi", true, a.cap(tokens), object{"temperature": 0, "ignore_eos": true})
		return p.send(t, http.MethodPost, "/"+llamaServer.preset+a.path, request, nil)
	}

	t.Run("by default it runs to the cap", func(t *testing.T) {
		p := startProxyWith(t, provider)
		got := ask(t, p, chatAPI, 600)
		if size := len(textSoFar(t, got.body)); size <= mostLoopedText {
			t.Errorf("the caller got %d bytes of text, want more than %d", size, mostLoopedText)
		}
		p.wantOutcome(t, got.header.Get(idHeader), capped.outcome)
	})

	for name, p := range map[string]*proxy{
		"stop_loops": startProxyWith(t, provider+"recover: {stop_loops: true}"),
		"--recover":  startProxyWith(t, provider, "--recover"),
	} {
		for _, a := range llamaServer.apis {
			t.Run(name+"/"+a.name, func(t *testing.T) {
				got := ask(t, p, a, loopCap)
				waited, written := server.awaitFreeSlots(t)
				text := textSoFar(t, got.body)
				t.Logf("the caller got %d bytes; the slot was free %v later, after %d tokens", len(text), waited, written)
				if len(text) > mostLoopedText || !strings.HasPrefix(text, strings.Repeat(strings.Join(rambler.words, ""), 8)) {
					t.Errorf("want the loop, and at most %d bytes of it, got %d: %.200q", mostLoopedText, len(text), text)
				}
				if got.err == nil || !strings.Contains(got.body, "provider_error") {
					t.Errorf("want an error event and a broken body, got error %v after:\n%s", got.err, got.body[max(0, len(got.body)-1000):])
				}
				inv := p.wantOutcome(t, got.header.Get(idHeader), "failed provider_error")
				if inv.Error.Details.Reason != "repetition" || len(inv.Messages) != 1 || len(inv.Messages[0].Attempts) != 0 {
					t.Errorf("want one attempt that failed with repetition, got %+v", inv)
				}
				if waited > slotPatience || written == 0 || written > loopCap/4 {
					t.Errorf("the slot was free after %v and %d tokens of %d", waited, written, loopCap)
				}
			})
		}
	}
}

// textSoFar adds up the text of a stream in any of llama-server's APIs, however it ends.
func textSoFar(t *testing.T, body string) string {
	var text strings.Builder
	for _, event := range newEventReader(t, body).events {
		for _, piece := range gjson.GetMany(event, "choices.0.delta.content", "choices.0.text", "delta.text", "delta") {
			text.WriteString(piece.Str)
		}
	}
	return text.String()
}

// awaitFreeSlots returns how long llama-server stayed busy, and how many tokens it wrote for its last request.
func (s *modelServer) awaitFreeSlots(t *testing.T) (waited time.Duration, written int64) {
	t.Helper()
	began := time.Now()
	var slots gjson.Result
	eventually(t, "every slot is free", func() bool {
		time.Sleep(250 * time.Millisecond) // quick polls delay the server's notice of a hang-up
		slots = gjson.Parse(s.send(t, http.MethodGet, "/slots", "", nil).body)
		return slots.IsArray() && !slots.Get("#(is_processing==true)").Exists()
	})
	lastTask := int64(-1)
	for _, slot := range slots.Array() {
		if task := slot.Get("id_task"); task.Exists() && task.Int() > lastTask {
			lastTask, written = task.Int(), slot.Get("next_token.0.n_decoded").Int()
		}
	}
	return time.Since(began).Round(time.Millisecond), written
}
