package dialect

// provisional is the value of a [Fix] that a later frame may prove wrong. It can be
// changed until its own frame leaves.
type provisional struct {
	fix   int // its place in Event.Fixes
	value []byte
	left  bool
}

// revise changes the value, and reports whether that came in time. p may be nil.
func (p *provisional) revise(value string) bool {
	inTime := p != nil && !p.left
	if inTime {
		p.value = []byte(value)
	}
	return inTime
}

// leaveOpen makes the event's last fix provisional.
func (e *Event) leaveOpen() *provisional {
	last := len(e.Fixes) - 1
	p := &provisional{fix: last, value: e.Fixes[last].Value}
	e.provisional = append(e.provisional, p)
	return p
}

// Provisional reports whether the frame should wait for the next output, which may change its fixes.
func (e *Event) Provisional() bool { return len(e.provisional) > 0 }

// SealFixes gives the fixes their final values, as the frame leaves.
func (e *Event) SealFixes() {
	for _, p := range e.provisional {
		e.Fixes[p.fix].Value, p.left = p.value, true
	}
}
