package relay

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
)

// head returns a stream's first n frames.
func head(s fakellm.Stream, n int) []byte { return bytes.Join(s.Frames[:n], nil) }

// expectSound relays a stream that the proxy has ended. It must pass unchanged.
func expectSound(t *testing.T, form *fakellm.Form, stream []byte, outcome string) {
	t.Helper()
	again := play(form, testOptions{StopSequences: true, FailMissing: true}, stream, io.EOF)
	equal(t, "relayed again", string(again.Out), string(stream))
	equal(t, "its phase", again.Phase, Done)
	equal(t, "its outcome", again.outcome, outcome)
	expectWellFormed(t, form, stream)
}

// framesOf returns the frames of a stream that have data.
func framesOf(t *testing.T, form *fakellm.Form, stream []byte) (frames []frame.Frame) {
	t.Helper()
	for framing := frame.For(form.StreamType, true); len(stream) > 0; {
		n := framing.Split(stream)
		if n <= 0 {
			t.Fatalf("not a whole frame: %q", stream)
		}
		if f := framing.Parse(stream[:n]); f.Data != nil {
			frames = append(frames, f)
		}
		stream = stream[n:]
	}
	return frames
}

func expectWellFormed(t *testing.T, form *fakellm.Form, stream []byte) {
	t.Helper()
	for _, f := range framesOf(t, form, stream) {
		if string(f.Data) != frame.Done && !json.Valid(f.Data) {
			t.Errorf("not JSON: %s", f.Data)
		}
	}
	if form == fakellm.GeminiArray && !json.Valid(stream) {
		t.Errorf("not a JSON array: %s", stream)
	}
}
