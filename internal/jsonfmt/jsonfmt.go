// Package jsonfmt writes the JSON that the proxy makes itself.
package jsonfmt

import (
	"fmt"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Raw is JSON, or a part of it, that [Sprintf] writes as it is.
type Raw string

// Sprintf formats JSON. A string argument is written as a JSON string, so text
// from callers and providers cannot be anything else.
func Sprintf(format string, args ...any) Raw {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = Raw(jsonscan.AppendQuoted(nil, text))
		}
	}
	return Raw(fmt.Sprintf(format, args...))
}

// Array returns the array of these items.
func Array(items []Raw) Raw {
	joined := []byte{'['}
	for i, item := range items {
		if i > 0 {
			joined = append(joined, ',')
		}
		joined = append(joined, item...)
	}
	return Raw(append(joined, ']'))
}
