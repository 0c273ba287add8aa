package dialect

import "github.com/finishline/finishline/internal/jsonscan"

// noteDelta follows the reading of a delta in which the reader may have found no output or
// reasoning. APIs gain kinds of delta, and each of them shows that the model is at work.
func (e *Event) noteDelta(delta jsonscan.Value) {
	const deltaDepth = 6
	e.Working = e.Working || !e.Progress && hasProduct(delta, deltaDepth)
}

// noteBlockDelta is [Event.noteDelta] for a delta of the block with this index, which may be a call.
func (e *Event) noteBlockDelta(c *Choice, index int, delta jsonscan.Value) {
	e.noteDelta(delta)
	if e.Working && c.findCall(index) != nil {
		e.beginCall(c)
	}
}

// hasProduct reports whether a value holds any text but labels, which keep-alives have too.
func hasProduct(v jsonscan.Value, depth int) (found bool) {
	if v.IsString() || depth == 0 {
		return v.Filled()
	}
	v.Each(func(key string, member jsonscan.Value) {
		switch key {
		case "type", "role", "id", "name", "model", "channel", "format", "status", "obfuscation":
		default:
			found = found || hasProduct(member, depth-1)
		}
	})
	for _, item := range v.Items() {
		found = found || hasProduct(item, depth-1)
	}
	return found
}
