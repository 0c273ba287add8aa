package capture

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/frame"
)

var streamTypes = []string{"", frame.TypeSSE, frame.TypeLines, frame.TypeJSON, frame.TypeEventStream}

// keep feeds a body to a response in reads of random sizes.
func keep(t *testing.T, random *rand.Rand, streamType string, limit int, body []byte) *response {
	t.Helper()
	const fields = "A: b\r\n"
	r := &response{status: 200, streamType: streamType, kept: buffer.Append(nil, []byte(fields)), bodyAt: len(fields), limit: limit}
	for most := 1 << random.IntN(14); len(body) > 0; {
		n := min(1+random.IntN(most), len(body))
		r.add(body[:n])
		body = body[n:]
		if len(r.kept.B) > limit {
			t.Fatalf("%d bytes are kept", len(r.kept.B))
		}
	}
	return r
}

// checkGaps checks that the kept bytes and the gaps add up to the body. It returns
// where in the body each gap begins and ends.
func checkGaps(t *testing.T, r *response, body []byte) (edges []int) {
	t.Helper()
	var want []byte
	from := 0
	for _, gap := range r.gaps() {
		start := from + gap.At - len(want)
		want, from = append(want, body[from:start]...), start+int(gap.Size)
		edges = append(edges, start, from)
	}
	if !bytes.Equal(r.kept.B[r.bodyAt:], append(want, body[from:]...)) {
		t.Fatalf("what is kept is not the body less the gaps %v", r.gaps())
	}
	return edges
}

func TestWholeEventsAreKeptFromTheStartAndTheEnd(t *testing.T) {
	const limit = 2000
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		streamType := streamTypes[seed%uint64(len(streamTypes))]
		framing := frame.For(streamType, true)
		var body []byte
		ends := []int{0}
		for i := range 1 + random.IntN(40) {
			data := []byte(`{"a":"` + strings.Repeat(`}\"x`, random.IntN([]int{5, 30, 30, 30, 1200}[random.IntN(5)])) + `"}`)
			if framing == nil {
				body = append(body, data...)
			} else {
				body = framing.Append(body, frame.Frame{Name: []byte("e"), Data: data}, i == 0)
			}
			ends = append(ends, len(body))
		}
		last := ends[len(ends)-2]
		torn := random.IntN(2) == 0
		if torn {
			body = body[:last+1+random.IntN(len(body)-last-1)]
		}

		r := keep(t, random, streamType, limit, body)
		edges := checkGaps(t, r, body)
		if fits := r.bodyAt+len(body) <= limit; fits != (edges == nil) {
			t.Fatalf("seed %d: a body of %d bytes has the gaps %v", seed, len(body), r.gaps())
		}
		if r.skipped > 0 && torn {
			edges = edges[:len(edges)-2] // the end of a torn event that does not fit
		}
		for _, edge := range edges {
			if framing != nil && !slices.Contains(ends, edge) {
				t.Fatalf("seed %d: a gap has an edge inside an event, at %d", seed, edge)
			}
		}
		if len(edges) > 0 && ends[1] < limit/5 && edges[0] < ends[1] {
			t.Fatalf("seed %d: the first event is lost", seed)
		}
		if len(edges) > 0 && (len(body)-last < limit/2 || torn && framing != nil) && edges[1] > last {
			t.Fatalf("seed %d: the last event is lost", seed)
		}
		r.release()
	}
}

func TestMemoryGrowsOnlyAsNeeded(t *testing.T) {
	for size, most := range map[int]int{100: 8 << 10, 100 << 10: 256 << 10, 5 << 20: maxFile} {
		r := keep(t, rand.New(rand.NewPCG(1, 0)), frame.TypeLines, maxFile-maxFacts, bytes.Repeat([]byte("{\"a\":123}\n"), size/10))
		if got := cap(r.kept.B); got > most {
			t.Errorf("a body of %d bytes takes %d", size, got)
		}
	}
}

func FuzzCapture(f *testing.F) {
	for i, streamType := range streamTypes[1:] {
		event := frame.For(streamType, true).Append(nil, frame.Frame{Name: []byte("chunk"), Data: []byte(`{"bytes":"c2stMQ==","a":"sk\u002d1%"}`)}, true)
		f.Add(uint64(i+1), "sk-1", bytes.Repeat(event, 9))
	}
	f.Fuzz(func(t *testing.T, seed uint64, key string, body []byte) {
		r := keep(t, rand.New(rand.NewPCG(seed, 0)), streamTypes[seed%uint64(len(streamTypes))], 300, body)
		checkGaps(t, r, body)
		size := len(r.kept.B) - r.bodyAt
		c := &capture{response: *r, secrets: []string{key}, facts: Facts{Model: key + "\r\n\r\n"}}
		if head, saved := c.render(); len(saved) != size || bytes.Index(head, []byte("\r\n\r\n")) != len(head)-4 {
			t.Fatalf("head %q, and a body of %d bytes from %d", head, len(saved), size)
		}
	})
}
