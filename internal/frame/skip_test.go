package frame

import (
	"strings"
	"testing"
)

func TestASkipperEndsWhereSplitDoes(t *testing.T) {
	message := string(eventStream{}.Append(nil, Frame{Name: []byte("a"), Data: []byte(`{"b":1}`)}, true))
	for contentType, frames := range map[string][]string{
		TypeSSE:         {"event: a\ndata: b\n\n", "event: a\r\ndata: b\r\n\r\n", "event: a\rdata: b\r\r", "event: a\ndata: b\n\r"},
		TypeLines:       {`{"a":"b\n"}` + "\r\n"},
		TypeJSON:        {`[{"a":{"b":"}\"}\\"}}`, ",\r\n{}"},
		TypeEventStream: {message},
	} {
		if got := TypeOf(InChunks(For(contentType, true))); got != contentType {
			t.Errorf("TypeOf gives %q for %q", got, contentType)
		}
		for _, raw := range frames {
			first := 1
			if contentType == TypeEventStream {
				first = preludeSize
			}
			for start := first; start < len(raw); start++ {
				for size := 1; size <= len(raw); size++ {
					if got := skipped(Skip(For(contentType, true), []byte(raw[:start])), raw[start:]+raw, size); start+got != len(raw) {
						t.Fatalf("%q from %d, in pieces of %d: it ends at %d", raw, start, size, start+got)
					}
				}
			}
		}
	}
}

func TestACorruptFrameIsSkippedForEver(t *testing.T) {
	junk := strings.Repeat("\x00", 100)
	if got := skipped(Skip(eventStream{}, []byte(junk)), junk, 7); got != -1 {
		t.Errorf("it ends after %d bytes", got)
	}
}

// skipped returns how many bytes of rest belong to the frame, or -1 if that does not end.
func skipped(skip Skipper, rest string, size int) (total int) {
	for _, piece := range inPieces(rest, size) {
		n, ended := skip([]byte(piece))
		total += n
		if ended {
			return total
		}
	}
	return -1
}
