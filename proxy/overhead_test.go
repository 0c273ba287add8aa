package proxy

import (
	"runtime"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
)

func (r *rig) wantOverhead(n int) {
	r.t.Helper()
	eventually(func() bool { return r.wire.Overhead.Used() == n })
	equal(r.t, "the overhead", r.wire.Overhead.Used(), n)
}

// crowd gives the overhead a limit, and fills so many eighths of it until release is called.
func (r *rig) crowd(eighths int) (release func()) {
	r.wire.Overhead.SetLimit(8 * mib)
	others := memory.Part{Overhead: &r.wire.Overhead}
	others.Set(eighths * mib)
	return func() { others.Set(0) }
}

// It is not parallel, and empties the pools: other tests leave buffers of odd sizes there,
// and such a buffer may double past memory.Free and be claimed instead.
func TestSmallThingsAreCountedUntilTheyEnd(t *testing.T) {
	runtime.GC()
	runtime.GC()
	type sent struct {
		text     string
		overhead int // beside the connection's
	}
	part, packed := strings.Repeat(" ", 59_000), fakellm.Compressed("gzip", padded(59_000))
	for name, c := range map[string]sent{
		"a stalled head":       {"POST /v1", 0},
		"a stalled upload":     {head(chatPath, 60_000) + part, memory.Free},
		"one in chunks":        {chunkedHead(chatPath) + strings.TrimSuffix(inChunks(part), "0\r\n\r\n"), memory.Free},
		"an uninspected one":   {head("/v1/files", mib) + part, http1.CallCost + http1.UploadCost},
		"one that has left":    {posting("/v1/files", padded(mib)), http1.CallCost},
		"a call":               {posting(chatPath, question(true)), http1.CallCost},
		"a kept request":       {posting(chatPath, padded(59_000)), http1.CallCost + memory.Free},
		"a compressed one":     {posting(chatPath, packed, "Content-Encoding: gzip"), http1.CallCost + len(padded(59_000))},
		"one that has a claim": {posting(chatPath, padded(mib)), http1.CallCost},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup{config: "recover: {attempts: 2}", scripts: scripts(silence)})
			caller := r.dial().write(c.text)
			r.wantOverhead(http1.ConnectionCost + c.overhead)
			caller.reset()
			r.wantOverhead(0)
		})
	}
}

func TestATLSConnectionIsCounted(t *testing.T) {
	t.Parallel()
	config, trust := writeCertificate(t.TempDir())
	r := newRig(t, setup{config: config})
	caller := r.dialTLS(trust)
	r.getAdmin("/metrics").wantText("finishline_overhead_bytes 65536\n")
	check(caller.Close())
	r.wantOverhead(0)
}

func TestACrowdIsRefusedAtOnce(t *testing.T) {
	type crowded struct {
		eighths int
		request string
	}
	each(t, map[string]crowded{
		"a call":                {7, posting(chatPath, question(false))},
		"an uninspected one":    {7, posting("/v1/embeddings", "{}")},
		"a longer call":         {6, posting(chatPath, padded(59_000))},
		"a stalled upload":      {6, head(chatPath, 60_000) + "{"},
		"one in chunks":         {6, chunkedHead(chatPath) + inChunks(padded(59_000))},
		"an uninspected upload": {6, head("/v1/files", mib) + "{"},
	}, func(t *testing.T, c crowded) {
		r := newRig(t, setup{})
		release := r.crowd(c.eighths)
		caller := r.dial().write(c.request)
		caller.answer().finish().want(503, "error.code", "overloaded").wantHeaders("Retry-After: 5", headerShouldRetry)
		caller.wantClosed()
		r.wantRequests(0)
		r.getAdmin("/metrics").wantText(`reason="overloaded"} 1`)
		release()
		r.wantOverhead(0)
		r.chat(false).want(200)
	})
}

func TestACrowdStopsNoRunningCallAndNoControl(t *testing.T) {
	t.Parallel()
	script, open := gated(saysMuch(mib, true), 2)
	r := newRig(t, setup{scripts: scripts(script)})
	running, stopped := r.stream().until("Hello"), r.stream(asX).until("Hello")
	r.crowd(7)
	r.steer("x", "resume", `{"limits":{"max_iterations":9}}`).want(409)
	r.steer("x", "cancel", "").want(200, "status", "cancelled")
	stopped.finish().wantCut("cancelled")
	open()
	equal(t, "it is whole", running.finish().text == bodyOf(script), true)
}

func TestAnOrdinaryCallPassesACrowdOfUploadsButKeepsNoConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	equal(t, "closed with room to spare", r.chat(false).want(200).Close, false)
	r.crowd(6)
	equal(t, "a call's is closed", r.post(chatPath, padded(20_000), asX).want(200).Close, true)
	equal(t, "a control's is closed", r.get(controlPrefix+"x").want(200).Close, true)
}

func TestAConnectionWaitsWhileTheOverheadIsFull(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.chat(false).want(200)
	release := r.crowd(8)
	r.dial() // an accept may have begun already
	equal(t, "it is logged", eventually(func() bool { return strings.Contains(r.logged.String(), http1.ErrCrowded.Error()) }), true)
	caller := r.dial().write(posting(chatPath, question(false)))
	release()
	caller.answer().finish().want(200)
}
