package relay

import (
	"bytes"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// joiner is the first stage of an attempt that adds to a stream of which the caller
// already has a part. It has the adapter rewrite each frame before that is read.
type joiner struct {
	stream  *Stream
	adapter dialect.Joiner
}

// newJoiner returns nil if the frames need no rewriting.
func newJoiner(s *Stream, out *Output, j dialect.Joining) *joiner {
	resumer, ok := out.writer.(dialect.Resumer)
	if !ok || !out.sentAny {
		return nil
	}
	out.terminate()
	if adapter := resumer.Joiner(j); adapter != nil {
		return &joiner{stream: s, adapter: adapter}
	}
	return nil
}

func (j *joiner) take(f *incoming, now time.Duration) {
	s := j.stream
	f.Raw = bytes.TrimPrefix(f.Raw, []byte(byteOrderMark))
	var joined dialect.Joined
	if doc := jsonscan.Of(f.Data); doc.IsObject() {
		joined = j.adapter.Join(&f.Frame, doc)
	} else if doc.Raw == frame.Done {
		joined = j.adapter.End()
	}
	if joined.Dropped > 0 { // it is billed, and shows that the provider is at work
		s.attempt.response.Size += int64(joined.Dropped)
		s.lastProgress = now
	}
	if joined.Failed {
		s.Fail(normalize.Unjoined.Outcome(), "")
		s.end.Refusal = joined.Refused
		return
	}
	for _, added := range joined.Before {
		s.relay(s.in.framed(added), now)
	}
	if joined.Data != nil && !bytes.Equal(joined.Data, f.Data) {
		f.Raw, f.Data = s.in.framing.AppendEdited(nil, f.Raw, joined.Data), joined.Data
	}
	switch {
	case joined.Skip:
	case joined.Silent:
		s.read(f, now)
	default:
		s.relay(f, now)
	}
}
