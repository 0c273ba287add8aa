package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// An ending goes on the wire in one of two ways. In an API that [dialect.API.Rewrites], each
// choice gets one reason, in OpenAI's words, on its last chunk. In the others a reason stays
// where it is, in the API's words.

// pickCarriers makes each owed ending's last possible mention its carrier.
func (j *judge) pickCarriers(marks []dialect.Mark) {
	for i := range marks {
		m := &marks[i]
		if state := j.stateOf(m.Choice); state.owed && (m.Ends || j.options.API.Rewrites) {
			state.carrier = m
		}
	}
}

// writeEnding puts a choice's ending on its carrier.
func writeEnding(api *dialect.API, edits *splice.Edits, state *choice) {
	m, end := state.carrier, state.end
	if !api.Rewrites {
		if end.Repairs&normalize.Upgraded != 0 && api.ToolWord != "" {
			edits.SetText(m.Holder, api.ReasonKey, api.ToolWord)
		}
		if state.hidCap() && api.WriteCap != nil {
			api.WriteCap(edits, m.Holder)
		}
		return
	}
	if m.Reason.Text() != end.Word && (m.Reason.IsString() || m.Reason.Raw != end.Word) {
		edits.SetText(m.Holder, api.ReasonKey, end.Word)
	}
	changed := end.Word != m.Choice.Word || m.Choice.Native != "" && state.repairs&normalize.Moved != 0
	if changed && end.Native != "" && !m.Holder.Member(dialect.NativeKey).Filled() {
		edits.SetText(m.Holder, dialect.NativeKey, end.Native)
	}
}

// repairOf returns the repair that a mention needs if it is not the carrier. With a repair, its reason becomes null.
func repairOf(api *dialect.API, m *dialect.Mark) normalize.Repairs {
	switch {
	case !api.Rewrites || !m.Reason.Exists():
		return 0
	case m.Blank:
		return normalize.Blank
	}
	return normalize.Moved
}

func applyFixes(edits *splice.Edits, e *dialect.Event) {
	for _, fix := range e.Fixes {
		edits.Set(fix.Object, fix.Key, fix.Value)
	}
}
