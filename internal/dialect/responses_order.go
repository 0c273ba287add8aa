package dialect

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// itemOrder adds the events that a gateway leaves out of a Responses stream, and without which
// SDKs raise or agents miss a call. Ids that change from event to event, as Copilot's do, and absent
// indexes, as llama-server's are, are no disorder.
type itemOrder struct {
	events  responsesWriter // writes the events, and numbers them
	started bool
	added   int64 // how many events have been added, which is how far the later ones' numbers move

	items   []orderItem // the latest ones
	count   int
	calls   []uint64 // the hash of each function call's id
	hasText bool
	strayed bool // arguments came for no item
}

type orderItem struct {
	key     uint64
	index   int
	parts   int64 // how many have been announced
	notText bool  // it is no message
	made    raw   // the item as we announced it, until it is done
}

func newItemOrder(*Response) Joiner { return new(itemOrder) }

// itemKey returns what an event names its item by, or "".
func itemKey(doc jsonscan.Value) string {
	if index := doc.Get("output_index"); index.Exists() {
		return index.Raw
	}
	return cmp.Or(doc.Get("item_id"), doc.Get("item.id"), doc.Get("item.call_id")).Raw
}

func (o *itemOrder) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	switch kind := strings.TrimPrefix(doc.Get("type").Text(), "response."); kind {
	case "created":
		o.started = true
	case "output_item.added", "output_item.done":
		known := o.find(doc)
		if kind == "output_item.added" && known != nil && known.made != "" && idOf(known.made) == doc.Get("item.id").Text() {
			o.added-- // we have announced it
			return Joined{Silent: true, Reshaped: true}
		}
		o.noteItem(doc, known, kind == "output_item.done")
	case "content_part.added":
		if o.started && o.find(doc) == nil && doc.Get("part.type").Text() == "output_text" {
			_, joined.Before = o.announce(doc, o.from(doc))
		}
		if item := o.find(doc); item != nil {
			item.parts = max(item.parts, doc.Get("content_index").Int()) + 1
		}
	case "output_text.delta":
		if item := o.find(doc); item != nil && item.notText {
			joined.Disordered = doc.Get("output_index").Exists() // SDKs find no part for it there
			break
		}
		o.hasText, joined.Before = true, o.beforeText(doc)
	case "function_call_arguments.delta":
		o.strayed = o.strayed || o.find(doc) == nil
	case "completed", "done":
		joined = o.beforeClosing(doc)
	}
	o.added, joined.Reshaped = o.added+int64(len(joined.Before)), len(joined.Before) > 0
	if o.added > 0 {
		var edits splice.Edits
		sequence := doc.Member(SequenceKey)
		edits.Replace(doc, sequence, strconv.FormatInt(sequence.Int()+o.added, 10))
		joined.Data = edits.Apply(nil, f.Data)
	}
	return joined
}

func (*itemOrder) End() Joined { return Joined{} }

// find returns the item that an event is of, or nil. With no index, an unknown id is taken for the last item's.
func (o *itemOrder) find(doc jsonscan.Value) *orderItem {
	key := maphash.String(seed, itemKey(doc))
	for i := len(o.items) - 1; i >= 0; i-- {
		if o.items[i].key == key {
			return &o.items[i]
		}
	}
	if len(o.items) > 0 && !doc.Get("output_index").Exists() {
		return &o.items[len(o.items)-1]
	}
	return nil
}

func (o *itemOrder) addItem(doc jsonscan.Value) *orderItem {
	if len(o.items) == maxCalls {
		o.items = slices.Delete(o.items, 0, maxCalls/2)
	}
	item := orderItem{key: maphash.String(seed, itemKey(doc)), index: o.count}
	if index := doc.Get("output_index"); index.Exists() {
		item.index = int(index.Int())
	}
	o.items, o.count = append(o.items, item), o.count+1
	return &o.items[len(o.items)-1]
}

func (o *itemOrder) noteItem(doc jsonscan.Value, known *orderItem, done bool) {
	item := doc.Get("item")
	kind := item.Get("type").Text()
	if !done || known == nil {
		known = o.addItem(doc)
		known.notText = kind == "reasoning" || kind == "function_call"
		for range item.Get("content").Items() {
			known.parts++
		}
	}
	known.made = ""
	if kind == "function_call" && len(o.calls) < MaxChoices && o.isNew(item) {
		o.calls = append(o.calls, hashOf(item.Member("call_id")))
	}
}

// from readies the writer for events that are to come before this one.
func (o *itemOrder) from(doc jsonscan.Value) *responsesWriter {
	o.events = responsesWriter{sequence: doc.Member(SequenceKey).Int() + o.added, next: o.count}
	return &o.events
}

// beforeText announces the item and the part of a piece of text, if the provider has not.
func (o *itemOrder) beforeText(doc jsonscan.Value) (frames []frame.Frame) {
	item, part := o.find(doc), doc.Get("content_index").Int()
	if !o.started || item != nil && part != item.parts || item == nil && part > 0 {
		return nil
	}
	w := o.from(doc)
	w.item = messageOf(doc)
	if item == nil {
		item, frames = o.announce(doc, w)
	}
	w.index, w.parts = item.index, make([]raw, part)
	item.parts++
	return append(frames, w.openPart())
}

// messageOf returns the empty message that an event of text is of.
func messageOf(doc jsonscan.Value) raw {
	return responsesMessage(cmp.Or(doc.Member("item_id").Text(), "msg"), "in_progress", "")
}

// announce adds the message that an event of text is of.
func (o *itemOrder) announce(doc jsonscan.Value, w *responsesWriter) (*orderItem, []frame.Frame) {
	item := o.addItem(doc)
	item.made, w.next = keep(jsonscan.Value{Raw: string(messageOf(doc))}), item.index
	return item, w.openItem(item.made)
}

// beforeClosing finishes the items that we announced, and sends the calls that only the closing event has.
func (o *itemOrder) beforeClosing(doc jsonscan.Value) (joined Joined) {
	unfinished := slices.ContainsFunc(o.items, func(item orderItem) bool { return item.made != "" })
	if !o.started || !unfinished && !o.strayed && strings.Count(doc.Raw, `"function_call"`) <= len(o.calls) {
		return joined
	}
	var output []jsonscan.Value
	calls, lastNew := 0, -1
	for i, item := range doc.Member("response").Member("output").Items() {
		output = append(output, item)
		if item.Member("type").Text() == "function_call" {
			calls++
			if o.isNew(item) {
				lastNew = i
			}
		}
	}
	w := o.from(doc)
	for _, item := range o.items {
		if item.made == "" {
			continue
		}
		at := slices.IndexFunc(output, func(v jsonscan.Value) bool { return v.Member("id").Text() == idOf(item.made) })
		if at < 0 && item.index >= 0 && item.index < len(output) && output[item.index].Member("type").Text() == "message" {
			at = item.index
		}
		if at < 0 {
			return Joined{Disordered: true} // its text is in no finished item
		}
		w.index = item.index
		joined.Before = append(joined.Before, w.finishItem(raw(output[at].Raw)))
	}
	for i := 0; i <= lastNew && calls > len(o.calls); i++ {
		if kind := output[i].Member("type").Text(); kind == "function_call" && o.isNew(output[i]) || i >= o.count && kind != "function_call" && (kind != "message" || !o.hasText) {
			joined.Before = append(joined.Before, w.wholeItem(output[i])...)
		}
	}
	joined.Disordered = o.strayed && calls == 0 && len(o.calls) == 0
	return joined
}

func (o *itemOrder) isNew(call jsonscan.Value) bool {
	return !slices.Contains(o.calls[max(len(o.calls)-maxCalls, 0):], hashOf(call.Member("call_id")))
}
