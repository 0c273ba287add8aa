package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/schema"
	"github.com/finishline/finishline/normalize"
)

// delivery checks a choice's text against the JSON that was asked for. Some
// servers repeat the request's start of the answer, and others leave it out.
func (o *Options) delivery(c *dialect.Choice) normalize.Delivery {
	text, refused := c.Answer()
	asked := &o.Promise
	switch {
	case text.Overflow:
		return normalize.JSONOversized
	case refused || len(text.Bytes) == 0 && asked.Prefix == "":
		return normalize.JSONMissing
	}
	answer := text.Whole()
	if o.satisfiedBy(answer) || asked.Prefix != "" && o.satisfiedBy(append([]byte(asked.Prefix), answer...)) {
		return normalize.Delivered
	}
	return normalize.JSONInvalid
}

func (o *Options) satisfiedBy(text []byte) bool {
	var syntax jsonscan.Validator
	syntax.Write(text)
	if !syntax.Whole() || o.Promise.Schema == "" {
		return syntax.Whole()
	}
	if o.Reserve != nil {
		if !o.Reserve(schema.Footprint(text)) {
			return false
		}
		defer o.Reserve(0)
	}
	return schema.Satisfied(text, o.Promise.Schema, o.Promise.OpenAPI)
}
