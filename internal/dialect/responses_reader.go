package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

type responsesReader struct{ r *Response }

func (responses) NewReader(r *Response) Reader { return responsesReader{r} }

// responsesEvent is the members of an event that matter.
type responsesEvent struct {
	kind             string
	index            int
	doc, delta, body jsonscan.Value
	failed           bool
}

func (s responsesReader) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	event := responsesEvent{doc: doc}
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "type":
			event.kind = v.Text()
		case SequenceKey:
			e.step.sequence = v.Count() + 1
		case "output_index":
			event.index = int(v.Int())
		case "delta", "partial_image_b64":
			event.delta = v
		case "item", "part", "response":
			event.body = v
		case "error":
			event.failed = hasContent(v)
		}
	}) {
		return e.notAnObject(doc)
	}
	kind, ours := strings.CutPrefix(event.kind, "response.")
	if kind == "error" || !ours && (event.failed || string(f.Name) == "error") {
		s.r.fault(e, doc, true)
		e.Kind = FaultBeforeClose
		return true
	}
	if ours {
		hadText := s.r.Choice(0).HasText
		s.apply(e, kind, &event)
		if hadText && s.r.repeating { // its text came in earlier events
			e.Content &^= Words
		}
	}
	return ours
}

func (s responsesReader) apply(e *Event, kind string, event *responsesEvent) {
	r, c := s.r, s.r.Choice(0)
	e.repeatable = event.delta.Exists() && !event.body.Exists()
	e.step.index, e.step.value, r.repeating = event.index, event.body, event.body.Exists()
	switch kind {
	case "output_text.delta", "content_part.delta": // the second is OpenRouter's
		r.text(e, c, event.delta)
		e.step.kind, e.step.value = textAdded, event.delta
	case "refusal.delta":
		r.refusal(e, c, event.delta)
		e.step.kind, e.step.value = textAdded, event.delta
	case "reasoning_text.delta":
		r.reasoning(e, c, event.delta)
		e.step.kind, e.step.value = textAdded, event.delta
	case "reasoning_summary_text.delta", "reasoning.delta":
		r.reasoning(e, c, event.delta)
	case "function_call_arguments.delta":
		r.arguments(e, c, c.findCall(event.index), event.delta)
		e.beginCall(c)
	case "function_call_arguments.done":
		quoteArguments(e, c, event.doc)
	case "custom_tool_call_input.delta":
		s.readOtherDelta(e, kind, event)
		e.beginCall(c)
	case "created", "in_progress", "queued":
		e.step.kind = responseNamed
		if kind == "created" && event.body.Get("background").True() {
			r.notePendingID(event.body) // it goes on at the provider if this stream is dropped
		}
	case "output_item.added":
		e.step.kind, e.Working = blockOpened, event.body.Get("type").Text() == "reasoning" // its text may be hidden
		readItem(r, e, c, event.index, event.body)
	case "output_item.done":
		size := r.Size
		if event.body.Get("type").Text() != "message" || event.body.Member("content").Filled() {
			readItem(r, e, c, event.index, event.body)
		}
		r.Size = max(size, r.Size-size) // its deltas were counted already
		e.Texts = e.Texts[:0]
		e.step.kind = blockClosed
		e.noteDelta(event.body)
	case "content_part.added":
		e.step.kind = partOpened
	case "output_text.annotation.added":
		e.Content |= OtherOutput // a later attempt could not keep it
	case "output_text.done":
		e.step.kind = textClosed
	case "content_part.done":
		e.step.kind = partClosed
	case "mcp_list_tools.failed":
		r.output(e, c, 0)
		failListing(r)
	case "done": // OpenRouter
		s.apply(e, "completed", event)
	case "completed", "incomplete", "failed", "cancelled":
		r.PendingID = ""
		top, _ := membersOfResponse(event.body)
		readResponse(r, e, &top, kind)
		e.Kind = ClosingEvent
		e.Output, e.Progress, e.Texts = false, false, e.Texts[:0] // it only repeats the output
	default:
		s.readOtherDelta(e, kind, event)
	}
}

// readOtherDelta reads a delta that is not text, reasoning or JSON arguments, if the event has one.
func (s responsesReader) readOtherDelta(e *Event, kind string, event *responsesEvent) {
	r, c := s.r, s.r.Choice(0)
	e.noteDelta(event.delta)
	switch {
	case !e.Working:
	case c.findCall(event.index) != nil:
		r.callOutput(e, c, len(event.delta.Raw))
	case strings.Contains(kind, "_call") && kind != "image_generation_call.partial_image": // a preview is not tokens
		r.output(e, c, len(event.delta.Raw))
	}
}

// TellsOfFailure reports whether a frame is a closing event that says that the
// response failed, as the one after [FaultBeforeClose] should.
func TellsOfFailure(e *Event, f *frame.Frame) bool {
	return e.Kind.Ends() && (e.Error != NoError || strings.HasSuffix(jsonscan.Of(f.Data).Get("type").Text(), "failed"))
}
