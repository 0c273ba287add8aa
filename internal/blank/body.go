package blank

import (
	"bytes"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/frame"
)

// maxFrame is the size up to which a frame is judged whole. A longer frame is judged by its start.
const maxFrame = 64 << 10

// Response says what kind of response a body belongs to.
type Response struct {
	ContentType string // "" for a file, whose content is never taken for an error
	Length      int    // negative if it is not known
	Failed      bool   // its status is not a success, so all of the body is an error
	Call        bool   // it answers a call of an API, so the body is JSON or frames, whatever its type says
}

// IsFile reports whether the body is neither an error, nor JSON or frames.
func (r Response) IsFile() bool { return !r.Failed && !r.Call && frame.For(r.ContentType, true) == nil }

// Body blanks the keys in one response's body, as its bytes arrive.
//
// A whole frame leaves at once. Of an unfinished frame, the last word waits, since it may be
// the start of a key; all of the frame waits if it seems to have a key, or has a checksum.
// In a file, only a word that has a run of a key waits.
type Body struct {
	keys    *Keys
	call    bool
	failed  bool
	file    bool
	aws     bool
	framing frame.Framing // nil if the body is one long frame, or is a call's and has not begun

	// long is set inside a frame that is not kept, and finds its end.
	long        frame.Skipper
	longIsError bool

	kept   *buffer.Buffer // the unfinished frame, or the last word of a long one, as it came
	sent   int            // how much of kept has left
	joined *buffer.Buffer // behind what Take last returned
}

// NewBody returns the blanker for a response's body, or nil if nothing in it could be blanked.
func (k *Keys) NewBody(r Response) *Body {
	b := &Body{keys: k, call: r.Call, failed: r.Failed}
	framing := frame.For(r.ContentType, r.Length <= maxFrame) // so large a document is no error
	b.aws = frame.TypeOf(framing) == frame.TypeEventStream
	switch {
	case r.Failed && !b.aws:
		b.long, b.longIsError = endless, true
	case framing != nil:
		b.framing = frame.InChunks(framing)
	case r.Call && r.Length <= maxFrame:
	case len(k.elsewhere.secrets) == 0:
		return nil
	default:
		b.long, b.file = endless, r.IsFile()
	}
	return b
}

func endless(p []byte) (int, bool) { return len(p), false }

// Take takes the body's next bytes, which it may change, and returns those that may leave.
// The result is valid until the next call of Take or [Body.Release].
func (b *Body) Take(p []byte, last bool) []byte {
	b.Release()
	text, from := p, b.sent
	if b.kept != nil {
		b.joined, b.kept = buffer.Append(b.kept, p), nil
		text = b.joined.B
	}
	if len(text) == 0 {
		return nil
	}
	if b.framing == nil && b.long == nil {
		b.guessFraming(text[0])
	}
	suspect := b.aws || b.keys.suspects(text)
	if last && !suspect {
		return text[from:]
	}
	done := b.finishLong(text, len(p), suspect)
	done += b.takeFrames(text[done:], suspect)
	b.sent = max(from-done, 0)
	ready := b.takeUnfinished(text[done:], suspect, last)
	return text[from : done+ready]
}

// guessFraming goes by the first byte of a call's response whose content type says nothing.
func (b *Body) guessFraming(first byte) {
	contentType := frame.TypeSSE
	switch first {
	case '{', '[':
		contentType = frame.TypeJSON
	case 0:
		contentType, b.aws = frame.TypeEventStream, true
	}
	b.framing = frame.InChunks(frame.For(contentType, true))
}

// finishLong returns where in text a long frame ends, or 0. The last bytes of text are fresh.
func (b *Body) finishLong(text []byte, fresh int, suspect bool) int {
	if b.long == nil {
		return 0
	}
	n, ended := b.long(text[len(text)-fresh:])
	if !ended {
		return 0
	}
	n += len(text) - fresh
	if suspect {
		b.blank(text[:n], b.longIsError)
	}
	b.long = nil
	return n
}

// takeFrames blanks the whole frames with which text begins, and returns their length.
func (b *Body) takeFrames(text []byte, suspect bool) (done int) {
	for b.long == nil && done < len(text) {
		rest := text[done:]
		switch n := b.framing.Split(rest); {
		case n == frame.Corrupt:
			b.long, b.longIsError = endless, true
		case n == 0 && len(rest) > maxFrame:
			b.beginLong(rest)
		case n == 0:
			return done
		default:
			if suspect {
				b.blankFrame(rest[:n])
			}
			done += n
		}
	}
	return done
}

func (b *Body) blankFrame(raw []byte) {
	f := b.framing.Parse(raw)
	if b.keys.suspects(raw) || b.aws && b.keys.suspects(f.Data) {
		b.blank(raw, b.failed || isError(f, b.call))
	}
}

func (b *Body) beginLong(start []byte) {
	b.long, b.longIsError = endless, b.failed || !b.aws && isError(b.framing.Parse(start), b.call)
	if !bytes.HasPrefix(start, []byte("{")) || frame.TypeOf(b.framing) != frame.TypeJSON { // else the frame is all of the body
		b.long = frame.Skip(b.framing, start)
		b.framing = frame.InChunks(frame.For(frame.TypeOf(b.framing), true)) // without its place in this frame
	}
}

// takeUnfinished keeps what the next bytes need of an unfinished frame, and returns how much of the frame may leave.
func (b *Body) takeUnfinished(text []byte, suspect, last bool) (ready int) {
	if len(text) == 0 {
		return 0
	}
	suspect = suspect && (b.aws || b.keys.suspects(text))
	ready = len(text)
	if !last {
		ready = max(ready-b.waiting(text, suspect), b.sent)
		keep := len(text)
		if b.long != nil {
			keep = b.keys.lastWord(text, 2*b.keys.reach) // a key that has left in part must be found again
		}
		if keep > 0 {
			b.kept = buffer.Append(nil, text[len(text)-keep:])
		}
		suspect, b.sent = suspect && ready > b.sent, ready-(len(text)-keep)
	}
	switch {
	case !suspect:
	case b.long != nil:
		b.blank(text, b.longIsError)
	default:
		b.blank(text, b.failed || b.aws || isError(b.framing.Parse(text), b.call))
	}
	return ready
}

// waiting returns how many bytes at the end of an unfinished frame must wait for more.
func (b *Body) waiting(text []byte, suspect bool) int {
	if suspect && b.long == nil {
		if _, _, lacksOnlyEnd := b.framing.Rest(text); !lacksOnlyEnd {
			return len(text)
		}
	}
	word := b.keys.lastWord(text, b.keys.reach)
	if b.file && !b.keys.suspects(text[len(text)-word:]) {
		return 0
	}
	return word
}

func (b *Body) blank(text []byte, isError bool) {
	switch blanker := b.keys.blankerFor(isError); {
	case len(blanker.secrets) == 0:
	case b.aws:
		blanker.BlankMessages(text)
	default:
		blanker.Blank(text)
	}
}

// Release gives back the bytes that Take last returned, so that an idle stream holds none.
func (b *Body) Release() {
	buffer.Put(b.joined)
	b.joined = nil
}

// Close gives back all that the body holds.
func (b *Body) Close() {
	b.Release()
	buffer.Put(b.kept)
	b.kept = nil
}
