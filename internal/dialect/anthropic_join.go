package dialect

import (
	"slices"
	"strconv"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
)

// Continuable rules out thinking that was cut: no other attempt's signature would fit it.
func (s *anthropicWriter) Continuable() bool { return s.started && !s.thinking.unsigned }

// joinedText stands, in the joiner's frames, for the index of the text that is carried on.
const joinedText = -1

func (s *anthropicWriter) Joiner(j Joining) Joiner {
	if j.Seam == nil {
		return nil // nothing but the opening and pings leaves before output or reasoning does
	}
	joiner := &anthropicJoiner{Joining: j, passed: map[int]bool{}, endsInThinking: !s.inText && !j.Seam.IsFresh()}
	joiner.inText = s.inText && slices.Contains(s.open, s.index)
	return Then(joiner, s.order(j.Response))
}

// order returns the order of the blocks that follow those sent. Any that are open end before a new one begins.
func (s *anthropicWriter) order(r *Response) *blockOrder {
	order := &blockOrder{r: r, started: s.started, next: s.next}
	for _, index := range s.open {
		b := orderBlock{theirs: joinedText - 1, ours: index, open: true}
		if index == s.index && s.inText {
			b.theirs, b.kind = joinedText, "text"
		}
		order.blocks = append(order.blocks, b)
	}
	return order
}

// anthropicJoiner leaves out a continuation's thinking, and puts the text with which it begins
// into the block that is open. A [blockOrder] then numbers the blocks.
type anthropicJoiner struct {
	Joining
	passed         map[int]bool // the attempt's blocks that the caller gets as they are
	space          leadingSpace
	inText         bool // the caller has a block open for the text
	past           bool // the text with which the attempt begins is over
	endsInThinking bool // the caller's message does so far, and would be refused as history
}

func (j *anthropicJoiner) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	index, block := int(doc.Member("index").Int()), doc.Member("content_block")
	kind, blockKind := doc.Member("type").Text(), block.Member("type").Text()
	if kind == "content_block_start" {
		delete(j.passed, index) // a gateway may use an index again
	}
	switch {
	case kind == "message_start":
		joined.Silent = true
	case blockKind == "thinking", blockKind == "redacted_thinking":
		j.Seam.Reasoned()
		joined.Silent = true
	case kind == "message_delta" && j.isTruncated(doc.Get("delta.stop_reason")):
		joined, j.endsInThinking = j.closeText(j.Seam.Truncate()), false
	case kind == "message_delta", kind == "message_stop":
		joined = j.endText(false)
		joined.Failed = joined.Failed || j.endsInThinking
	case kind == "content_block_start" && blockKind == "text" && !j.past:
		joined = j.addText(block.Member("text"))
	case kind == "content_block_start":
		joined = j.endText(blockKind == "tool_use")
		j.passed[index], j.endsInThinking = true, false
		joined.Failed = joined.Failed || len(j.passed) > MaxChoices
	case kind != "content_block_delta" && kind != "content_block_stop", j.passed[index]:
	case j.past: // the caller's block is closed, and more text would be lost
		joined.Silent, joined.Failed = true, doc.Get("delta.text").Filled()
	case kind == "content_block_delta" && j.Seam.IsFound() && j.inText && isOfText(doc.Member("delta")):
		joined.Data = splice.SetPath(f.Data, "index", strconv.Itoa(joinedText))
	default:
		joined = j.addText(doc.Get("delta.text"))
	}
	return joined
}

func isOfText(delta jsonscan.Value) bool {
	return delta.Member("text").Exists() || delta.Member("citation").Exists()
}

func (j *anthropicJoiner) isTruncated(reason jsonscan.Value) bool {
	_, truncated := j.Vocabulary.Parse(reason.Text()).Truncated()
	return truncated
}

// addText stands for a frame of the text with which the attempt begins.
func (j *anthropicJoiner) addText(piece jsonscan.Value) Joined {
	if !piece.Filled() {
		return Joined{Silent: true}
	}
	text := seamText(nil, piece)
	fresh, join := j.Seam.Write(text)
	joined := j.send(fresh, join)
	joined.Skip, joined.Dropped = true, max(len(text)-len(fresh), 0)
	return joined
}

// endText closes the text with which the attempt begins, unless that is closed.
func (j *anthropicJoiner) endText(atCall bool) Joined {
	if j.past {
		return Joined{}
	}
	return j.closeText(j.Seam.End(atCall))
}

func (j *anthropicJoiner) closeText(fresh []byte, join seam.Join) Joined {
	joined := j.send(fresh, join)
	j.past, j.inText = true, false
	return joined
}

// send returns the frames for new text. A block is opened only once there is some,
// since Anthropic refuses an empty one when the message is sent back.
func (j *anthropicJoiner) send(fresh []byte, join seam.Join) Joined {
	joined := Joined{Failed: join == seam.Failed}
	fresh = j.space.before(fresh, j.inText)
	if len(fresh) == 0 {
		return joined
	}
	if !j.inText {
		j.inText, j.endsInThinking = true, false
		joined.Before = append(joined.Before, textBlockStart(joinedText))
	}
	joined.Before = append(joined.Before, textDelta(joinedText, string(fresh)))
	return joined
}

func (j *anthropicJoiner) End() Joined {
	joined := j.endText(false)
	joined.Failed = joined.Failed || j.endsInThinking
	return joined
}
