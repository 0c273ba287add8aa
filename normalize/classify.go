package normalize

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Report is an error as a provider gave it, as an HTTP error or inside a 200.
type Report struct {
	Status  int      // the HTTP status, or the error's own; 0 if it has neither
	Codes   []string // its code, its type and any like words
	Message string
	Preset  string // the provider's preset, if known, since some use a code in a way of their own
	// RetryAfter is the wait that the error's body asks for, or 0.
	RetryAfter time.Duration
}

// maxMessage bounds the text that is searched: an error page can be any size.
const maxMessage = 8 << 10

// Classify recognises a provider's error.
func Classify(r Report) *Failure {
	message := strings.ToLower(r.Message[:min(len(r.Message), maxMessage)])
	codes := make([]string, len(r.Codes))
	for i, code := range r.Codes {
		codes[i] = bareCode(code)
	}
	cause := Unavailable
	for _, s := range signs {
		if (s.preset == "" || s.preset == r.Preset) && s.shows(r.Status, codes, message) {
			cause = s.cause
			break
		}
	}
	failure := cause.Failure()
	if cause == ContextOverflow {
		d := &failure.Details
		d.InputTokens = firstNumber(inputTokens, message)
		d.ContextWindowTokens = firstNumber(windowTokens, message)
		d.RequestedOutputTokens = firstNumber(outputTokens, message)
	}
	return failure
}

// bareCode lowers a code and drops what AWS puts around its exception names,
// as in "namespace#Name" and "Name:uri".
func bareCode(code string) string {
	code, _, _ = strings.Cut(code, ":")
	return strings.ToLower(code[strings.IndexByte(code, '#')+1:])
}

func (s sign) shows(status int, codes []string, message string) bool {
	if s.within != [2]int{} && (status < s.within[0] || status > s.within[1]) {
		return false
	}
	if s.codes == nil && s.phrase == nil {
		return true
	}
	if s.codes != nil && slices.ContainsFunc(codes, s.codes.MatchString) {
		return true
	}
	return s.phrase != nil && s.phrase.MatchString(message)
}

func firstNumber(patterns numberPatterns, message string) int64 {
	for _, pattern := range patterns {
		if found := pattern.FindStringSubmatch(message); found != nil {
			n, err := strconv.ParseInt(strings.ReplaceAll(found[1], ",", ""), 10, 64)
			if err == nil {
				return n
			}
		}
	}
	return 0
}
