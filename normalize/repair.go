package normalize

import (
	"iter"
	"strings"
)

// Repairs is a set of the changes made to one choice's ending.
type Repairs uint16

// The repairs. [Resolve] decides the first four. The last two concern where in
// a stream a reason stands, so whoever relays the stream adds them.
const (
	Respelled Repairs = 1 << iota // a foreign word became its class's name
	Upgraded                      // stop became tool_calls
	Unmasked                      // a broken call at the token cap became length
	Inferred                      // a missing reason was worked out
	Blank                         // "" on a chunk that ends nothing became null
	Moved                         // the reason went to the choice's last chunk
)

var repairNames = [...]string{"respelled", "upgraded", "unmasked", "inferred", "blank", "moved"}

// Names yields the name of each repair in the set, in a fixed order.
func (r Repairs) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for bit, name := range repairNames {
			if r&(1<<bit) != 0 && !yield(name) {
				return
			}
		}
	}
}

// Choice is what a response said about one of its choices.
type Choice struct {
	Word     string // the provider's word for the ending, "" if it gave none
	Reason   Reason // Word, classified; [Resolve] parses Word if this is left out
	Borrowed bool   // Word stood in some other field than the reason's own
	Native   string // the provider's native_finish_reason
	NativeIs Class  // the class of Native

	Output     bool // anything but reasoning was produced
	Call       bool // the output holds a call for the client to run
	LegacyCall bool // every call is in OpenAI's old function_call field
	EndsInCall bool // no other output follows the last call
	AnyBroken  bool // some call's arguments are neither empty nor whole JSON
	LastBroken bool // the last call's are

	Promise Delivery // what became of the JSON that the request asked for
}

// AtCap reports whether the provider says that the choice used up the request's
// output cap. The words that start with "model_" say that the context window ran out.
func (c Choice) AtCap() bool {
	return c.Reason.class == Length && !strings.HasPrefix(strings.ToLower(c.Word), "model_")
}

// Context is what the rules need to know about the call around a choice.
type Context struct {
	Closed        bool     // the response ended properly: a whole body, or its closing event
	Error         *Failure // an error that the provider reported inside the response
	Choices       int      // how many choices share OutputTokens
	OutputTokens  int64    // as reported, or 0
	Cap           int64    // the request's output token cap, or 0
	StopSequences bool     // the request set some
	OwnWords      bool     // the API has its own vocabulary, so nothing is respelled
	FailMissing   bool     // never infer a reason
	Strict        bool     // refuse every failed outcome but the truncated ones
}

// Ending is how one choice ended, after repair.
type Ending struct {
	Reason  Reason // the zero Reason if none was given and none can be inferred
	Word    string // Reason as OpenAI's chat API spells it
	Native  string // the provider's own word
	Repairs Repairs
}

// Resolve decides how a choice ended and which repairs that takes.
func Resolve(c Choice, in Context) Ending {
	if c.Reason.class == None {
		c.Reason = Parse(c.Word)
	}
	end := Ending{Reason: c.Reason, Word: c.Word, Native: c.Native}
	if end.Native == "" {
		end.Native = c.Word
	}
	if in.Error != nil {
		return end // the error is the ending; a repair would dress it up as success
	}
	class := c.Reason.class
	natural := class == Stop || class == ToolCalls
	switch upgraded := Upgrade(c.Reason, c.Call); {
	case class == None:
		end.Reason = infer(c, in)
		if end.Reason.class != None {
			end.Repairs = Inferred
		}
	case natural && c.LastBroken && (c.NativeIs == Length || in.reached(1)):
		end.Reason, end.Repairs = Reason{class: Length}, Unmasked
	case upgraded != c.Reason:
		end.Reason, end.Repairs = upgraded, Upgraded
	}
	end.Word = spell(end.Reason, c)
	if class != None && !in.OwnWords && (c.Borrowed || spell(c.Reason, c) != c.Word) {
		end.Repairs |= Respelled
	}
	return end
}

// infer works out a reason that the provider left out, if the facts allow it.
func infer(c Choice, in Context) Reason {
	switch {
	case !in.Closed || !c.Output || in.FailMissing:
		return Reason{}
	case c.LastBroken && in.reached(1):
		return Reason{class: Length}
	case c.AnyBroken && !in.reached(in.Choices):
		return Reason{}
	case !c.EndsInCall && in.reached(in.Choices):
		// Usage is a sum over the choices. With no cut call to point at one
		// of them, only a sum that fills every cap is evidence.
		return Reason{class: Length}
	}
	return Upgrade(Reason{class: Stop}, c.Call)
}

// reached reports whether the output tokens fill the cap of this many choices.
func (in Context) reached(choices int) bool {
	return in.Cap > 0 && in.OutputTokens/int64(max(choices, 1)) >= in.Cap
}

func spell(r Reason, c Choice) string {
	if r.class == ToolCalls && c.LegacyCall {
		return "function_call"
	}
	return r.String()
}
