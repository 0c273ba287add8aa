package dialect

import (
	"strconv"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/markup"
	"github.com/finishline/finishline/internal/splice"
)

// lift takes call markup off the end of a response's text, in an API whose text and calls are blocks or items.
type lift struct {
	calls []markup.Call
	ids   []string
	size  int // of the markup
	keep  int // how much of the text that is yet to leave comes before it
}

// newLift notes the leaked calls of r's one choice as real ones. Their ids get a prefix.
func newLift(r *Response, unsentText int, prefix string) lift {
	c, billed := r.Choice(0), r.Size
	var l lift
	l.calls, l.size = r.Leaked(c)
	l.keep = unsentText - l.size
	var e Event
	for i, leaked := range l.calls {
		l.ids = append(l.ids, prefix+r.madeID(c, i))
		k := r.startCall(&e, c, -1-i)
		k.kept = r.Calls.add(strconv.Quote(l.ids[i]), jsonscan.Of(jsonscan.AppendQuoted(nil, leaked.Name)))
		r.arguments(&e, c, k, jsonscan.Value{Raw: leaked.Arguments})
	}
	r.Size = billed
	return l
}

// next cuts the markup out of the next piece of the text, which is object's member key. It returns the text that is left in it.
func (l *lift) next(edits *splice.Edits, object jsonscan.Value, key string) []byte {
	text := object.Member(key).AppendText(nil)
	left := min(len(text), max(l.keep, 0))
	l.keep -= len(text)
	if left < len(text) {
		edits.SetText(object, key, string(text[:left]))
	}
	return text[:left]
}
