package dialect

import (
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/splice"
)

// openReasoning is a reasoning item that the proxy can finish itself, since it says that it has
// no encrypted content. llama-server leaves such an item open until the response ends.
type openReasoning struct {
	item     raw // as it was announced; "" if there is none
	index    int
	text     Text
	followed bool // another item has begun
}

// follow reports whether an event finishes the item after another has begun, which then stays open.
func (r *openReasoning) follow(e *Event) (finishedLate bool) {
	isReasoning := func() bool { return e.step.value.Get("type").Text() == "reasoning" }
	switch kind := e.step.kind; {
	case r.item == "":
		if kind == blockOpened && e.Working && e.step.value.Member("encrypted_content").Raw == `""` {
			*r = openReasoning{item: keep(e.step.value), index: e.step.index}
		}
	case kind == textAdded && e.Content&Reasoning != 0:
		r.text.Add(e.step.value)
	case kind == blockOpened:
		r.followed = true
	case kind == blockClosed && isReasoning():
		finishedLate, *r = r.followed, openReasoning{}
	}
	return finishedLate
}

func (r *openReasoning) canFinish() bool {
	return r.item != "" && len(r.text.Bytes) > 0 && !r.text.Overflow
}

// finishReasoning ends the reasoning item that is open, if the proxy can, with the text that has been sent.
func (s *responsesWriter) finishReasoning() []frame.Frame {
	r := s.reasoning
	if !r.canFinish() {
		return nil
	}
	item := splice.SetPath([]byte(r.item), "content", string(jsonfmt.Sprintf(`[{"type":"reasoning_text","text":%s}]`, string(r.text.Whole()))))
	item = splice.SetPath(item, "status", `"completed"`)
	if !r.followed {
		s.item = ""
	}
	s.reasoning, s.done = openReasoning{}, append(s.done, finishedItem{r.index, raw(item)})
	return []frame.Frame{s.event("response.output_item.done", jsonfmt.Sprintf(`,"output_index":%d,"item":%s`, r.index, raw(item)))}
}
