package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// A placement is a way to put a choice's ending on the wire.
type placement interface {
	// canCarry reports whether a mention of a choice can carry its ending.
	canCarry(m *dialect.Mark) bool
	// write puts a choice's ending on its carrier.
	write(edits *splice.Edits, state *choice)
	// repairOf returns the repair that a mention needs if it is not the carrier.
	// With a repair, its reason becomes null.
	repairOf(m *dialect.Mark) normalize.Repairs
	// addsCarrier reports whether an ending that has no carrier gets a frame of its own.
	addsCarrier() bool
	// droppable reports whether a frame that has no output says nothing once its
	// reasons are null. first says that no frame has been sent.
	droppable(data []byte, first bool) bool
}

func placementFor(api *dialect.API) placement {
	if api.Rewrites {
		return moveToLast{}
	}
	return patchInPlace{api}
}

// pickCarriers makes each owed ending's last possible mention its carrier.
func (j *judge) pickCarriers(place placement, marks []dialect.Mark) {
	for i := range marks {
		m := &marks[i]
		if state := j.stateOf(m.Choice); state.owed && place.canCarry(m) {
			state.carrier = m
		}
	}
}

// moveToLast is for OpenAI's chat and completions: each choice gets one reason,
// in OpenAI's words, on its last chunk.
type moveToLast struct{}

func (moveToLast) canCarry(*dialect.Mark) bool { return true }

func (moveToLast) write(edits *splice.Edits, state *choice) {
	m, end := state.carrier, state.end
	if m.Reason.Text() != end.Word && (m.Reason.IsString() || m.Reason.Raw != end.Word) {
		edits.SetText(m.Holder, dialect.Chat.ReasonKey, end.Word)
	}
	changed := end.Word != m.Choice.Word || m.Choice.Native != "" && state.repairs&normalize.Moved != 0
	if changed && end.Native != "" && !m.Holder.Member(dialect.NativeKey).Filled() {
		edits.SetText(m.Holder, dialect.NativeKey, end.Native)
	}
}

func (moveToLast) repairOf(m *dialect.Mark) normalize.Repairs {
	switch {
	case !m.Reason.Exists():
		return 0
	case m.Blank:
		return normalize.Blank
	}
	return normalize.Moved
}

func (moveToLast) addsCarrier() bool { return true }

func (moveToLast) droppable(data []byte, _ bool) bool { return dialect.OnlyReasons(jsonscan.Of(data)) }

// patchInPlace is for the native APIs: a reason stays where it is, in the API's words.
type patchInPlace struct{ api *dialect.API }

func (patchInPlace) canCarry(m *dialect.Mark) bool { return m.Ends }

func (p patchInPlace) write(edits *splice.Edits, state *choice) {
	if state.end.Repairs&normalize.Upgraded != 0 && p.api.ToolWord != "" {
		edits.SetText(state.carrier.Holder, p.api.ReasonKey, p.api.ToolWord)
	}
	if state.hidCap() && p.api.WriteCap != nil {
		p.api.WriteCap(edits, state.carrier.Holder)
	}
}

func (patchInPlace) repairOf(*dialect.Mark) normalize.Repairs { return 0 }

func (patchInPlace) addsCarrier() bool { return false }

// The first frame of a JSON array holds its bracket, so it stays.
func (patchInPlace) droppable(_ []byte, first bool) bool { return !first }

func applyFixes(edits *splice.Edits, e *dialect.Event) {
	for _, fix := range e.Fixes {
		edits.Set(fix.Object, fix.Key, fix.Value)
	}
}
