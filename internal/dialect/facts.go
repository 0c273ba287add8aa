package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// MaxChoices bounds the choices of one response.
const MaxChoices = 10_000

// Response gathers the facts of one response. It holds no part of the wire's
// buffers. Use it through a pointer, after [Response.Reset].
type Response struct {
	Choices          []*Choice // in order of first mention
	TooManyChoices   bool      // it has more than MaxChoices
	Usage            usage.Tokens
	HasUsage         bool
	SawZeroUsage     bool              // some usage object had nothing but zeros
	ByModel          []usage.Share     // the parts of Usage that the provider puts down to a model by name
	Tier             string            // the service tier, which can change the price
	CapTokens        int64             // the output tokens that count toward the request's cap
	Size             int64             // bytes of output and reasoning, to estimate usage from
	Error            *normalize.Report // the first error that the provider reported in it
	Pending          bool              // the provider says that it has not ended yet
	PendingID        string            // its id, if it is Pending, or is a background stream that has not ended
	Looped           bool              // some choice's output is in a loop
	Calls            KeptCalls         // only with [Expected.KeepCalls]
	SawPossibleError bool              // a message that may have been an error came after the last output

	vocabulary normalize.Vocabulary
	precedence ending.Precedence // of a native API's words
	expected   Expected
	chat       chatResponse
	repeating  bool            // the event that is being read repeats earlier output
	byIndex    map[int]*Choice // only for choices that are not at their own index
	first      Choice
	scratch    []byte
}

// Reset readies r for a response.
func (r *Response) Reset(vocabulary normalize.Vocabulary, expected Expected) {
	clear(r.Choices)
	*r = Response{Choices: r.Choices[:0], vocabulary: vocabulary, expected: expected, Calls: KeptCalls{wanted: expected.KeepCalls}, scratch: r.scratch}
}

// Choice returns the choice with this index, adding it if it is new.
func (r *Response) Choice(index int) *Choice {
	if index >= 0 && index < len(r.Choices) && r.Choices[index].Index == index {
		return r.Choices[index]
	}
	if c := r.byIndex[index]; c != nil {
		return c
	}
	position := len(r.Choices)
	if position == MaxChoices {
		r.TooManyChoices = true
		return r.Choices[position-1]
	}
	c := &r.first
	if position > 0 {
		c = new(Choice)
	}
	c.Index, c.Position = index, position
	c.prose.opening.Write(r.expected.Earlier)
	if position == 0 && r.expected.Offer.Any() {
		c.prose.text.Write(r.expected.Earlier)
	}
	if index != position {
		if r.byIndex == nil {
			r.byIndex = map[int]*Choice{}
		}
		r.byIndex[index] = c
	}
	r.Choices = append(r.Choices, c)
	return c
}

// EndSeen reports whether usage or a reason came after a choice's last output.
func (r *Response) EndSeen(c *Choice) bool { return r.chat.endSigns > c.chat.endSigns }

// fail records the provider's error, unless it has reported one already.
func (r *Response) fail(report normalize.Report) {
	if r.Error == nil {
		r.Error = &report
	}
}

// notePending records that the provider has not ended the response in object.
func (r *Response) notePending(object jsonscan.Value) {
	r.Pending = true
	r.notePendingID(object)
}

func (r *Response) notePendingID(object jsonscan.Value) {
	if id := object.Member("id"); keepable(id) {
		r.PendingID = strings.Clone(id.Text())
	}
}

// setUsage records the totals that were read in object. Output must include
// reasoning, and Input the cache.
func (r *Response) setUsage(object jsonscan.Value, t usage.Tokens) {
	if t != (usage.Tokens{}) {
		r.Usage, r.CapTokens, r.HasUsage = t, t.Output, true
	} else if object.IsObject() && strings.Contains(object.Raw, "0") && !hasContent(object) {
		r.SawZeroUsage = true
	}
}

func (r *Response) noteTier(tier jsonscan.Value) {
	if name := tier.Text(); name != "" && name != r.Tier && keepable(tier) {
		r.Tier = detach(name)
	}
}

// detach returns word in memory that outlives the wire's buffer.
func detach(word string) string {
	for _, common := range [...]string{"", "stop", "tool_calls", "length", "end_turn", "tool_use", "completed", "STOP", "default", "standard"} {
		if word == common {
			return common
		}
	}
	return strings.Clone(word)
}

// output notes output that is not text.
func (r *Response) output(e *Event, c *Choice, size int) {
	r.anyOutput(e, c, size)
	c.NonText = true
	e.Content |= OtherOutput
}

func (r *Response) anyOutput(e *Event, c *Choice, size int) {
	e.mention(c).Output, e.Output, e.Progress = true, true, true
	c.Output, c.EndsInCall, c.chat.endSigns = true, false, r.chat.endSigns
	e.parts++
	r.Size += int64(size)
}

// block notes output that is neither text nor a call, such as a server tool's.
// Promised JSON is the text after the last one.
func (r *Response) block(e *Event, c *Choice) {
	r.output(e, c, 0)
	c.restartText()
}

// text notes a piece of the answer, given as a JSON string.
func (r *Response) text(e *Event, c *Choice, v jsonscan.Value) {
	if !v.IsString() || len(v.Raw) == len(`""`) {
		return
	}
	r.anyOutput(e, c, len(v.Raw)-len(`""`))
	r.watchText(c, v)
	c.HasText, e.piece = true, piece{value: v, choice: c, isText: true}
	if !c.prose.opening.OnlySpace() {
		e.Content |= Words
	}
	if r.expected.KeepText {
		c.text.Add(v)
	}
	if r.expected.ListText {
		e.Texts = append(e.Texts, TextPiece{c, v})
	}
}

func (r *Response) refusal(e *Event, c *Choice, piece jsonscan.Value) {
	if piece.Filled() {
		r.output(e, c, len(piece.Raw))
		c.refused = true
	}
}

func (r *Response) reasoning(e *Event, c *Choice, v jsonscan.Value) {
	if v.Filled() {
		e.mention(c)
		if v.Raw != e.piece.value.Raw { // vLLM sends each piece under two names
			r.watchReasoning(c, v)
			if watchesLoops(r, c) {
				watchThoughts(r, c, v, 0)
			}
		}
		e.Progress, e.parts, e.piece = true, e.parts+1, piece{value: v, choice: c}
		e.Content |= Reasoning
		c.chat.endSigns = r.chat.endSigns
		if v.IsString() {
			r.Size += int64(len(v.Raw) - len(`""`))
		} else {
			e.Content |= ReasoningDetails
		}
	}
}

// ending notes a native API's word for how a choice ended.
// class is what the API means by a word that the spelling table does not know.
func (r *Response) ending(e *Event, c *Choice, holder, member jsonscan.Value, word string, class normalize.Class) {
	reason := r.vocabulary.Parse(word)
	if reason.Class() == normalize.None {
		return
	}
	if _, configured := r.vocabulary[strings.ToLower(word)]; configured || class == normalize.Other {
		class = reason.Class()
	}
	if ending.Yields(&c.Choice, normalize.Classed(class, word), false, r.precedence) {
		c.Word = detach(word)
		c.Reason = normalize.Classed(class, c.Word)
	}
	m := e.mention(c)
	m.Holder, m.Reason, m.Ends = holder, member, true
}

// endingIn is [Response.ending] for a word that stands plainly in holder's member key.
func (r *Response) endingIn(e *Event, c *Choice, holder jsonscan.Value, key string) {
	member := holder.Member(key)
	r.ending(e, c, holder, member, member.Text(), normalize.Other)
}
