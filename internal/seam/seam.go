// Package seam checks that a continuation goes on from the text that the caller has,
// and finds where its new text begins. It does no I/O.
package seam

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// minOverlap is the fewest bytes that are not alike by chance.
const minOverlap = 16

const spaces = " \t\r\n"

// Join says whether a continuation's text goes on from the text that was sent.
type Join uint8

// The joins.
const (
	Open   Join = iota // more text must come to tell
	Found              // it goes on
	Failed             // it does not, and none of it may leave
)

// Seam finds where the new text of a continuation begins. Make one with
// [Prefill], [Ask] or [Fresh].
type Seam struct {
	state Join
	fresh bool
	head  []byte // the continuation so far, while the join is open

	starts   [2][]byte // with prefill, how the message and the text sent begin
	trimmed  []byte    // white space that the caller has and the server was not given
	reasoned bool

	asked     int // the size of the overlap that was asked for; 0 with prefill
	sent      []byte
	at        int  // the first place in sent where head stands
	passed    bool // head stands nowhere in sent, but perhaps at its end
	callFirst bool
	trimming  bool // white space began the text and no overlap, so it is left out
}

// Prefill returns the seam of a request that ends in the assistant's message so far.
// sent is the part of that message that the caller has from this response. The request
// left out the message's last trimmed bytes, which are white space.
func Prefill(message, sent []byte, trimmed int) *Seam {
	start := func(text []byte) []byte {
		text = bytes.TrimLeft(text, spaces)
		return text[:min(len(text), minOverlap)]
	}
	return &Seam{starts: [2][]byte{start(message), start(sent)}, trimmed: message[len(message)-trimmed:]}
}

// Ask returns the seam of a request that asks the model to repeat the [LastWords]
// of sent, and go on. callFirst lets it begin with a call in their place.
func Ask(sent []byte, callFirst bool) *Seam {
	return &Seam{asked: max(len(LastWords(sent)), 1), sent: sent, callFirst: callFirst}
}

// Fresh returns the seam of an answer of which no text has been sent, so that all text is new.
func Fresh() *Seam { return &Seam{state: Found, fresh: true} }

// IsFresh reports whether the seam came from [Fresh].
func (s *Seam) IsFresh() bool { return s.fresh }

// IsFound reports whether the text goes on, so that all further text is new.
func (s *Seam) IsFound() bool { return s.state == Found }

// Reasoned says that the continuation has given reasoning.
func (s *Seam) Reasoned() { s.reasoned = true }

// Write takes the continuation's next text, and returns what of it is new.
func (s *Seam) Write(text []byte) ([]byte, Join) {
	switch s.state {
	case Found:
		return text, Found
	case Failed:
		return nil, Failed
	default:
	}
	if s.trimming && len(s.head) == 0 {
		text = bytes.TrimLeft(text, spaces)
	}
	s.head = append(s.head, text...)
	if s.asked == 0 {
		return s.afterPrefill(false)
	}
	s.passed = s.passed || !s.mayOverlapMore(len(text))
	if !s.passed || s.mayLeadToCall() {
		return nil, Open
	}
	return s.skipOverlap(false)
}

// End says that the continuation's text is over, because a call begins or the
// response ends. It returns any new text that has not been returned yet.
func (s *Seam) End(atCall bool) ([]byte, Join) {
	switch {
	case s.state != Open:
		return nil, s.state
	case s.asked == 0 && s.reasoned && !atCall && len(bytes.TrimSpace(s.head)) == 0:
		return s.decide(nil, Failed) // the server has taken the rest of the answer for reasoning
	case s.asked == 0:
		return s.afterPrefill(true)
	case atCall && s.mayLeadToCall():
		return s.decide(nil, Found)
	}
	return s.skipOverlap(true)
}

// Truncate is [Seam.End] for a continuation that a cap or a filter has ended. That ending
// is the response's, and claims no whole answer. So text that has not joined yet is dropped,
// and is no failure.
func (s *Seam) Truncate() ([]byte, Join) {
	if s.state != Open {
		return nil, s.state
	}
	fresh, _ := s.End(false)
	return s.decide(fresh, Found)
}

// mayLeadToCall reports whether head is no more than the white space that models put before a call.
func (s *Seam) mayLeadToCall() bool {
	return s.callFirst && len(s.head) < minOverlap && len(bytes.TrimSpace(s.head)) == 0
}

func (s *Seam) decide(fresh []byte, state Join) ([]byte, Join) {
	*s = Seam{state: state}
	return fresh, state
}

// afterPrefill decides about the text that follows a prefill. Text that begins as the answer
// began may be an echo, a fresh start or a true repeat, and so does not join.
func (s *Seam) afterPrefill(ended bool) ([]byte, Join) {
	const mostSpace = 1 << 10
	words := bytes.TrimLeft(s.head, spaces)
	open := len(words) == 0 && len(s.head) < mostSpace
	for _, start := range s.starts {
		if len(start) > 0 && bytes.HasPrefix(words, start) {
			return s.decide(nil, Failed)
		}
		open = open || len(words) > 0 && bytes.HasPrefix(start, words)
	}
	if open && !ended {
		return nil, Open
	}
	same := 0
	for same < min(len(s.head), len(s.trimmed)) && s.head[same] == s.trimmed[same] {
		same++
	}
	return s.decide(s.head[same:], Found)
}

// mayOverlapMore reports whether head could be the start of a longer end of the text
// sent. added is how much of head is new.
func (s *Seam) mayOverlapMore(added int) bool {
	if len(s.head) >= len(s.sent) {
		return false
	}
	inner := s.sent[s.at : len(s.sent)-1]
	if known := len(s.head) - added; bytes.HasPrefix(inner[known:], s.head[known:]) {
		return true
	}
	found := bytes.Index(inner, s.head)
	s.at += max(found, 0)
	return found >= 0
}

// skipOverlap drops the one end of the text sent with which head begins. Failing that, it
// tries again past any white space, with which a model's answer often follows its reasoning.
func (s *Seam) skipOverlap(ended bool) ([]byte, Join) {
	fits, rest := overlaps(s.sent, s.head, s.asked), bytes.TrimLeft(s.head, spaces)
	if len(fits) == 1 {
		return s.decide(s.head[fits[0]:], Found)
	}
	if len(fits) > 1 || len(rest) == len(s.head) {
		return s.decide(nil, Failed)
	}
	*s = Seam{asked: s.asked, sent: s.sent, callFirst: s.callFirst, trimming: true}
	fresh, join := s.Write(rest)
	if join == Open && ended {
		return s.End(false)
	}
	return fresh, join
}

// MessageSoFar returns the assistant's message that a continuation goes on from: the
// caller's own start of it, and then the text sent. Some servers repeat that start in their
// answer, and it then stands once. Fewer than 16 bytes may be alike by chance, and show no repeat.
func MessageSoFar(prefix, sent []byte) []byte {
	both := min(len(prefix), len(sent))
	switch {
	case both < minOverlap || !bytes.Equal(prefix[:both], sent[:both]):
		return slices.Concat(prefix, sent)
	case len(sent) < len(prefix):
		return prefix
	}
	return sent
}

// overlaps returns the sizes, from least up, of the ends of before with which after
// begins. It uses Knuth, Morris and Pratt's table, so repetitive text takes linear time.
func overlaps(before, after []byte, least int) (sizes []int) {
	size := min(len(before), len(after))
	before, after = before[len(before)-size:], after[:size]
	// shorter[n] is the longest proper start of after[:n] that is also its end.
	shorter := make([]int, size+1)
	extend := func(matched int, b byte) int {
		for matched > 0 && after[matched] != b {
			matched = shorter[matched]
		}
		if after[matched] == b {
			matched++
		}
		return matched
	}
	for n := 2; n <= size; n++ {
		shorter[n] = extend(shorter[n-1], after[n-1])
	}
	matched := 0
	for _, b := range before {
		matched = extend(matched, b)
	}
	for ; matched >= max(least, 1); matched = shorter[matched] {
		sizes = append(sizes, matched)
	}
	return sizes
}

// LastWords returns an end of sent for a model to repeat. It begins at a word where it
// can, and is long enough to stand only once in repetitive text, if that is possible.
func LastWords(sent []byte) []byte {
	const shortest, longest = 40, 1280
	var words []byte
	for size := shortest; size <= longest; size *= 2 {
		if size >= len(sent) {
			return bytes.TrimLeft(sent, spaces)
		}
		start := len(sent) - size
		for start > 0 && (!utf8.RuneStart(sent[start]) || isSecondHalf(sent[start:])) {
			start--
		}
		near := sent[max(start-shortest, 0):start]
		if space := bytes.LastIndexAny(near, " \n"); space >= 0 {
			start -= len(near) - space - 1
		}
		words = bytes.TrimLeft(sent[start:], spaces)
		if len(words) >= minOverlap && len(overlaps(sent, words, minOverlap)) == 1 {
			break
		}
	}
	return words
}

// isSecondHalf reports whether text begins with the second half of a surrogate pair, in three bytes.
func isSecondHalf(text []byte) bool { return len(text) > 1 && text[0] == 0xED && text[1] >= 0xB0 }
