package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
)

// InlineKey is the member that carries the invocation in a body or event.
const InlineKey = "finishline"

type raw = jsonfmt.Raw

// inline returns the member that carries an invocation, with its comma.
func inline(invocation []byte) raw {
	if invocation == nil {
		return ""
	}
	return raw(`,"` + InlineKey + `":` + string(invocation))
}

// keepable reports whether a value is small enough to repeat later, and is on one line.
func keepable(v jsonscan.Value) bool {
	const maxKept = 512
	return len(v.Raw) <= maxKept && !strings.ContainsAny(v.Raw, "\r\n")
}

// keep returns a copy of a value that is [keepable], or else nothing.
func keep(v jsonscan.Value) raw {
	if !keepable(v) {
		return ""
	}
	return raw(strings.Clone(v.Raw))
}

func named(name string, data raw) frame.Frame {
	return frame.Frame{Name: []byte(name), Data: []byte(data)}
}

func unnamed(data raw) frame.Frame {
	return frame.Frame{Data: []byte(data)}
}

// typed returns an event whose name is repeated in its type member. members
// starts with a comma.
func typed(name string, members raw) frame.Frame {
	return named(name, jsonfmt.Sprintf(`{"type":%s%s}`, name, members))
}

// byStatus picks an API's word for an HTTP status: the status's own, or else
// that of 400 or 500.
func byStatus(status int, words map[int]string) string {
	if word, ok := words[status]; ok {
		return word
	}
	return words[status/100*100]
}

// flatError writes an error for the APIs whose errors are just a message.
func flatError(p Problem) []byte {
	return []byte(jsonfmt.Sprintf(`{"message":%s,"code":%s%s}`, p.Message, p.Code, inline(p.Invocation)))
}
