package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// blockOrder makes Anthropic's events those of one message, whose blocks count from 0 and
// end one before the next begins. It serves gateways that get this wrong, and continuations.
type blockOrder struct {
	r                   *Response
	started             bool
	restarted, brokeOff bool         // a second start came after some block, and while one was open
	next                int          // the caller's index for a new block
	blocks              []orderBlock // the latest ones
	ids                 map[uint64]bool
}

type orderBlock struct {
	theirs, ours int // its index as it comes, and as the caller gets it
	kind         string
	open         bool
}

func newBlockOrder(r *Response) Joiner { return &blockOrder{r: r} }

// deltaKinds says which kind of block a delta needs, if it is not a call's.
var deltaKinds = map[string]string{"text_delta": "text", "citations_delta": "text", "thinking_delta": "thinking", "signature_delta": "thinking"}

func (o *blockOrder) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	switch kind := doc.Get("type").Text(); kind {
	case "message_start":
		joined.Silent, joined.Reshaped, o.started = o.started, o.started, true
		o.restarted, o.brokeOff = len(o.blocks) > 0, slices.ContainsFunc(o.blocks, func(b orderBlock) bool { return b.open })
		for _, block := range doc.Get("message.content").Items() { // a resumed message begins with its blocks so far
			joined.Disordered = joined.Silent && hasContent(block)
			o.next++
		}
	case "content_block_start":
		return o.start(f, doc)
	case "content_block_delta", "content_block_stop":
		return o.inBlock(f, doc, kind == "content_block_stop")
	case "message_delta", "message_stop":
		if kind == "message_stop" || doc.Get("delta.stop_reason").Filled() {
			joined = o.stopOpen(true)
		}
	}
	return joined
}

func (*blockOrder) End() Joined { return Joined{} }

// stopOpen ends the blocks that are open. Unless the message ends, it leaves a call whose
// arguments are not whole: they may yet come, and agents run a call when its block ends.
func (o *blockOrder) stopOpen(all bool) (joined Joined) {
	for i := range o.blocks {
		b := &o.blocks[i]
		if !b.open {
			continue
		}
		if k := o.r.Choice(0).findCall(b.ours); k == nil || k.args.Whole() || all && !k.broken() {
			b.open, joined.Reshaped, joined.Before = false, true, append(joined.Before, blockStop(b.ours))
		}
	}
	return joined
}

func (o *blockOrder) start(f *frame.Frame, doc jsonscan.Value) Joined {
	joined, block := o.stopOpen(false), doc.Member("content_block")
	if len(o.blocks) == maxCalls {
		o.blocks = slices.Delete(o.blocks, 0, maxCalls/2)
	}
	b := orderBlock{theirs: int(doc.Member("index").Int()), ours: o.next, kind: kindOfBlock(block), open: true}
	joined.Disordered = o.brokeOff && b.theirs == 0 // the message begins anew, so the caller has its start twice
	o.blocks, o.next = append(o.blocks, b), o.next+1
	var edits splice.Edits
	if id := hashOf(block.Member("id")); block.Get("type").Text() == "tool_use" && id != 0 && len(o.ids) < MaxChoices {
		if o.ids[id] && o.restarted { // it is the same call, which must not run twice
			joined.Disordered = true
		} else if o.ids[id] {
			edits.SetText(block, "id", "toolu_"+o.r.madeID(o.r.Choice(0), b.ours))
		}
		if o.ids == nil {
			o.ids = map[uint64]bool{}
		}
		o.ids[id] = true
	}
	return b.renumber(&edits, f, doc, joined)
}

// kindOfBlock returns "text", "thinking", "call", or "" for a kind whose deltas are not known.
func kindOfBlock(block jsonscan.Value) string {
	switch kind := block.Get("type").Text(); {
	case kind == "text":
		return "text"
	case kind == "thinking":
		return "thinking"
	case strings.HasSuffix(kind, "tool_use"):
		return "call"
	}
	return ""
}

func (o *blockOrder) inBlock(f *frame.Frame, doc jsonscan.Value, stops bool) (joined Joined) {
	var b *orderBlock
	for i, index := len(o.blocks)-1, int(doc.Get("index").Int()); i >= 0 && b == nil; i-- {
		if o.blocks[i].theirs == index {
			b = &o.blocks[i]
		}
	}
	delta := doc.Get("delta")
	needs := deltaKinds[delta.Get("type").Text()]
	if delta.Get("type").Text() == "input_json_delta" {
		needs = "call"
	}
	switch {
	case b != nil && b.open && (stops || needs == "" || b.kind == "" || needs == b.kind):
		b.open = !stops
	case stops || !hasProduct(delta, 2) || needs == "call" && strings.TrimSpace(delta.Get("partial_json").Text()) == "": // such as llama-server's late stop and empty signature
		return Joined{Skip: b != nil, Reshaped: b != nil}
	case b == nil:
		return Joined{Disordered: needs != "" && o.started}
	case b.kind == "thinking" && needs == "thinking": // a late signature, which SDKs take
	default:
		joined.Disordered = needs != ""
	}
	return b.renumber(new(splice.Edits), f, doc, joined)
}

// renumber gives a frame of the block the caller's index, beside any other edits.
func (b *orderBlock) renumber(edits *splice.Edits, f *frame.Frame, doc jsonscan.Value, joined Joined) Joined {
	if b.ours != b.theirs {
		edits.Set(doc, "index", strconv.AppendInt(nil, int64(b.ours), 10))
	}
	if !edits.Empty() {
		joined.Data, joined.Reshaped = edits.Apply(nil, f.Data), true
	}
	return joined
}
