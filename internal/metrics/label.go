package metrics

import (
	"strings"
	"unicode"
)

// Callers choose model names and providers choose native reasons, so both are
// bounded, per provider.
const (
	maxModels        = 200
	maxNativeReasons = 50
	maxLabelBytes    = 200 // room for a Bedrock ARN

	overflow = "_other"
)

// labelSet gives a label to each of the first values added, and "_other" to the rest.
type labelSet struct {
	labels map[string]string // maps a label to itself, so that a look-up returns the set's copy
	room   int
}

func newLabelSet(room int) labelSet {
	return labelSet{labels: map[string]string{"": "", overflow: overflow}, room: room}
}

// label returns the label for value, which never shares value's memory. A value
// that is not in the set joins it if mayAdd is true and there is room.
func (s *labelSet) label(value string, mayAdd bool) string {
	if label, ok := s.labels[value]; ok {
		return label
	}
	value = safeLabel(value)
	if label, ok := s.labels[value]; ok {
		return label
	}
	if !mayAdd || s.room == 0 {
		return overflow
	}
	label := strings.Clone(value)
	s.labels[label] = label
	s.room--
	return label
}

// safeLabel shortens value and replaces control characters and invalid UTF-8,
// one byte of which would fail every later scrape.
func safeLabel(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, value[:min(len(value), maxLabelBytes)])
}
