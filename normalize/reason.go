// Package normalize holds the rules about how an LLM response ends: what a
// provider's word means, which repair it needs, and what the application should
// conclude. It does no I/O and knows no wire format.
//
// Most programs need only [Parse], [Upgrade] and [Reason.Truncated]. [Resolve]
// and [Judge] apply all of the proxy's rules to the facts of one response.
package normalize

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Class is the meaning of a finish reason.
type Class uint8

// The five classes, and None for a response that gave no reason.
const (
	None Class = iota
	Stop
	Length
	ToolCalls
	ContentFilter
	Other
)

var classNames = [...]string{"none", "stop", "length", "tool_calls", "content_filter", "other"}

// String returns the class's name. For the first four it is also OpenAI's word.
func (c Class) String() string {
	return classNames[min(c, Other)]
}

// ClassNamed returns the one of the five classes that has this name.
func ClassNamed(name string) (Class, bool) {
	for c := Stop; c <= Other; c++ {
		if name == classNames[c] {
			return c, true
		}
	}
	return None, false
}

// Reason is a classified finish reason. One of class [Other] keeps the
// provider's word. The zero value is no reason. Reasons compare with ==.
type Reason struct {
	class Class
	word  string
}

// Classed returns the reason for a word whose class the caller already knows.
func Classed(class Class, word string) Reason {
	if class < Other {
		return Reason{class: class}
	}
	return Reason{Other, word}
}

// Class returns the reason's class.
func (r Reason) Class() Class { return r.class }

// String returns the class's name, the provider's word for [Other], or "" for
// no reason.
func (r Reason) String() string {
	if r.class == None || r.class == Other {
		return r.word
	}
	return r.class.String()
}

// MarshalJSON writes [Reason.String], or null for no reason.
func (r Reason) MarshalJSON() ([]byte, error) {
	if r.class == None {
		return []byte("null"), nil
	}
	return json.Marshal(r.String())
}

// UnmarshalJSON reads a string or null with [Parse].
func (r *Reason) UnmarshalJSON(data []byte) error {
	var word string
	if err := json.Unmarshal(data, &word); err != nil {
		return fmt.Errorf("finish reason: %w", err)
	}
	*r = Parse(word)
	return nil
}

var spellings = func() map[string]Class {
	table := map[string]Class{"": None}
	for class, words := range map[Class]string{
		None:      "null finish_reason_unspecified",
		Stop:      "stop end_turn stop_sequence eos eos_token complete completed",
		Length:    "length max_tokens max_output_tokens model_length model_context_window_exceeded continuation",
		ToolCalls: "tool_calls tool_call tool_use function_call requires_action",
		ContentFilter: "content_filter content_filtered guardrail_intervened refusal sensitive safety blocklist " +
			"prohibited_content spii recitation image_safety image_prohibited_content image_recitation " +
			"model_armor escalation",
	} {
		for word := range strings.FieldsSeq(words) {
			table[word] = class
		}
	}
	return table
}()

// Parse classifies a provider's word, without regard to case. A word that is
// not in the spelling table has class [Other].
func Parse(word string) Reason {
	return Vocabulary(nil).Parse(word)
}

// Vocabulary adds spellings to the built-in table, or overrides them. Its keys
// are lower case. A nil Vocabulary adds none.
type Vocabulary map[string]Class

// Parse is like the function [Parse], but looks in v first.
func (v Vocabulary) Parse(word string) Reason {
	lower := strings.ToLower(word)
	class, known := v[lower]
	if !known {
		class, known = spellings[lower]
	}
	switch {
	case known:
		return Classed(class, word)
	case strings.HasPrefix(lower, "content_filter:"): // Gemini appends the category
		return Reason{class: ContentFilter}
	}
	return Reason{Other, word}
}

// Upgrade turns stop into tool_calls when the output holds a call for the
// client to run. No other class changes: a call that ended in length, a filter
// or an unknown word may be incomplete, and must not be run as if it were whole.
func Upgrade(r Reason, hasCall bool) Reason {
	if r.class == Stop && hasCall {
		return Reason{class: ToolCalls}
	}
	return r
}

// Truncated reports whether the provider withheld the rest of the output, and
// if so what to do about it. A truncated turn may rightly be empty.
func (r Reason) Truncated() (remedy string, truncated bool) {
	switch r.class {
	case Length:
		return "raise the output token limit", true
	case ContentFilter:
		return "change the prompt or the provider's content filter settings", true
	default:
		return "", false
	}
}

// Outranks reports whether r replaces an earlier reason given for the same
// choice. The first of length, content_filter or other wins, then tool_calls,
// then stop: a provider's closing stop must not hide what it said before.
func (r Reason) Outranks(earlier Reason) bool {
	rank := [...]int{None: 0, Stop: 1, ToolCalls: 2, Length: 3, ContentFilter: 3, Other: 3}
	return rank[r.class] > rank[earlier.class]
}
