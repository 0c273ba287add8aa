package call

import (
	"strings"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/schema"
)

// keepPromise copies what a check of the answer needs, which outlives the request's bytes.
func (a *attempt) keepPromise(options *relay.Options, asked request.Promise, prefix []byte) error {
	if len(asked.Schema) > schema.MaxBytes {
		asked.Schema = "" // it would not be checked
	}
	if len(prefix) > dialect.MaxText {
		prefix = nil
	}
	a.promiseClaim = a.spec.Room.NewClaim()
	if err := a.spec.Room.reserve(&a.promiseClaim, len(asked.Schema)+len(prefix), a.reply); err != nil {
		return err
	}
	asked.Schema, asked.Prefix = strings.Clone(asked.Schema), string(prefix)
	a.promise, options.Promise = asked, asked
	return nil
}

// check runs the checks that need a schema, and may wait for memory. It comes
// between the reading of a response and its judgement.
func (a *attempt) check() {
	if a.promise.Schema == "" {
		return
	}
	claim := a.spec.Room.NewClaim()
	defer claim.Release()
	a.reading.CheckAnswers(func(answer []byte) bool {
		if a.noRoom == nil {
			a.noRoom = a.spec.Room.Reserve(&claim, schema.Footprint(answer))
		}
		return a.noRoom == nil && schema.Satisfied(answer, a.promise.Schema, a.promise.OpenAPI)
	})
}
