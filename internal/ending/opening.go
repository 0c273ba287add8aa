package ending

import (
	"bytes"
	"unicode"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// Opening follows a text until it is clear that the text says something. It keeps
// none of it. The zero value has seen no text.
type Opening struct {
	state   openingState
	matched uint8 // bytes of the tag that is awaited
}

type openingState uint8

const (
	inSpace openingState = iota // and then, perhaps, in the opening tag
	inThought
	substantial
)

// Write adds the next piece of the text, which must not end inside a character.
func (o *Opening) Write(text []byte) {
	if o.state == inSpace && o.matched == 0 {
		text = bytes.TrimLeftFunc(text, unicode.IsSpace)
	}
	for i := 0; i < len(text) && o.state != substantial; i++ {
		tag := thinkOpen
		if o.state == inThought {
			tag = thinkClose
		}
		switch {
		case text[i] == tag[o.matched]:
			o.matched++
		case o.state == inSpace:
			o.state = substantial
		case text[i] == tag[0]:
			o.matched = 1
		default:
			o.matched = 0
		}
		if int(o.matched) == len(tag) {
			o.state, o.matched = o.state+1, 0
		}
	}
}

// Decided reports whether no further text can change [Opening.Blank].
func (o *Opening) Decided() bool { return o.state == substantial }

// OnlySpace reports whether the text so far is empty or white space.
func (o *Opening) OnlySpace() bool { return o.state == inSpace && o.matched == 0 }

// Blank reports whether the text so far is only white space, or opens with <think>
// and never closes it.
func (o *Opening) Blank() bool { return o.OnlySpace() || o.state == inThought }

// IsBlank reports whether a whole text is [Opening.Blank]. Judge a request's start of the
// answer apart from the response: a thought that it opens may be closed out of sight, by
// a server that parses reasoning or that starts the answer again.
func IsBlank(text []byte) bool {
	var o Opening
	o.Write(text)
	return o.Blank()
}
