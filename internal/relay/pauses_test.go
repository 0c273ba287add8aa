package relay

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
)

func TestABlankLineThatComesWithTheNextEventChangesNoText(t *testing.T) {
	event := func(text string) string {
		return strings.TrimSpace(chunkOf(0, `"content":"`+text+`"`, null))
	}
	end := "\n\n" + chunkOf(0, "", "stop") + done
	runStreams(t, map[string]streamCase{
		"one pause":  {in: steps{event("AAA"), 2 * settleTime, "\n\n" + event("BBB"), "\n\n" + event("CCC"), end}, outcome: completed, endings: "stop"},
		"two pauses": {in: steps{event("AAA"), 2 * settleTime, "\n\n" + event("BBB"), 2 * settleTime, end}, outcome: completed, endings: "stop"},
	})
}

// pause returns a wait that is too short for any timer, or long enough for some.
func (d dice) pause() time.Duration {
	return pick(d, 0, 0, instant, 2*maxOutputWait, 2*settleTime)
}

// oddPieces splits a stream anywhere, but most often next to a line end, and into pieces of one size.
func (d dice) oddPieces(stream []byte) (pieces [][]byte) {
	for size := 1 + d.IntN(200); len(stream) > 0; {
		n := pick(d, size, size, 1+d.IntN(200))
		from := min(2, len(stream))
		if lineEnd := bytes.IndexAny(stream[from:], "\r\n"); lineEnd >= 0 && !d.oneIn(4) {
			n = from + lineEnd + pick(d, 0, 0, 0, 1)
		}
		n = min(n, len(stream))
		pieces, stream = append(pieces, stream[:n]), stream[n:]
	}
	return pieces
}

// lend feeds a piece in a buffer that is then given back, as a read's is.
func (d *driver) lend(piece []byte) {
	read := buffer.Append(nil, piece)
	d.then(read.B)
	buffer.Put(read)
}

func TestPausesAndOddPiecesChangeNoByteOfASoundStream(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		forSeeds(t, 300, func(d dice) {
			reply := d.reply(form)
			reply.Text = append([]string{"AAA", "BBB", "CCC", "DDD"}, reply.Text...)
			stream := form.Stream(reply)
			beforeEnding := head(stream, stream.Ending) // after a reason, a pause rightly ends the stream
			relay := play(form, testOptions{})
			for _, piece := range d.oddPieces(beforeEnding) {
				relay.lend(piece)
				relay.then(d.pause())
			}
			relay.then(stream.Bytes()[len(beforeEnding):], io.EOF)
			equal(t, "sent", string(relay.Out), string(stream.Bytes()))
		})
	})
}

// expectSameWhenPaused relays a stream with pauses between its pieces. Between two pauses
// it must not matter how the bytes are split, and no byte may come from a buffer that was given back.
func expectSameWhenPaused(t *testing.T, d dice, form *fakellm.Form, options testOptions, stream []byte) {
	t.Helper()
	whole, split := play(form, options), play(form, options)
	for _, piece := range d.oddPieces(stream) {
		pause, at := d.pause(), d.IntN(len(piece))
		whole.then(piece, pause)
		split.lend(piece[:at])
		split.lend(piece[at:])
		split.then(pause)
	}
	equal(t, "sent", string(split.then(io.EOF).Out), string(whole.then(io.EOF).Out))
	equal(t, "record", split.record, whole.record)
	overwritten := bytes.Repeat([]byte{buffer.Overwritten}, 3)
	if !bytes.Contains(stream, overwritten[:1]) && bytes.Contains(split.Out, overwritten) {
		t.Errorf("bytes that had been given back were sent: %q", split.Out)
	}
}

func TestPausesNeverShowBytesThatWereGivenBack(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		forSeeds(t, 300, func(d dice) {
			recovery := pick(d, 0, uint8(d.Uint32()))
			options := d.options().recovering(recovery)
			if dialect.Named(form.API).Heartbeat && recovery == 0 { // otherwise a heartbeat depends on what the last read brought
				options.Heartbeat = pick(d, 0, time.Second)
			}
			expectSameWhenPaused(t, d, form, options, d.faulty(form))
		})
	})
}
