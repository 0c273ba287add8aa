package normalize

import "iter"

// Repairs is a set of the changes made to one choice's ending.
type Repairs uint16

// The repairs. [Resolve] decides the first four. The others concern the wire, so
// whoever relays the response adds them.
const (
	Respelled Repairs = 1 << iota // a foreign word became its class's name
	Upgraded                      // stop became tool_calls
	Unmasked                      // a stop became the ending that the evidence shows
	Inferred                      // a missing reason was worked out
	Blank                         // "" on a chunk that ends nothing became null
	Moved                         // the reason went to the choice's last chunk
	Reshaped                      // calls, blocks or items took the shape that clients need
	Closed                        // the closing event was added, filled or renamed
	Lifted                        // a call that had leaked as text became a real one
	Mended                        // a call's name or arguments got their one reading that fits the tool
)

var repairNames = [...]string{"respelled", "upgraded", "unmasked", "inferred", "blank", "moved", "reshaped", "closed", "lifted", "mended"}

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

	StopMatched bool // the provider names the stop sequence that ended the choice
	Incomplete  bool // the provider's status says that the response is incomplete
	Resumable   bool // the provider offers to go on from where it stopped

	Output     bool // anything but reasoning was produced
	NonText    bool // some of that is not text, such as a refusal or a provider's tool
	Looped     bool // its output has repeated itself exactly, at length
	Call       bool // the output holds a call for the client to run
	LegacyCall bool // every call is in OpenAI's old function_call field
	EndsInCall bool // no other output follows the last call
	AnyBroken  bool // some call's arguments are neither empty nor whole JSON
	LastBroken bool // the last call's are
	LastEmpty  bool // the last call's arguments are empty
	LastBare   bool // they are empty, or {}
	LastWhole  bool // they are whole JSON
	EndSeen    bool // usage or another choice's reason came in a chunk after the last output
	BlankText  bool // the only output is white space, or a <think> that never closes
	Leaked     bool // the text, or with no output the reasoning, ends in the markup of a call to an offered tool

	Promise Delivery // what became of the JSON that the request asked for
}

// AtCap reports whether the provider says that the choice used up the request's
// output cap. The words that start with "model_" say that the context window ran out.
func (c Choice) AtCap() bool {
	return c.Reason.class == Length && !namesWindow(c.Word)
}

// Context is what the rules need to know about the call around a choice.
type Context struct {
	Closed        bool     // the response ended properly: a whole body, or its closing event
	Error         *Failure // an error that the provider reported inside the response
	Choices       int      // how many choices share OutputTokens
	OutputTokens  int64    // as reported, or 0
	ZeroUsage     bool     // usage was reported, and all of it is zero
	Cap           int64    // the request's output token cap, or 0
	Promised      bool     // the request asked for JSON
	Prefixed      bool     // the request ends in the start of the answer, which says something by itself
	TrustStop     bool     // believe a stop whose output is exactly at its cap
	StopSequences bool     // the request set some
	OwnWords      bool     // the API has its own vocabulary, so nothing is respelled
	FailMissing   bool     // never infer a reason
	NeedsEvidence bool     // infer a reason only on evidence of an end, since gateways add [DONE] to a cut stream
	Torn          bool     // an event did not parse, so some of the response is lost
	AfterBareDone bool     // the response has joined the text of an attempt that was [Unconfirmed]
	CallOwed      bool     // an earlier attempt of that answer had begun or announced a call
	CallForced    bool     // the request's tool_choice demands a call
	Disordered    bool     // the order of its events loses output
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
	if in.Error != nil || in.Torn {
		return end // the error is the ending; a repair would dress it up as success
	}
	class := c.Reason.class
	var hidden Reason
	if class == Stop || class == ToolCalls {
		hidden = unmask(&c, &in)
	}
	switch upgraded := Upgrade(c.Reason, c.Call); {
	case class == None:
		if inferred := infer(&c, &in); inferred.class != None && hasEnded(&c, &in) {
			end.Reason, end.Repairs = inferred, Inferred
		}
	case hidden.class != None:
		end.Reason, end.Repairs = hidden, Unmasked
	case upgraded != c.Reason:
		end.Reason, end.Repairs = upgraded, Upgraded
	}
	end.Word = spell(end.Reason, c)
	if class != None && !in.OwnWords && (c.Borrowed || spell(c.Reason, c) != c.Word) {
		end.Repairs |= Respelled
	}
	return end
}

func spell(r Reason, c Choice) string {
	if r.class == ToolCalls && c.LegacyCall {
		return "function_call"
	}
	return r.String()
}
