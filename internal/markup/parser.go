package markup

import "bytes"

// maxDepth bounds the parser's stack. It allows arguments that nest over 100 deep.
const maxDepth = 1024

// parser matches anyMarkup against a text that arrives in pieces. It keeps its own stack, so
// that it can stop where the text ends and go on from there.
type parser struct {
	text     []byte
	pos      int
	stack    []frame
	captures []captured // in the order in which they ended
	wholeEnd int        // where the last whole markup ends, or 0
	// parsed is the furthest that any attempt has got, less its last literal and white space.
	// That literal may be the start of other markup.
	parsed int
}

// frame is a pattern that is being matched.
type frame struct {
	pattern  *pattern
	start    int // the position at which it began
	captures int // how many captures there were then
	count    int // the parts begun; in raw text, the nested tags that are open
}

type captured struct {
	role       role
	start, end int32
}

// result is where a step has left the pattern at the top of the stack.
type result uint8

const (
	begun result = iota // it has not been looked at yet
	matched
	failed
	needsText
)

func newParser(opener string) *parser {
	p := &parser{
		text:  append(make([]byte, 0, 2*pieceSize), opener...),
		stack: make([]frame, 0, 16),
	}
	p.push(anyMarkup)
	return p
}

// write adds text, and reports whether all the text so far may still be markup.
func (p *parser) write(text []byte) bool {
	p.text = append(p.text, text...)
	last := begun
	for len(p.stack) > 0 && len(p.stack) <= maxDepth {
		last = p.step(&p.stack[len(p.stack)-1], last)
		if last == needsText {
			return true
		}
		if last != begun {
			p.pop(last)
		}
	}
	// anyMarkup waits for more markup after each, so even a match ends only at other text.
	return false
}

// step advances f. If f has begun a part, last is that part's result.
func (p *parser) step(f *frame, last result) result {
	parts := f.pattern.parts
	switch f.pattern.kind {
	case kindSequence:
		if last == failed {
			return failed
		}
		if f.count == len(parts) {
			return matched
		}
	case kindChoice:
		if last == matched {
			return matched
		}
		if f.count == len(parts) {
			return failed
		}
	case kindRepeat:
		if last == failed {
			return matched
		}
		f.count = 0
	case kindLiteral:
		return p.readLiteral(f)
	case kindSpan:
		return p.readSpan(f)
	case kindRawText:
		return p.readRawText(f)
	}
	f.count++
	p.push(parts[f.count-1])
	return begun
}

func (p *parser) push(next *pattern) {
	p.stack = append(p.stack, frame{pattern: next, start: p.pos, captures: len(p.captures)})
}

func (p *parser) pop(outcome result) {
	f := p.stack[len(p.stack)-1]
	p.stack = p.stack[:len(p.stack)-1]
	switch {
	case outcome == failed:
		p.pos, p.captures = f.start, p.captures[:f.captures]
	case f.pattern.role == roleWhole:
		p.wholeEnd = p.pos
	case f.pattern.role != roleNone:
		p.captures = append(p.captures, captured{f.pattern.role, int32(f.start), int32(p.pos)})
	}
}

func (p *parser) readLiteral(f *frame) result {
	size, outcome := matchPrefix(p.text[p.pos:], f.pattern.spellings)
	if outcome == matched {
		p.parsed = max(p.parsed, p.pos)
		p.pos += size
	}
	return outcome
}

func (p *parser) readSpan(f *frame) result {
	limit := f.start + f.pattern.most
	for p.pos < min(limit, len(p.text)) && f.pattern.set[p.text[p.pos]] {
		p.pos++
	}
	if f.pattern != space && p.pos > f.start {
		p.parsed = max(p.parsed, p.pos)
	}
	switch {
	case p.pos == len(p.text) && p.pos < limit:
		return needsText
	case p.pos-f.start < f.pattern.least:
		return failed
	}
	return matched
}

// readRawText reads up to the closing tag that no nested tag takes.
func (p *parser) readRawText(f *frame) result {
	for {
		skip := bytes.IndexByte(p.text[p.pos:], f.pattern.spellings[0][0])
		if skip < 0 {
			skip = len(p.text) - p.pos
		}
		p.pos += skip
		p.parsed = max(p.parsed, p.pos)
		_, closing := matchPrefix(p.text[p.pos:], f.pattern.spellings)
		_, nested := matchPrefix(p.text[p.pos:], f.pattern.nested)
		switch {
		case closing == needsText || nested == needsText:
			return needsText
		case closing == matched && f.count == 0:
			return matched
		case closing == matched:
			f.count--
		case nested == matched:
			f.count++
		}
		p.pos++
	}
}

// matchPrefix says whether text begins with one of the spellings, and how long that one is.
func matchPrefix(text []byte, spellings []string) (int, result) {
	outcome := failed
	for _, spelling := range spellings {
		size := min(len(text), len(spelling))
		if string(text[:size]) != spelling[:size] {
			continue
		}
		if size == len(spelling) {
			return size, matched
		}
		outcome = needsText
	}
	return 0, outcome
}
