package dialect

import (
	"fmt"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// InlineKey is the member that carries the invocation in a body or event.
const InlineKey = "finishline"

// raw is JSON, or a part of it, that [spell] writes as it is.
type raw string

// spell formats JSON. A string argument is written as a JSON string, so text
// from callers and providers cannot be anything else.
func spell(format string, args ...any) raw {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = raw(jsonscan.AppendQuoted(nil, text))
		}
	}
	return raw(fmt.Sprintf(format, args...))
}

// inline returns the member that carries an invocation, with its comma.
func inline(invocation []byte) raw {
	if invocation == nil {
		return ""
	}
	return raw(`,"` + InlineKey + `":` + string(invocation))
}

// list joins the parts of an array.
func list(parts []raw) raw {
	var joined strings.Builder
	for i, part := range parts {
		if i > 0 {
			joined.WriteByte(',')
		}
		joined.WriteString(string(part))
	}
	return raw(joined.String())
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
	return named(name, spell(`{"type":%s%s}`, name, members))
}

// byStatus picks an API's word for an HTTP status: the status's own, or else
// that of 400 or 500.
func byStatus(status int, words map[int]string) string {
	if word, ok := words[status]; ok {
		return word
	}
	return words[status/100*100]
}

// flatError spells an error for the APIs whose errors are just a message.
func flatError(p Problem) []byte {
	return []byte(spell(`{"message":%s,"code":%s%s}`, p.Message, p.Code, inline(p.Invocation)))
}
