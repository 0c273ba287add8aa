package dialect

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/loop"
	"github.com/finishline/finishline/normalize"
)

// Choice gathers the facts of one choice.
type Choice struct {
	normalize.Choice      // read it through Facts
	Index            int  // as on the wire
	Position         int  // in Response.Choices
	HasText          bool // some output is text
	CallBegun        bool // some part of a call has been seen
	NoOutputExpected bool // the request was not for output, so no JSON is owed

	Reshaped bool // some call has needed a [Fix]

	text        Text
	prose       prose
	loops       *loops // nil unless they are looked for
	serverCalls int    // those that the provider has begun and has no result for
	refused     bool
	chat        chatProgress
	calls       []call
	pastCalls   bool // calls were dropped from the list, having been counted
	pastBroken  bool
}

// maxCalls is how many calls of a choice are followed at once. Providers finish
// one call before they start the next, or interleave a few.
const maxCalls = 128

// call follows one tool call's arguments without keeping them.
type call struct {
	key     int    // what later fragments name it by
	id      uint64 // a hash of its id
	caller  uint64 // a hash of the id of the server tool that made it
	name    uint64 // a hash of its name
	named   bool
	legacy  bool
	server  bool // the provider runs it
	opaque  bool // its input is not JSON arguments
	filled  bool // its arguments are more than {}
	givenUp bool // the provider has marked it as incomplete
	args    jsonscan.Validator
	kept    *Call // nil unless it is in [Response.Calls]
	shape   callShape
}

func (k *call) broken() bool { return !k.args.Empty() && !k.args.Whole() }

var seed = maphash.MakeSeed()

// hashOf returns a short stand-in for an id, and 0 for none.
func hashOf(id jsonscan.Value) uint64 {
	if !id.Filled() {
		return 0
	}
	return maphash.String(seed, id.Raw)
}

// Facts returns the choice's facts as they stand.
func (c *Choice) Facts() normalize.Choice {
	facts := c.Choice
	facts.Call, facts.AnyBroken = c.pastCalls, c.pastBroken
	modern := c.pastCalls
	for i := range c.calls {
		if k := &c.calls[i]; k.named {
			facts.Call, facts.LastBroken, facts.LastWhole = true, k.broken(), k.args.Whole()
			facts.LastBare = !k.opaque && !k.filled
			facts.LastEmpty = facts.LastBare && k.args.Empty()
			facts.AnyBroken = facts.AnyBroken || facts.LastBroken
			modern = modern || !k.legacy
		}
	}
	facts.LegacyCall = facts.Call && !modern
	facts.BlankText = c.HasText && !c.Substantial()
	return facts
}

// forgetCalls stops counting the calls that fit.
func (c *Choice) forgetCalls(fits func(call) bool) { c.calls = slices.DeleteFunc(c.calls, fits) }

// forgetAllCalls stops counting the calls so far.
func (c *Choice) forgetAllCalls() { c.calls, c.pastCalls, c.pastBroken = c.calls[:0], false, false }

// InServerCall reports whether the provider has begun to run a tool of its own, and has no result yet.
func (c *Choice) InServerCall() bool { return c.serverCalls > 0 }

// Answer returns the text in which promised JSON must stand, and whether the
// model refused.
func (c *Choice) Answer() (text Text, refused bool) { return c.text, c.refused }

// findCall returns the newest call with this key, or nil.
func (c *Choice) findCall(key int) *call {
	for i := len(c.calls) - 1; i >= 0; i-- {
		if c.calls[i].key == key {
			return &c.calls[i]
		}
	}
	return nil
}

// addCall starts following a call. The result is valid until the next one.
func (c *Choice) addCall(key int) *call {
	if len(c.calls) == maxCalls {
		for i := range maxCalls / 2 {
			if k := &c.calls[i]; k.named {
				c.pastCalls, c.pastBroken = true, c.pastBroken || k.broken()
			}
		}
		c.calls = slices.Delete(c.calls, 0, maxCalls/2)
	}
	c.calls = append(c.calls, call{key: key})
	if c.loops != nil {
		c.loops.arguments = loop.Detector{}
	}
	return &c.calls[len(c.calls)-1]
}

// startCall notes a call for the client to run.
func (r *Response) startCall(e *Event, c *Choice, key int) *call {
	k := c.addCall(key)
	k.named = true
	r.callOutput(e, c, 0)
	return k
}

func (r *Response) callOutput(e *Event, c *Choice, size int) {
	r.output(e, c, size)
	c.EndsInCall = true
	e.beginCall(c)
}

// beginCall notes some part of a call, though it may not have a name yet.
func (e *Event) beginCall(c *Choice) {
	c.CallBegun = true
	e.Content |= CallPart
}

// arguments adds a piece of a call's arguments: JSON text in a string, or the
// value itself. A nil call is a server tool's, whose arguments are only output.
func (r *Response) arguments(e *Event, c *Choice, k *call, v jsonscan.Value) {
	var text []byte
	switch {
	case !v.Filled():
		return
	case k == nil:
		r.output(e, c, len(v.Raw))
		return
	case v.IsString():
		text = r.decode(v)
	default:
		text = []byte(v.Raw)
	}
	k.args.Write(text)
	r.followArguments(c, k, text)
	k.filled = k.filled || len(bytes.Trim(text, "{} \t\r\n")) > 0
	if k.named {
		r.callOutput(e, c, len(text))
		e.piece = piece{value: v, choice: c, call: k}
	} else {
		e.mention(c)
		e.Progress, e.parts = true, e.parts+1
		e.beginCall(c)
	}
}

// input records arguments that come whole, as a value, where a call begins.
func (r *Response) input(c *Choice, k *call, input jsonscan.Value) {
	if input.Filled() {
		k.filled = true
		r.followArguments(c, k, []byte(input.Raw))
	}
}

// followArguments gives a piece of a call's arguments to whatever follows their text.
func (r *Response) followArguments(c *Choice, k *call, text []byte) {
	if r.chat.reshapes {
		k.shape.sum = sumOf(k.shape.sum, text)
	}
	if watchesLoops(r, c) {
		watchLoop(r, c, &c.loops.arguments, text, loop.InArguments)
	}
	r.Calls.extend(k.kept, text)
}

// MaxText is the most text that is kept of one choice.
const MaxText = 1 << 20

// Text is kept text. What comes after the piece that would pass MaxText is lost.
type Text struct {
	Bytes    []byte
	Overflow bool
}

// Add adds the text of a JSON string.
func (t *Text) Add(piece jsonscan.Value) {
	const longestEscape = len(`\u0000`)
	t.Overflow = t.Overflow || len(piece.Raw) > longestEscape*MaxText+len(`""`)
	if t.Overflow {
		return
	}
	before := len(t.Bytes)
	t.Bytes = piece.AppendText(t.Bytes)
	if len(t.Bytes) > MaxText {
		t.Bytes, t.Overflow = slices.Clone(t.Bytes[:before]), true
	}
}

// Whole returns the text with the characters that were split over two pieces put together.
func (t *Text) Whole() []byte {
	if joined := jsonscan.JoinHalves(jsonscan.Exact(t.Bytes).Raw); len(joined) < len(t.Bytes) {
		return []byte(joined)
	}
	return t.Bytes
}
