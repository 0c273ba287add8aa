// Package markup recognises tool calls that a model wrote as text, because its server did not
// parse them. The forms are the table in markups.go, and docs/endings.md lists them.
package markup

import "bytes"

const (
	// maxKept is the most text that one stretch of markup may take.
	maxKept = 1 << 20
	// pieceSize is how much text a parser gets at once. It bounds what is copied and read
	// again when the text proves not to be markup.
	pieceSize = 128
)

// Tools says whether a tool was offered, and returns the JSON schema of its parameters or "".
type Tools func(name string) (schema string, offered bool)

// Call is a tool call. Arguments is a valid JSON object.
type Call struct{ Name, Arguments string }

// Scanner looks for markup at the end of a text that arrives in pieces. Its zero value is
// ready. It allocates and keeps text only from where markup begins, and must not be copied then.
type Scanner struct {
	code    codeTracker
	started bool        // the text has more than white space
	opener  *openerNode // the part of an opener in which the text ends, or nil
	parser  *parser     // what has followed a whole opener, or nil
}

// Write adds text, which may be split anywhere. It keeps no reference to it.
func (s *Scanner) Write(text []byte) {
	for len(text) > 0 {
		switch {
		case s.parser != nil:
			text = s.readMarkup(text)
		case s.opener != nil:
			text = s.readOpener(text)
		default:
			text = s.readProse(text)
		}
	}
}

// Waiting returns how many bytes at the end of the text may yet prove to be markup that ends it.
// A byte that it has left out once is never counted again.
func (s *Scanner) Waiting() int {
	switch {
	case s.parser != nil:
		return len(s.parser.text)
	case s.opener != nil:
		return len(s.opener.prefix)
	}
	return 0
}

// Calls returns the calls of the whole markup in which the text ends, and how many bytes they
// take with the white space after them. It returns nil and 0 if there is no such markup, or if a
// call names a tool that was not offered. JSON with no marker counts only if bareJSON is set and
// it is the whole text. More text may be written afterwards.
func (s *Scanner) Calls(tools Tools, bareJSON bool) (calls []Call, size int) {
	p := s.parser
	if p == nil || p.wholeEnd == 0 || len(bytes.TrimLeft(p.text[p.wholeEnd:], whiteSpace)) > 0 {
		return nil, 0
	}
	if p.text[0] == '{' && !bareJSON {
		return nil, 0
	}
	calls = buildCalls(p.text, p.captures, tools)
	if calls == nil {
		return nil, 0
	}
	return calls, len(p.text)
}

// Markup returns the text that [Scanner.Calls] reads.
func (s *Scanner) Markup() string {
	if s.parser == nil {
		return ""
	}
	return string(s.parser.text)
}

// notable has the bytes that can matter in the middle of a line of prose.
var notable = setOf("<[]`\n")

// readProse reads up to and including a byte that may begin an opener, and returns the rest.
func (s *Scanner) readProse(text []byte) []byte {
	for i := 0; i < len(text); i++ {
		if s.started && s.code.inPlainText() {
			i += notable.index(text[i:])
			if i == len(text) {
				break
			}
		}
		b := text[i]
		s.code.step(b)
		// Openers that look like prose, such as "{", count only at the start of the text.
		mayOpen := b == '<' || b == '[' || b == ']' || !s.started
		s.started = s.started || !spaces[b]
		if mayOpen && !s.code.inQuotation() && s.follow(openers, b) {
			return text[i+1:]
		}
	}
	return nil
}

// readOpener reads one more byte of an opener, and returns the rest. If the byte does not fit, the part
// read before it needs a second look only in MiniMax M3's opener: no other has a notable byte past its first.
func (s *Scanner) readOpener(text []byte) []byte {
	read := s.opener.prefix
	if s.follow(s.opener, text[0]) {
		return text[1:]
	}
	if read[0] == ']' {
		s.Write([]byte(read[1:]))
	}
	return text
}

// follow reports whether b carries on an opener from node. A whole opener starts a parser.
func (s *Scanner) follow(node *openerNode, b byte) bool {
	next := node.child(b)
	if next != nil && next.whole {
		s.opener, s.parser = nil, newParser(next.prefix)
	} else {
		s.opener = next
	}
	return next != nil
}

// readMarkup gives the parser a piece of text, and returns the rest.
func (s *Scanner) readMarkup(text []byte) []byte {
	size := min(len(text), pieceSize, maxKept-len(s.parser.text))
	if size == 0 || !s.parser.write(text[:size]) {
		s.release()
	}
	return text[size:]
}

// release gives up on the parser's text. Whole markup in it opens no code fence, but broken
// markup is text like any other. Only the part that did not parse is searched for another opener.
func (s *Scanner) release() {
	p := s.parser
	s.parser = nil
	brokenStart := max(p.wholeEnd, 1)
	brokenEnd := max(p.parsed, brokenStart)
	for _, b := range p.text[brokenStart:brokenEnd] {
		s.code.step(b)
	}
	s.Write(p.text[brokenEnd:])
}
