package normalize

import (
	"slices"
	"strings"
)

// failureWords are the words for a failure that gateways put in native_finish_reason
// while they say stop in finish_reason.
var failureWords = []string{
	"error", "network_error", "abort", "aborted", "malformed_function_call", "insufficient_system_resource", "repetition",
}

// BrokeOff reports whether r is a provider's word for a response that it could not finish, so
// that another attempt may. A repetition is not: the model would go on repeating.
func (r Reason) BrokeOff() bool {
	return r.class == Other && r.ContradictsStop() && !strings.EqualFold(r.word, "repetition")
}

// ContradictsStop reports whether r, as a native_finish_reason, shows that a stop was none.
func (r Reason) ContradictsStop() bool {
	isWord := func(word string) bool { return strings.EqualFold(word, r.word) }
	return r.class == Length || r.class == ContentFilter || r.class == Other && slices.ContainsFunc(failureWords, isWord)
}

// native returns the choice's native_finish_reason.
func (c *Choice) native() Reason {
	if c.NativeIs == None && c.Native != "" {
		return Parse(c.Native)
	}
	return Classed(c.NativeIs, c.Native)
}

// unmask returns the reason that the evidence shows behind a stop or tool_calls,
// or no reason if that word stands.
func unmask(c *Choice, in *Context) Reason {
	switch native := c.native(); {
	case native.ContradictsStop():
		return native
	case c.LastBroken && in.reached(1), hidesCap(c, in):
		return Reason{class: Length}
	}
	return Reason{}
}

// hidesCap reports whether the output is exactly at its cap, and nothing shows that
// it ended by itself. More than the cap is no evidence: xAI counts reasoning outside it.
func hidesCap(c *Choice, in *Context) bool {
	choices := int64(max(in.Choices, 1))
	atCap := in.Cap > 0 && in.OutputTokens%choices == 0 && in.OutputTokens/choices == in.Cap
	delivered := in.Promised && c.Promise == Delivered && !c.Call
	return atCap && !in.TrustStop && !delivered && !c.StopMatched && !strings.EqualFold(c.Word, "stop_sequence")
}

// infer works out a reason that the provider left out, if the facts allow it.
func infer(c *Choice, in *Context) Reason {
	switch {
	case !in.Closed || !c.Output && !in.AfterBareDone || in.FailMissing:
		return Reason{}
	case in.ZeroUsage, c.LastEmpty && in.OutputTokens == 0:
		return Reason{} // a server that gives up in mid-answer closes like this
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

// hasEnded reports whether there is enough evidence to infer a reason. A continuation
// that adds nothing, and ends as the attempt before it did, shows that the text before it was whole.
func hasEnded(c *Choice, in *Context) bool {
	return !in.NeedsEvidence || c.EndSeen || c.EndsInCall && c.LastWhole || in.AfterBareDone && !c.Output
}

// reached reports whether the output tokens fill the cap of this many choices.
func (in *Context) reached(choices int) bool {
	return in.Cap > 0 && in.OutputTokens/int64(max(choices, 1)) >= in.Cap
}

// SuspectsWindow reports whether a choice that ended in length may have run out of
// context window: the provider says so, no cap was sent, or usage is well below it.
func SuspectsWindow(c Choice, end Ending, in Context) bool {
	wellBelow := in.OutputTokens > 0 && in.OutputTokens < in.Cap-in.Cap/10
	return end.Reason.class == Length && (in.Cap == 0 || wellBelow || namesWindow(c.Word))
}

func namesWindow(word string) bool { return strings.HasPrefix(strings.ToLower(word), "model_") }

// Remedy says what to change after a truncated ending, or "" for any other.
// window is the result of [SuspectsWindow].
func Remedy(r Reason, window bool) string {
	remedy, _ := r.Truncated()
	if window {
		remedy += ", or shorten the prompt if the context window ran out"
	}
	return remedy
}
