package dialect

import (
	"bytes"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// anthropicLift is a [lift] whose calls become blocks after the others. A block of text with
// only white space left in it is dropped if none of it has been sent, since it would be refused as history.
type anthropicLift struct {
	lift
	blank   []frame.Frame // the start of a block that has had only white space, and that space
	written bool
}

// liftedBlock stands, in the lift's frames, for the index of a call.
const liftedBlock = joinedText - 2

func newAnthropicLift(r *Response, sent Writer, unsentText int) Joiner {
	l := &anthropicLift{lift: newLift(r, unsentText, "toolu_")}
	writer, streams := sent.(interface{ following(*Response) *blockOrder })
	if !streams {
		return l
	}
	return Then(l, writer.following(r))
}

// following returns the order of frames that are yet to leave, and have their indexes.
func (s *anthropicWriter) following(r *Response) *blockOrder {
	order := s.order(r)
	for i := range order.blocks {
		order.blocks[i].theirs = order.blocks[i].ours
	}
	return order
}

func (l *anthropicLift) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	var edits splice.Edits
	switch kind, block := doc.Member("type").Text(), doc.Member("content_block"); {
	case doc.Member("content").IsArray():
		l.inBody(&edits, doc)
	case block.Member("type").Text() == "text" && l.isBlank(&edits, block):
		l.blank, joined.Skip = []frame.Frame{named(kind, raw(edits.Apply(nil, f.Data)))}, true
	case doc.Member("delta").Member("text").Exists():
		left := l.next(&edits, doc.Member("delta"), "text")
		switch {
		case len(left) == 0:
			joined.Skip = true
		case l.blank != nil && len(bytes.TrimSpace(left)) == 0:
			l.blank, joined.Skip = append(l.blank, named(kind, raw(edits.Apply(nil, f.Data)))), true
		default:
			joined.Before, l.blank = l.blank, nil
		}
	case kind == "content_block_stop" && l.blank != nil && doc.Member("index").Raw == jsonscan.Of(l.blank[0].Data).Member("index").Raw:
		joined.Skip, l.blank = true, nil
	case (kind == "message_stop" || doc.Get("delta.stop_reason").Filled()) && !l.written:
		l.written = true
		for i, k := range l.calls {
			joined.Before = append(joined.Before,
				typed("content_block_start", jsonfmt.Sprintf(`,"index":%d,"content_block":%s`, liftedBlock, l.block(i, "{}"))),
				typed("content_block_delta", jsonfmt.Sprintf(`,"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, liftedBlock, k.Arguments)),
				blockStop(liftedBlock))
		}
	}
	joined.Data = edits.Apply(nil, f.Data)
	return joined
}

func (*anthropicLift) End() Joined { return Joined{} }

func (l *anthropicLift) block(i int, input string) raw {
	return jsonfmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, l.ids[i], l.calls[i].Name, raw(input))
}

func (l *anthropicLift) inBody(edits *splice.Edits, message jsonscan.Value) {
	var blocks []raw
	for _, block := range message.Member("content").Items() {
		var own splice.Edits
		block.At = 0
		if block.Member("type").Text() != "text" || !l.isBlank(&own, block) {
			blocks = append(blocks, raw(own.Apply(nil, []byte(block.Raw))))
		}
	}
	for i, k := range l.calls {
		blocks = append(blocks, l.block(i, k.Arguments))
	}
	edits.Set(message, "content", []byte(jsonfmt.Array(blocks)))
}

// isBlank cuts the markup out of a block of text, and reports whether only white space is left.
func (l *anthropicLift) isBlank(edits *splice.Edits, block jsonscan.Value) bool {
	return len(bytes.TrimSpace(l.next(edits, block, "text"))) == 0
}
