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

func (s *sent) commits() bool { return s.wouldCommit(s.content) || s.reason }

// wouldCommit reports whether a fresh answer could not follow this content.
func (s *sent) wouldCommit(content dialect.Content) bool {
	if s.looseReasoning {
		content &^= dialect.Reasoning
	}
	return content != 0
}
