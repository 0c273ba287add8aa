package relay

import (
	"bytes"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// edit returns what an editor makes of whole frames that are about to leave.
func edit(editor dialect.Joiner, like frame.Framing, frames []byte) []byte {
	framing, out := frame.InChunks(frame.For(frame.TypeOf(like), false)), make([]byte, 0, len(frames))
	for len(frames) > 0 {
		n := framing.Split(frames)
		var f frame.Frame
		if n > 0 {
			f = framing.Parse(frames[:n])
		} else {
			f, _, _ = framing.Rest(frames)
			n = len(frames)
		}
		var joined dialect.Joined
		if doc := jsonscan.Of(f.Data); doc.IsObject() {
			joined = editor.Join(&f, doc)
		}
		for _, added := range joined.Before {
			out = framing.Append(out, added, false)
		}
		switch {
		case joined.Skip, joined.Silent:
		case joined.Data == nil, bytes.Equal(joined.Data, f.Data):
			out = append(out, frames[:n]...)
		default:
			out = framing.AppendEdited(out, frames[:n], joined.Data)
		}
		frames = frames[n:]
	}
	return out
}
