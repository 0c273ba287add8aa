package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/schema"
	"github.com/finishline/finishline/normalize"
)

// delivery checks a choice's text against the JSON that was asked for. Some
// servers repeat the request's start of the answer, and others leave it out.
func delivery(c *dialect.Choice, asked dialect.Promise) normalize.Delivery {
	text, refused := c.Answer()
	switch {
	case text.Overflow:
		return normalize.JSONOversized
	case refused || len(text.Bytes) == 0 && asked.Prefix == "":
		return normalize.JSONMissing
	case satisfies(text.Bytes, asked), asked.Prefix != "" && satisfies(append([]byte(asked.Prefix), text.Bytes...), asked):
		return normalize.Delivered
	}
	return normalize.JSONInvalid
}

func satisfies(text []byte, asked dialect.Promise) bool {
	var syntax jsonscan.Validator
	syntax.Write(text)
	return syntax.Whole() && (asked.Schema == "" || schema.Satisfied(text, asked.Schema, asked.OpenAPI))
}
