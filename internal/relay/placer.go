package relay

import (
	"bytes"
	"slices"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// placer is the stage that edits frames: it applies their fixes, and puts their reasons in the right places.
type placer struct {
	judge *judge
	api   *dialect.API
	out   *Output // for its framing and writer, which are new if another attempt came in between
	edits splice.Edits
	usage []byte // taken out of a chunk that had to leave before its reason, to go with that reason
}

// needsNoEdit reports whether a frame that is not the stream's end is right as it came.
func needsNoEdit(e *dialect.Event) bool {
	return len(e.Fixes) == 0 && (len(e.Marks) == 0 || len(e.Marks) == 1 && !e.Marks[0].Blank)
}

// plan picks the carrier of each decided ending, and counts the repairs that the other mentions need.
func (p *placer) plan(frames []incoming) {
	for i := range frames {
		p.judge.pickCarriers(frames[i].event.Marks)
	}
	for i := range frames {
		for k := range frames[i].event.Marks {
			m := &frames[i].event.Marks[k]
			if state := p.judge.stateOf(m.Choice); state.carrier != m {
				state.repairs |= repairOf(p.api, m)
			}
		}
	}
}

// carries reports whether a planned frame is to carry some ending.
func (p *placer) carries(f *incoming) bool {
	for i := range f.event.Marks {
		if m := &f.event.Marks[i]; p.judge.stateOf(m.Choice).carrier == m {
			return true
		}
	}
	return false
}

// extras are the edits that only the last frames of a stream get.
type extras struct {
	invocation []byte
	stripAll   bool // even a native API's other reasons become null
	first      bool // no frame has been sent
}

// edit writes into a planned frame its fixes, and the endings that it carries.
func (p *placer) edit(f *incoming, x extras) {
	e := f.event
	if p.judge.options.DropUsage && e.Kind == dialect.UsageOnly && len(e.Marks) == 0 {
		f.dropped = true
		return
	}
	e.SealFixes()
	applyFixes(&p.edits, e)
	carries, stripped, name := false, false, p.mend(f)
	for i := range e.Marks {
		m := &e.Marks[i]
		switch state := p.judge.stateOf(m.Choice); {
		case state.carrier == m:
			writeEnding(p.api, &p.edits, state)
			state.carrier, state.owed, state.sent, state.outputAfterSent = nil, false, true, false
			carries, f.givesReason = true, true
		case m.Reason.Exists() && (x.stripAll || repairOf(p.api, m) != 0):
			p.edits.Replace(m.Holder, m.Reason, "null")
			stripped = stripped || !m.Blank
		case m.Ends:
			f.givesReason = true
		}
	}
	if carries && p.usage != nil {
		p.edits.Set(jsonscan.Of(f.Data), "usage", p.usage)
		p.usage = nil
	}
	if x.invocation != nil {
		p.edits.Set(jsonscan.Of(f.Data), dialect.InlineKey, x.invocation)
	}
	if stripped && !carries && !e.Progress && p.onlyHasReasons(f, x.first) {
		p.edits.Reset()
		f.dropped = true
	}
	p.apply(f, name)
}

// onlyHasReasons reports whether a frame that has no output says nothing once its reasons are null.
func (p *placer) onlyHasReasons(f *incoming, first bool) bool {
	if p.api.Rewrites {
		return dialect.OnlyReasons(jsonscan.Of(f.Data))
	}
	return !first // the first frame of a JSON array holds its bracket
}

// apply makes the edits, if there are any. If name is not "", it replaces the name that the frame has.
func (p *placer) apply(f *incoming, name string) {
	if p.edits.Empty() {
		return
	}
	raw, data := f.Raw, p.edits.Apply(nil, f.Data)
	if name != "" {
		if old := p.out.framing.Parse(raw).Name; len(old) > 0 {
			raw = bytes.ReplaceAll(raw, old, []byte(name))
		}
	}
	room := make([]byte, 0, max(len(raw)-len(f.Data), 0)+len(data)+len(f.missing))
	f.edited, f.missing = append(p.out.framing.AppendEdited(room, raw, data), f.missing...), ""
}

// mend adds the edits that a closing event needs, and returns its new name, if any.
func (p *placer) mend(f *incoming) (name string) {
	mender, ok := p.out.writer.(dialect.Mender)
	if !ok || f.event.Kind != dialect.ClosingEvent {
		return ""
	}
	return mender.Mend(&p.edits, jsonscan.Of(f.Data), p.judge.choices[0].hidCap())
}

// endsFlawed reports whether the last of the unsent frames is a closing event that is wrong in itself.
func (p *placer) endsFlawed(frames []incoming) bool {
	mender, ok := p.out.writer.(dialect.Mender)
	if !ok || len(frames) == 0 || frames[len(frames)-1].event.Kind != dialect.ClosingEvent {
		return false
	}
	unsent := slices.ContainsFunc(frames, func(f incoming) bool { return f.event.ClosesBlock() })
	return mender.Flawed(jsonscan.Of(frames[len(frames)-1].Data), unsent)
}

// withholdUsage takes the usage out of the first frame, which is about to leave without its reason.
// OpenAI's Python SDK takes the usage of the last chunk, and its Go SDK adds up all.
func (p *placer) withholdUsage(frames []incoming) {
	doc, later := jsonscan.Of(frames[0].Data), slices.ContainsFunc(frames[1:], func(f incoming) bool { return f.event.HasUsage })
	if usage := doc.Member("usage"); frames[0].event.HasUsage && !later && usage.IsObject() && len(p.judge.choices) == 1 {
		p.usage = []byte(usage.Raw)
		p.edits.Replace(doc, usage, "null")
	}
}

// withheldUsage returns a frame for the usage that has waited for a reason in vain.
func (p *placer) withheldUsage() frame.Frame {
	usage := p.usage
	p.usage = nil
	return p.out.writer.(dialect.Carrier).Carry(p.judge.response.Choices[0], normalize.Ending{}, usage, nil)
}

// carriers returns a frame for each owed ending that has no carrier, the last with the invocation.
func (p *placer) carriers(invocation []byte) (frames []frame.Frame) {
	writer, ok := p.out.writer.(dialect.Carrier)
	var owed []*dialect.Choice
	for _, c := range p.judge.response.Choices {
		if state := p.judge.stateOf(c); ok && state.owed && state.carrier == nil {
			owed = append(owed, c)
		}
	}
	for i, c := range owed {
		var usage, with []byte
		if i == len(owed)-1 {
			usage, with, p.usage = p.usage, invocation, nil
		}
		frames = append(frames, writer.Carry(c, p.judge.stateOf(c).end, usage, with))
	}
	return frames
}
