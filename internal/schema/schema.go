// Package schema checks the JSON that a request asked for against the schema
// in that request.
//
// Rejecting a right answer would fail its call, so an answer passes when in doubt.
// Schemas come from callers: what one may cost is bounded before it is compiled
// (document.go), once it is compiled (graph.go) and while it runs (meter.go).
package schema

import (
	"bytes"
	"context"
	"strings"

	"github.com/maypok86/otter/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// cacheBytes bounds the estimated memory of the cached schemas.
const cacheBytes = 32 << 20

// source is a schema as a request wrote it.
type source struct {
	text    string
	openAPI bool
}

// cache holds nil for a schema that cannot be used.
var cache = otter.Must(&otter.Options[source, *checker]{
	MaximumWeight: cacheBytes,
	Weigher:       weigh,
	Executor:      func(upkeep func()) { upkeep() }, // no goroutine outlives a call
})

func weigh(from source, c *checker) uint32 {
	const entryBytes = 256
	weight := entryBytes + len(from.text)
	if c != nil {
		weight += c.bytes
	}
	return uint32(weight)
}

// Satisfied reports whether text meets schema, which is JSON Schema or, with
// openAPI, the dialect of Gemini's responseSchema. Formats are not asserted.
//
// It also returns true whenever it cannot tell: the schema is empty, does not
// compile, refers to a file or a URL or is over a limit of this package, or the
// check would take more work than the size of text allows.
//
// text must be well-formed JSON of bounded size and depth. Neither argument is
// kept. Satisfied is safe for concurrent use, and never panics.
func Satisfied(text []byte, schema string, openAPI bool) bool {
	if schema == "" || len(schema) > maxSchemaBytes {
		return true
	}
	c := lookUp(source{schema, openAPI})
	if c == nil {
		return true
	}
	answer, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil || !numbersFit(answer) {
		return true
	}
	return !c.rejects(answer, baseSteps+stepsPerByte*int64(len(text)))
}

func lookUp(from source) *checker {
	if c, ok := cache.GetIfPresent(from); ok {
		return c
	}
	from.text = strings.Clone(from.text)
	// Get lets concurrent calls share one compilation. Its only error is the loader's.
	c, _ := cache.Get(context.Background(), from, otter.LoaderFunc[source, *checker](load))
	return c
}

// load never fails, so that a schema that cannot be used is remembered too.
func load(_ context.Context, from source) (*checker, error) {
	c, _ := compile(from)
	return c, nil
}
