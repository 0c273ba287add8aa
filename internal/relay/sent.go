package relay

import "github.com/finishline/finishline/internal/dialect"

// sent is what has been added to an [Output], as far as a later attempt must know.
type sent struct {
	content dialect.Content
	reason  bool // some choice has been given its reason
	opened  bool // the response has begun
	text    dialect.Text

	keepsText      bool
	looseReasoning bool // see [dialect.API]
}

func (s *sent) add(e *dialect.Event) {
	s.content |= e.Content
	s.opened = s.opened || e.Opens()
	if s.keepsText {
		for _, piece := range e.Texts {
			s.text.Add(piece.Value)
		}
	}
}

func (s *sent) commits() bool {
	content := s.content
	if s.looseReasoning {
		content &^= dialect.Reasoning
	}
	return content != 0 || s.reason
}

// continuable reports whether the answer so far is text that a request can repeat. A
// signature is bound to the request that produced it, so the caller's next would fail.
func (s *sent) continuable() bool {
	const obstacles = dialect.CallPart | dialect.OtherOutput | dialect.Signature
	return s.keepsText && !s.text.Overflow && !s.reason && s.content&dialect.Words != 0 && s.content&obstacles == 0
}
