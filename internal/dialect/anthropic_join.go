package dialect

import (
	"slices"
	"strconv"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// Continuable rules out thinking that was cut: no other attempt's signature would fit it.
func (s *anthropicWriter) Continuable() bool { return s.started && !s.thinking.unsigned }

func (s *anthropicWriter) Joiner(j Joining) Joiner {
	if j.Seam == nil {
		return nil // nothing but the opening and pings leaves before output or reasoning does
	}
	joiner := &anthropicJoiner{seam: j.Seam, vocabulary: j.Vocabulary, sent: s.blocks, indexes: map[int]int{}}
	joiner.endsInThinking = !s.inText && !j.Seam.IsFresh()
	joiner.sent.blockOpen = s.inText && slices.Contains(s.open, s.index)
	for _, index := range s.open {
		if index != s.index || !s.inText {
			joiner.stops = append(joiner.stops, blockStop(index))
		}
	}
	return joiner
}

// anthropicJoiner makes a continuation's blocks the next ones of the caller's message.
// The text with which it begins goes into the block that is open, and its thinking is left out.
type anthropicJoiner struct {
	seam           *seam.Seam
	vocabulary     normalize.Vocabulary
	sent           blocks        // where the caller's message stands, with what has been joined so far
	indexes        map[int]int   // the caller's index for each of the attempt's blocks that has its own
	stops          []frame.Frame // for the blocks of thinking that the caller has open
	space          leadingSpace
	endsInThinking bool // the caller's message does so far, and would be refused as history
	joined         bool
	past           bool // the text with which the attempt begins is over
}

func (j *anthropicJoiner) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	index, block := int(doc.Member("index").Int()), doc.Member("content_block")
	kind, blockKind := doc.Member("type").Text(), block.Member("type").Text()
	switch _, numbered := j.indexes[index]; {
	case kind == "message_start":
		joined.Silent = true
	case blockKind == "thinking", blockKind == "redacted_thinking":
		j.seam.Reasoned()
		joined.Silent = true
	case kind == "message_delta" && j.isTruncated(doc.Get("delta.stop_reason")):
		joined, j.endsInThinking = j.closeText(j.seam.Truncate()), false
	case kind == "message_delta", kind == "message_stop":
		joined = j.endText(false)
		joined.Failed = joined.Failed || j.endsInThinking
	case kind == "content_block_start" && blockKind == "text" && !j.past:
		joined = j.addText(block.Member("text"))
	case kind == "content_block_start":
		joined = j.endText(blockKind == "tool_use")
		j.indexes[index], j.endsInThinking = j.sent.next, false
		j.sent.next++
		joined.Data = withIndex(f, doc, j.indexes[index])
	case kind != "content_block_delta" && kind != "content_block_stop":
	case numbered:
		joined.Data = withIndex(f, doc, j.indexes[index])
	case j.past:
		joined.Silent = true
	case kind == "content_block_delta" && j.joined && j.sent.blockOpen && isOfText(doc.Member("delta")):
		joined.Data = withIndex(f, doc, j.sent.index)
	case kind == "content_block_stop" && j.joined:
		joined = j.endText(false)
		joined.Silent = true
	default:
		joined = j.addText(doc.Get("delta.text"))
	}
	return joined
}

func isOfText(delta jsonscan.Value) bool {
	return delta.Member("text").Exists() || delta.Member("citation").Exists()
}

func (j *anthropicJoiner) isTruncated(reason jsonscan.Value) bool {
	_, truncated := j.vocabulary.Parse(reason.Text()).Truncated()
	return truncated
}

func withIndex(f *frame.Frame, doc jsonscan.Value, index int) []byte {
	var edits splice.Edits
	edits.Set(doc, "index", strconv.AppendInt(nil, int64(index), 10))
	return edits.Apply(nil, f.Data)
}

// addText stands for a frame of the text with which the attempt begins.
func (j *anthropicJoiner) addText(piece jsonscan.Value) Joined {
	if !piece.Filled() {
		return Joined{Silent: true}
	}
	text := seamText(nil, piece)
	fresh, join := j.seam.Write(text)
	joined := j.send(fresh, join)
	joined.Skip, joined.Dropped = true, max(len(text)-len(fresh), 0)
	return joined
}

// endText closes the text with which the attempt begins, unless that is closed.
func (j *anthropicJoiner) endText(atCall bool) Joined {
	if j.past {
		return Joined{}
	}
	return j.closeText(j.seam.End(atCall))
}

func (j *anthropicJoiner) closeText(fresh []byte, join seam.Join) Joined {
	joined := j.send(fresh, join)
	if j.sent.blockOpen {
		joined.Before = append(joined.Before, blockStop(j.sent.index))
	}
	j.past, j.sent.blockOpen = true, false
	return joined
}

// send returns the frames for new text. A block is opened only once there is some,
// since Anthropic refuses an empty one when the message is sent back.
func (j *anthropicJoiner) send(fresh []byte, join seam.Join) Joined {
	joined := Joined{Failed: join == seam.Failed}
	if join == seam.Found {
		joined.Before, j.stops = j.stops, nil
	}
	j.joined, fresh = join == seam.Found, j.space.before(fresh, j.sent.blockOpen)
	if len(fresh) == 0 {
		return joined
	}
	if !j.sent.blockOpen {
		j.sent.blockOpen, j.sent.index, j.endsInThinking = true, j.sent.next, false
		j.sent.next++
		joined.Before = append(joined.Before, textBlockStart(j.sent.index))
	}
	joined.Before = append(joined.Before, textDelta(j.sent.index, string(fresh)))
	return joined
}

func (j *anthropicJoiner) End() Joined { return j.endText(false) }
