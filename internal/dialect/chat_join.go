package dialect

import (
	"maps"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
)

// Continuable rules out reasoning that may have been cut before its signature.
func (s *chatWriter) Continuable() bool { return !s.legacy && !s.reasoningOpen }

func (s *chatWriter) Joiner(j Joining) Joiner {
	sent := *s
	sent.hasRole = maps.Clone(s.hasRole)
	return &chatJoiner{Joining: j, sent: &sent}
}

// chatJoiner gives a later attempt's chunks the stream's id and no second role. In a
// continuation it also takes out the reasoning, and the text that the caller has.
type chatJoiner struct {
	Joining
	sent *chatWriter // the stream as it stood when the attempt began

	seals     []raw // signatures that wait for the call that needs them
	callBegun bool
}

var chatReasoningKeys = []string{"reasoning", "reasoning_content", "reasoning_details", "reasoning_text", "thinking", "thinking_blocks"}

func (j *chatJoiner) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	top, _ := readChatDocument(doc)
	if !top.choices.IsArray() {
		return joined
	}
	var edits splice.Edits
	if j.sent.id != "" {
		edits.Set(doc, "id", []byte(j.sent.id))
	}
	for _, choice := range top.choices.Items() {
		delta := choice.Member("delta")
		edited := delta
		if j.sent.sentRole(int(choice.Member("index").Int())) {
			edited = jsonscan.Value{Raw: splice.Without(delta, "role")}
		}
		if j.Seam != nil {
			edited = j.carryOn(&joined, edited, choice)
			if joined.Dropped > 0 { // they describe tokens that are no longer there
				edits.Replace(choice, choice.Member("logprobs"), "null")
			}
			joined.Silent = !hasContent(edited) && !top.usage.Exists() && !saysMoreThanDelta(choice)
		}
		edits.Replace(choice, delta, edited.Raw)
	}
	if top.hasError || top.isError { // it says more than a failed join would, and has lost any such text
		joined.Failed, joined.Silent = false, false
	}
	joined.Data = edits.Apply(nil, f.Data)
	return joined
}

// carryOn returns a continuation's delta with only what is new in it.
func (j *chatJoiner) carryOn(joined *Joined, delta, choice jsonscan.Value) jsonscan.Value {
	c := newChunk(j.Joining)
	readChatChoice(&c.r, &c.e, 0, choice, "delta")
	fresh, whole := c.join(j.Seam, joined, false)
	kept := []byte(splice.Without(delta, chatReasoningKeys...))
	if seals := j.sealsFor(delta, &c.e); seals != nil {
		kept = splice.SetPath(kept, "reasoning_details", string(jsonfmt.Array(seals)))
	}
	switch content := delta.Member("content"); {
	case whole && !content.IsArray():
	case delta.IsObject():
		kept = splice.SetPath(kept, "content", string(jsonfmt.Sprintf("%s", string(fresh))))
	case len(fresh) > 0:
		joined.Before = append(joined.Before, j.sent.textChunk(c.r.Choice(0), string(fresh)))
	}
	return jsonscan.Of(kept)
}

// sealsFor returns the signatures that are to leave with a delta. Gemini refuses a call that comes
// back without its signature. Anthropic's are bound to this attempt's request, and are left out.
func (j *chatJoiner) sealsFor(delta jsonscan.Value, e *Event) (seals []raw) {
	for _, detail := range delta.Member("reasoning_details").Items() {
		if isSealed(detail) && !j.Foreign && !strings.HasPrefix(detail.Member("format").Text(), "anthropic") && len(j.seals) < maxCalls {
			j.seals = append(j.seals, raw(strings.Clone(detail.Raw)))
		}
	}
	j.callBegun = j.callBegun || e.Content&CallPart != 0
	if j.callBegun {
		seals, j.seals = j.seals, nil
	}
	return seals
}

// saysMoreThanDelta reports whether a choice has a reason, usage or an error.
func saysMoreThanDelta(choice jsonscan.Value) (more bool) {
	choice.Each(func(key string, v jsonscan.Value) {
		more = more || key != "index" && key != "delta" && key != "logprobs" && hasContent(v)
	})
	return more
}

func (j *chatJoiner) End() (joined Joined) {
	if j.Seam == nil {
		return joined
	}
	fresh, join := j.Seam.End(false)
	if len(fresh) > 0 {
		joined.Before = append(joined.Before, j.sent.textChunk(&Choice{}, string(fresh)))
	}
	joined.Failed = join == seam.Failed
	return joined
}
