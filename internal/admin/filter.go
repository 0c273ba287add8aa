package admin

import (
	"slices"
	"strings"
)

// filter is the words, in lower case, that a call must all have to be shown.
type filter []string

func newFilter(query string) filter { return strings.Fields(strings.ToLower(query)) }

// apply drops the calls that lack a word.
func (f filter) apply(calls []callState) []callState {
	if len(f) == 0 {
		return calls
	}
	return slices.DeleteFunc(calls, func(c callState) bool {
		has := strings.ToLower(strings.Join(c.words(), " "))
		return slices.ContainsFunc(f, func(word string) bool { return !strings.Contains(has, word) })
	})
}

// words returns the names and ids in a call's row.
func (c *callState) words() []string {
	words := append(c.attempt.words(), c.id, c.standing.SessionID, string(c.outcome.Status), c.notRecovered)
	for _, failed := range c.failed {
		words = append(append(words, failed.words()...), failed.action)
	}
	if c.recovered {
		words = append(words, "recovered")
	}
	if c.lifted {
		words = append(words, "lifted")
	}
	return words
}

func (a *attempt) words() []string {
	words := []string{a.provider, a.model, a.requestID}
	if f := a.outcome.Error; f != nil {
		words = append(words, f.Code, f.Details.FailureClass, f.Details.Reason)
	}
	return words
}
