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
	"runtime"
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

// running has a place for each processor. More checks at once would be no faster, and
// each would hold its decoded answer for longer.
var running = make(chan struct{}, runtime.GOMAXPROCS(0))

// cache holds nil for a schema that cannot be used.
var cache = otter.Must(&otter.Options[source, *checkers]{
	MaximumWeight: cacheBytes,
	Weigher:       weigh,
	Executor:      func(upkeep func()) { upkeep() }, // no goroutine outlives a call
})

func weigh(from source, c *checkers) uint32 {
	const entryBytes = 256
	weight := entryBytes + len(from.text)
	if c != nil {
		weight += c.first.bytes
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
	if schema == "" || len(schema) > MaxBytes {
		return true
	}
	running <- struct{}{}
	defer func() { <-running }()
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

// Footprint returns about how much memory the check of text takes. Decoded, a small object
// is some 350 bytes, and any other value some 50.
func Footprint(text []byte) int {
	objects, others := bytes.Count(text, []byte("{")), bytes.Count(text, []byte(","))+bytes.Count(text, []byte("["))
	return 4*len(text) + 400*objects + 100*others
}

func lookUp(from source) *checkers {
	if c, ok := cache.GetIfPresent(from); ok {
		return c
	}
	from.text = strings.Clone(from.text)
	// Get lets concurrent calls share one compilation. Its only error is the loader's.
	c, _ := cache.Get(context.Background(), from, otter.LoaderFunc[source, *checkers](load))
	return c
}

// load never fails, so that a schema that cannot be used is remembered too.
func load(_ context.Context, from source) (all *checkers, _ error) {
	if c, err := compile(from); err == nil {
		all = &checkers{from: from, first: c}
	}
	return all, nil
}
