package main

import (
	"bytes"
	"math/rand/v2"
)

// A framing is a way to write server-sent events that the standard allows, and few providers use.
// The zero framing changes nothing.
type framing struct {
	crlf     bool
	noSpace  bool   // after "data:"
	twoLines bool   // of data
	comment  string // before each event
}

// pickFraming gives half of the streams an odd framing.
func pickFraming(r *rand.Rand) framing {
	if r.IntN(2) == 0 {
		return framing{}
	}
	return framing{crlf: r.IntN(2) == 0, noSpace: r.IntN(4) == 0, twoLines: r.IntN(2) == 0, comment: pick(r, "", "", ": wait\n", ": wait\n\n")}
}

// rewrite returns an event in this framing.
func (f framing) rewrite(event []byte) []byte {
	if f == (framing{}) {
		return event
	}
	event = append([]byte(f.comment), bytes.ReplaceAll(event, []byte("\r\n"), []byte("\n"))...)
	if f.twoLines { // no sample has a comma in a string before its first between members
		event = bytes.Replace(event, []byte(`,"`), []byte(",\ndata: \""), 1)
	}
	if f.noSpace {
		event = bytes.ReplaceAll(event, []byte("data: "), []byte("data:"))
	}
	if f.crlf {
		event = bytes.ReplaceAll(event, []byte("\n"), []byte("\r\n"))
	}
	return event
}
