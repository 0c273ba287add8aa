package schema

import (
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	schemaURL   = "https://finishline.invalid/schema"
	negationURL = "https://finishline.invalid/negation"
)

// checker is a compiled schema. It runs one check at a time: the library passes no
// state to hooks, so they have the meter built in.
type checker struct {
	// negation is the schema inside a "not". There the library stops at the first
	// fault and builds no error report, which could be far larger than the answer.
	negation *jsonschema.Schema
	bytes    int // estimated memory
	meter    meter
}

// checkers are the copies of one compiled schema.
type checkers struct {
	from  source
	first *checker
	inUse sync.Mutex // of the first
	more  sync.Pool  // those made while the first was in use
}

// rejects is [checker.rejects] on a copy that is not in use.
func (all *checkers) rejects(answer any, steps int64) bool {
	if all.inUse.TryLock() {
		defer all.inUse.Unlock()
		return all.first.rejects(answer, steps)
	}
	c, _ := all.more.Get().(*checker)
	if c == nil {
		c, _ = compile(all.from) // it has compiled before
	}
	defer all.more.Put(c)
	return c.rejects(answer, steps)
}

func compile(from source) (c *checker, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c, err = nil, fmt.Errorf("compiler panicked: %v", cause)
		}
	}()
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(from.text))
	if err != nil {
		return nil, fmt.Errorf("decode schema: %w", err)
	}
	var size schemaSize
	if !size.add(doc, 0, 0) || !numbersFit(doc) {
		return nil, errTooLarge
	}
	if from.openAPI {
		doc = fromOpenAPI(doc)
	}

	c = &checker{}
	regexps := patterns{meter: &c.meter, bySource: map[string]*pattern{}}
	c.negation, err = compileNegation(doc, regexps.compile)
	if err != nil {
		return nil, fmt.Errorf("compile schema: %w", err)
	}
	nodes, err := findSubschemas(c.negation.Not)
	if err != nil {
		return nil, err
	}
	c.meter.attach(nodes)
	c.bytes = 2*len(from.text) + 2*size.addressBytes + 64*size.values + 1280*len(nodes) + 128*regexps.size
	return c, nil
}

func compileNegation(doc any, engine jsonschema.RegexpEngine) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme; the default reads files
	compiler.UseRegexpEngine(engine)
	if err := compiler.AddResource(schemaURL, doc); err != nil {
		return nil, err
	}
	if err := compiler.AddResource(negationURL, map[string]any{"not": map[string]any{"$ref": schemaURL}}); err != nil {
		return nil, err
	}
	return compiler.Compile(negationURL)
}

// rejects reports whether a check of at most steps proves that answer breaks the schema.
func (c *checker) rejects(answer any, steps int64) (rejected bool) {
	defer func() { _ = recover() }() // from giveUp or the library: either way nothing was proved
	c.meter.left = steps
	return c.negation.Validate(answer) == nil
}

// giveUp ends the running check with no verdict. It has to panic: to the
// library an error is one failed branch, and it would go on to the next.
func giveUp() {
	panic("schema: no verdict")
}
