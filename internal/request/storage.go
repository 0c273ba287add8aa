package request

import "github.com/finishline/finishline/internal/jsonscan"

// Storage is what a request says about the provider's keeping of its answer.
type Storage struct {
	Refused     bool // it asks the provider not to store the response
	Follows     bool // it goes on from a stored response, which shows that the provider stores them
	KeptAsGiven bool // the provider stores or resumes the answer as it gave it, so none can be pieced together
}

// note reads a member of a request in any API.
func (s *Storage) note(key string, v jsonscan.Value) {
	switch key {
	case "store":
		s.Refused = s.Refused || v.Raw == "false"
	case "previous_response_id", "previous_interaction_id":
		s.Follows = s.Follows || v.Filled()
	case "resumption", "thread":
		s.KeptAsGiven = s.KeptAsGiven || v.Filled()
	}
}
