package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
)

// itemJoiner makes a continuation's items the next ones of the caller's response. The text with
// which it begins goes into the message that is open. The reasoning before that text waits, and
// leaves only ahead of a new item, since OpenAI refuses an item that comes back without its reasoning.
type itemJoiner struct {
	Joining
	sent *responsesWriter

	places    map[string]itemFate // of the attempt's items, by index, or else by id
	ids       map[string]bool     // of the items that the caller has
	reasoning []raw               // finished items that wait
	message   raw                 // the attempt's latest leading message, as it was announced
	past      bool                // the text with which the attempt begins is over
	space     leadingSpace

	// What the attempt's deltas and passed items have brought, and what its finished items say that they did.
	brought, claimed amount
}

// amount measures output, to tell whether an event that repeats it has more than came before.
type amount struct{ text, calls int }

func (a *amount) add(item jsonscan.Value) {
	switch kind := item.Member("type").Text(); {
	case isClientItem(kind, item):
		a.calls++
	case kind == "message":
		for _, part := range item.Member("content").Items() {
			a.text += len(part.Member("text").AppendText(nil))
		}
	}
}

func (a amount) exceeds(b amount) bool { return a.text > b.text || a.calls > b.calls }

// itemFate is what becomes of one of the attempt's items.
type itemFate struct {
	leading bool   // it is reasoning or a message, of which the joiner sends what is needed
	index   int    // else, the caller's index for it
	id      string // and a new id, if the caller has an item with its own
}

func newItemJoiner(j Joining, sent *responsesWriter) *itemJoiner {
	joiner := &itemJoiner{Joining: j, sent: sent, places: map[string]itemFate{}, ids: map[string]bool{idOf(sent.item): true, idOf(sent.reasoning.item): true}}
	for _, finished := range sent.done {
		joiner.ids[idOf(finished.item)] = true
	}
	if sent.next < sent.opened { // llama-server gives no indexes
		sent.next, sent.index = sent.opened, sent.opened-1
	}
	return joiner
}

func idOf(item raw) string { return gjson.Get(string(item), "id").Str }

func (j *itemJoiner) join(edits *splice.Edits, kind string, doc jsonscan.Value) Joined {
	key := itemKey(doc)
	at, known := j.places[key]
	switch {
	case kind == "completed", kind == "done", kind == "incomplete":
		return j.close(edits, doc.Member("response"))
	case kind == "failed", kind == "cancelled":
		return j.withOutput(edits, doc.Member("response"), Joined{})
	case kind == "output_item.added", kind == "output_item.done" && !known:
		return j.add(edits, kind, strings.Clone(key), doc)
	case key == "":
		return Joined{}
	case !known:
		return Joined{Failed: true} // its item was never announced
	case at.leading:
		return j.takeLeading(kind, doc)
	}
	return j.move(edits, kind, at, doc, Joined{})
}

// add takes the first event of an item.
func (j *itemJoiner) add(edits *splice.Edits, kind, key string, doc jsonscan.Value) Joined {
	item := doc.Member("item")
	itemKind := item.Member("type").Text()
	joinsText := j.sent.item != "" || !j.Seam.IsFound()
	switch {
	case len(j.places) == MaxChoices:
		return Joined{Failed: true}
	case itemKind == "reasoning" && (!j.past || j.Foreign), itemKind == "message" && !j.past && joinsText:
		j.places[key] = itemFate{leading: true}
		return j.takeLeading(kind, doc)
	}
	joined := j.endText(isClientItem(itemKind, item))
	joined.Before = append(joined.Before, j.sendReasoning()...)
	at := itemFate{index: j.sent.next, id: j.newID(item.Member("id").Text())}
	j.places[key], j.sent.next = at, at.index+1
	return j.move(edits, kind, at, doc, joined)
}

// newID returns "" if the caller has no item with this id, and otherwise one that it does not have.
func (j *itemJoiner) newID(id string) (other string) {
	if id != "" && j.ids[id] {
		other = id + "_" + strconv.Itoa(j.sent.next)
	}
	j.ids[strings.Clone(cmp.Or(other, id))] = true
	return other
}

// move puts an event of an item that the caller gets in its place.
func (j *itemJoiner) move(edits *splice.Edits, kind string, at itemFate, doc jsonscan.Value, joined Joined) Joined {
	item := doc.Member("item")
	edits.Replace(doc, doc.Member("output_index"), strconv.Itoa(at.index))
	if at.id != "" {
		id := string(jsonfmt.Sprintf("%s", at.id))
		edits.Replace(doc, doc.Member("item_id"), id)
		edits.Replace(item, item.Member("id"), id)
		item.Raw = string(splice.SetPath([]byte(item.Raw), "id", id))
	}
	if kind == "output_item.done" {
		j.brought.add(item)
		kept := j.sent.keepWhole(item)
		j.sent.done, joined.Failed = append(j.sent.done, finishedItem{at.index, kept}), joined.Failed || kept == ""
	}
	return joined
}

// takeLeading takes an event of the reasoning or the text with which the attempt begins.
func (j *itemJoiner) takeLeading(kind string, doc jsonscan.Value) Joined {
	item, isText := doc.Member("item"), kind == "output_text.delta" || kind == "content_part.delta"
	if kind == "output_item.done" {
		j.claimed.add(item)
	}
	switch itemKind := item.Member("type").Text(); {
	case j.claimed.exceeds(j.brought):
		return Joined{Failed: true}
	case strings.HasPrefix(kind, "refusal."):
		return Joined{Failed: true, Refused: true}
	case itemKind == "reasoning" && kind == "output_item.done":
		if kept := j.sent.keepWhole(item); kept != "" && !j.Foreign && !j.past && !j.ids[idOf(kept)] {
			j.reasoning = append(j.reasoning, kept)
		}
	case itemKind == "reasoning", strings.HasPrefix(kind, "reasoning"):
		return Joined{Silent: true}
	case j.past: // the caller's message is closed, and more text would be lost
		return Joined{Skip: true, Failed: isText && doc.Member("delta").Filled()}
	case isText:
		text := seamText(nil, doc.Member("delta"))
		j.brought.text += len(text)
		fresh, join := j.Seam.Write(text)
		joined := j.send(fresh, join)
		joined.Skip, joined.Dropped = true, max(len(text)-len(fresh), 0)
		return joined
	case kind == "output_item.added":
		j.message = j.sent.keepWhole(item)
	case kind == "output_item.done" && j.Seam.IsFound():
		joined := j.closeText(nil, seam.Found, cmp.Or(item.Member("status").Text(), "completed"))
		joined.Skip = true
		return joined
	}
	return Joined{Skip: true}
}

// send returns the frames for new text. If the caller has no message open, the attempt's is opened for it.
func (j *itemJoiner) send(fresh []byte, join seam.Join) Joined {
	joined := Joined{Failed: join == seam.Failed || len(j.sent.text.Bytes)+len(fresh) > 3*MaxText}
	fresh = j.space.before(fresh, j.sent.item != "")
	if len(fresh) == 0 {
		return joined
	}
	if j.sent.item == "" {
		joined.Before = j.sendReasoning()
		message := splice.SetPath([]byte(cmp.Or(j.message, responsesMessage("msg", "in_progress", ""))), "content", "[]")
		if id := j.newID(idOf(raw(message))); id != "" {
			message = splice.SetPath(message, "id", string(jsonfmt.Sprintf("%s", id)))
		}
		joined.Before = append(joined.Before, j.sent.openItem(raw(message))...)
	}
	joined.Before = append(joined.Before, j.sent.addText(string(fresh))...)
	return joined
}

func (j *itemJoiner) sendReasoning() (frames []frame.Frame) {
	for _, item := range j.reasoning {
		j.ids[idOf(item)] = true
		frames = append(slices.Concat(frames, j.sent.openItem(item)), j.sent.finishItem(item))
	}
	j.reasoning = nil
	return frames
}

// endText closes the text with which the attempt begins, unless that is closed.
func (j *itemJoiner) endText(atCall bool) Joined {
	if j.past {
		return Joined{}
	}
	fresh, join := j.Seam.End(atCall)
	return j.closeText(fresh, join, "completed")
}

func (j *itemJoiner) closeText(fresh []byte, join seam.Join, status string) Joined {
	joined := j.send(fresh, join)
	joined.Before, j.past = append(joined.Before, j.sent.closeItem(status)...), true
	return joined
}

// close takes a closing event that tells of no failure.
func (j *itemJoiner) close(edits *splice.Edits, response jsonscan.Value) Joined {
	if response.Member("status").Text() != "incomplete" || j.past {
		return j.withOutput(edits, response, j.endText(false))
	}
	fresh, join := j.Seam.Truncate()
	return j.withOutput(edits, response, j.closeText(fresh, join, "incomplete"))
}

// withOutput gives the closing event the items that the caller has. The join fails if the attempt has output
// that its events did not bring, or if the response would end in reasoning, which is refused as history.
func (j *itemJoiner) withOutput(edits *splice.Edits, response jsonscan.Value, joined Joined) Joined {
	items := inOutputOrder(j.sent.done)
	if response.Member("status").Text() == "completed" {
		var all amount
		for _, item := range response.Member("output").Items() {
			all.add(item)
		}
		endsInReasoning := len(items) > 0 && gjson.Get(string(items[len(items)-1]), "type").Str == "reasoning" && !j.Seam.IsFresh()
		joined.Failed = joined.Failed || all.exceeds(j.brought) || len(j.sent.done) < j.sent.next || endsInReasoning
	}
	edits.Set(response, "output", []byte(jsonfmt.Array(items)))
	return joined
}
