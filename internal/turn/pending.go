package turn

import (
	"cmp"
	"slices"
	"time"
)

// Pending returns the id that stands in Unsettled for a call that has settled while
// the provider goes on with its response. It differs from the call's own, so that
// settling the call again still changes nothing.
func (c CallID) Pending() CallID { return ^c }

// SettlePending records the end of a response that was pending when its call
// settled, and reports whether it is the first to do so. r holds only the usage
// that the call did not count. If the invocation has been sealed or has had
// another call since, that usage is all that is added.
func (inv *Invocation) SettlePending(call CallID, r *Result, now time.Time) bool {
	if !slices.Contains(inv.Unsettled, call.Pending()) {
		return false
	}
	inv.remove(call.Pending())
	inv.addUsage(r)
	if call == inv.Current && inv.Seal == Unsealed {
		earlier := len(inv.Messages) - inv.Latest
		ended := withEndings(inv.Messages[earlier:], r.Messages)
		inv.Messages = inv.Messages[:earlier]
		inv.addMessages(ended, true)
		inv.applyOutcome(r.Outcome, At(now))
	}
	return true
}

// withEndings returns a call's messages with the endings that a poll has shown. Only the
// call knows the rest, such as its request's id and its earlier attempts.
func withEndings(messages, polled []Message) []Message {
	messages = slices.Clone(messages)
	for i, end := range polled {
		if i == len(messages) {
			return append(messages, polled[i:]...)
		}
		m := &messages[i]
		m.Reason, m.Native, m.Window = end.Reason, end.Native, end.Window
		m.Repairs, m.ResponseID = m.Repairs|end.Repairs, cmp.Or(end.ResponseID, m.ResponseID)
	}
	return messages
}
