package proxy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
)

const byModel = "providers: {p: {base_url: $URL, models: ['*']}, q: {base_url: $URL}}\n"

// wantBuffered waits until the budget has at least so many bytes, and then wants no more than most.
func (r *rig) wantBuffered(least, most int) {
	r.t.Helper()
	used := 0
	if !eventually(func() bool { used = r.wire.Memory.Used(); return least <= used && used <= most }) {
		r.t.Fatalf("%d bytes are counted, want %d to %d", used, least, most)
	}
}

func TestAnUploadIsCountedAsItArrives(t *testing.T) {
	const sent = 200_000
	each(t, map[string]string{
		"small":       head(chatPath, 1_000_000),
		"large":       head(chatPath, 60*mib),
		"one chunk":   chunkedHead(chatPath) + fmt.Sprintf("%x\r\n", 60*mib),
		"uninspected": head("/v1/embeddings", 60*mib),
	}, func(t *testing.T, start string) {
		r := newRig(t, setup{config: byModel})
		caller := r.dial().write(start + strings.Repeat(" ", sent))
		r.wantBuffered(sent, 2*sent+sent/4)
		caller.reset()
		r.wantNoMemoryHeld()
	})
}

func TestUploadsThatOnlyDeclareALengthStopNoCall(t *testing.T) {
	t.Parallel()
	const uploads = 12
	r := newRig(t, setup{config: smallBudget, waits: http1.Waits{Room: time.Millisecond}})
	for range uploads {
		r.dial().write(head(chatPath, 1_000_000) + "{ ")
	}
	r.wantOverhead(uploads * (http1.ConnectionCost + memory.Free))
	equal(t, "what is counted", r.wire.Memory.Used(), 0)
	r.post(chatPath, padded(100_000)).want(200)
}

func TestAWholeResponseIsCountedAsItArrives(t *testing.T) {
	t.Parallel()
	const sent = 200_000
	provider := newByHand(t)
	r := newRig(t, setup{url: provider.url("http")})
	r.dial().write(posting(chatPath, question(false)))
	provider.take().write(fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", 60*mib, strings.Repeat(" ", sent)))
	r.wantBuffered(2*sent, 3*sent)
}

func TestAKeptRequestIsCountedAtItsSize(t *testing.T) {
	const size = 600_000
	each(t, map[string]string{
		"sized":      posting(chatPath, padded(size)),
		"chunked":    chunkedHead(chatPath) + inChunks(padded(size)),
		"compressed": posting(chatPath, fakellm.Compressed("gzip", padded(size)), "Content-Encoding: gzip"),
	}, func(t *testing.T, request string) {
		r := newRig(t, setup{config: "recover: {attempts: 2}", scripts: scripts(silence)})
		r.dial().write(request)
		r.received(0)
		r.wantBuffered(size, size+size/8)
	})
}

func TestKeptRequestsLeaveRoomForARunningStream(t *testing.T) {
	each(t, map[string]int{"a small need": 100_000, "a large one": 400_000}, func(t *testing.T, held int) {
		reply := fakellm.Reply{Text: hello.Text, Ending: "tool_calls", Call: &fakellm.Call{Name: "f", Arguments: []string{`{"a":"`, strings.Repeat("y", held), `"}`}}}
		script, open := gated(says(reply, true), 2)
		r := newRig(t, setup{
			config: "max_buffered_bytes: 33554432\nrecover: {attempts: 2, hold: calls}", waits: http1.Waits{Room: time.Millisecond}, scripts: scripts(script),
		})
		a := r.stream().until("Hello")
		for fits := true; fits; {
			kept := (&memory.Share{Budget: &r.wire.Memory}).NewRequestClaim(mib)
			fits = kept.Try(2 * memory.Free)
		}
		over := (&memory.Share{Budget: &r.wire.Memory}).NewRequestClaim(100 * mib)
		check(over.Set(100*mib, nil))
		open()
		equal(t, "it is whole", a.finish().text == bodyOf(script), true)
	})
}
