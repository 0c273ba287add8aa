package dialect

import (
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// responsesLift is a [lift] whose calls become items after the others. The events that repeat the text lose the markup too.
type responsesLift struct {
	lift
	markup string
	events responsesWriter
}

func newResponsesLift(r *Response, sent Writer, unsentText int) Joiner {
	l := &responsesLift{markup: r.Choice(0).prose.text.Markup()}
	l.lift = newLift(r, unsentText, "call_")
	if writer, streams := sent.(*responsesWriter); streams {
		l.events.next = writer.opened
	}
	return l
}

func (l *responsesLift) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	var edits splice.Edits
	switch kind := strings.TrimPrefix(doc.Member("type").Text(), "response."); kind {
	case "output_item.added":
		l.events.next++
	case "output_text.delta", "content_part.delta":
		l.next(&edits, doc, "delta") // it stays, with its sequence number
	case "output_text.done":
		l.cut(&edits, doc)
	case "content_part.done":
		l.cut(&edits, doc.Member("part"))
	case "output_item.done":
		l.cutInItem(&edits, doc.Member("item"))
	case "completed", "done":
		l.events.sequence = doc.Member(SequenceKey).Int()
		for _, item := range l.inResponse(&edits, doc.Member("response")) {
			joined.Before = append(joined.Before, l.events.wholeItem(jsonscan.Value{Raw: string(item)})...)
		}
		edits.Replace(doc, doc.Member(SequenceKey), strconv.FormatInt(l.events.sequence, 10))
	case "":
		l.inResponse(&edits, doc)
	}
	joined.Data = edits.Apply(nil, f.Data)
	return joined
}

func (*responsesLift) End() Joined { return Joined{} }

// cut takes the markup off an object's text, if that ends in it.
func (l *responsesLift) cut(edits *splice.Edits, object jsonscan.Value) {
	if text, found := strings.CutSuffix(object.Member("text").Text(), l.markup); found && l.size > 0 {
		edits.SetText(object, "text", text)
	}
}

func (l *responsesLift) cutInItem(edits *splice.Edits, item jsonscan.Value) {
	for _, part := range item.Member("content").Items() {
		if item.Member("type").Text() == "message" {
			l.cut(edits, part)
		}
	}
}

// inResponse gives a response its text and its calls, and returns the items of the calls.
func (l *responsesLift) inResponse(edits *splice.Edits, response jsonscan.Value) (calls []raw) {
	var items []raw
	for _, item := range response.Member("output").Items() {
		var own splice.Edits
		item.At = 0
		l.cutInItem(&own, item)
		items = append(items, raw(own.Apply(nil, []byte(item.Raw))))
	}
	for i, k := range l.calls {
		calls = append(calls, jsonfmt.Sprintf(`{"id":%s,"type":"function_call","status":"completed","call_id":%s,"name":%s,"arguments":%s}`,
			"fc_"+strings.TrimPrefix(l.ids[i], "call_"), l.ids[i], k.Name, k.Arguments))
	}
	edits.Set(response, "output", []byte(jsonfmt.Array(append(items, calls...))))
	if text, found := strings.CutSuffix(response.Member("output_text").Text(), l.markup); found && l.size > 0 {
		edits.SetText(response, "output_text", text)
	}
	return calls
}
