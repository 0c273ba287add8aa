package proxy

import (
	"bytes"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func liveHeap() int {
	runtime.GC()
	runtime.GC() // empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// It is not parallel, since it weighs the whole process.
func TestAnOpenStreamKeepsNothingLargeThatIsNotCounted(t *testing.T) {
	const size = 16 * mib
	for name, c := range map[string]struct {
		request string
		script  fakellm.Script
	}{
		"its request":    {strings.Replace(question(true), "Hi", strings.Repeat("x", size), 1), saysMuch(1, true)},
		"its last event": {question(true), saysMuch(size, true)},
	} {
		t.Run(name, func(t *testing.T) {
			script := stopsAfter(c.script, 3, fakellm.Hang)
			r := newRig(t, setup{scripts: scripts(script)})
			before := liveHeap()
			a := r.dial().write(head(chatPath, len(c.request)) + c.request).answer()
			_, err := io.CopyN(io.Discard, a.Body, int64(len(bytes.Join(script.Parts, nil))))
			check(err)
			ownCopy := cap(r.received(0).Body) // the provider's
			equal(t, "it was let go", eventually(func() bool { return liveHeap()-before-ownCopy < size/2 }), true)
			runtime.KeepAlive(c)
		})
	}
}
