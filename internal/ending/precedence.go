package ending

import "github.com/finishline/finishline/normalize"

// Precedence says which reason wins when a provider gives one choice several.
type Precedence uint8

const (
	// LastWins is for APIs in which a later status replaces an earlier one.
	LastWins Precedence = iota
	// HighestWins keeps the reason that [Reason.Outranks] the others. A word in
	// the reason's own field beats one borrowed from another field.
	HighestWins
	// HighestWinsUnlessCall lets any word replace tool_calls, since a stop beside a
	// call is upgraded again, and otherwise is [HighestWins].
	HighestWinsUnlessCall
)

// Yields reports whether a later reason replaces the one that the choice has.
// borrowed says that it stood in some other field than the reason's own.
func Yields(c *normalize.Choice, later normalize.Reason, borrowed bool, by Precedence) bool {
	switch {
	case by == LastWins, c.Word == "", by == HighestWinsUnlessCall && c.Reason.Class() == normalize.ToolCalls:
		return true
	case c.Borrowed != borrowed:
		return c.Borrowed
	}
	return later.Outranks(c.Reason)
}

// YieldsNative reports whether a later native_finish_reason replaces the one that
// the choice has. won says that the reason beside it has won. A word that
// contradicts a stop is evidence, so only a word for the cap replaces it.
func YieldsNative(c *normalize.Choice, later normalize.Reason, won bool) bool {
	if normalize.Classed(c.NativeIs, c.Native).ContradictsStop() {
		return later.Class() == normalize.Length && c.NativeIs != normalize.Length
	}
	return later.Class() != normalize.None && (won || c.Native == "" || later.ContradictsStop())
}

// Corrects reports whether e must be sent although the caller has an earlier
// ending for the same choice, after which the provider sent more output.
func Corrects(e, sent normalize.Ending, in normalize.Context) bool {
	return e.Reason.Outranks(sent.Reason) || in.OwnWords && e.Word != sent.Word
}
