// Package usage counts tokens in one way for every API.
package usage

// Tokens is what one or more model calls used. The APIs disagree on what each
// count includes; an adapter converts to the meanings below. Stores save it as JSON.
type Tokens struct {
	Input       int64 `json:"input,omitempty"`        // the whole prompt, CachedInput and CacheWrite included
	CachedInput int64 `json:"cached_input,omitempty"` // read from the provider's prompt cache
	CacheWrite  int64 `json:"cache_write,omitempty"`  // written to the provider's prompt cache
	Output      int64 `json:"output,omitempty"`       // everything generated, Reasoning included
	Reasoning   int64 `json:"reasoning,omitempty"`
	Estimated   bool  `json:"estimated,omitempty"` // some of it was guessed from sizes, not reported
}

// Add returns the sum of t and more.
func (t Tokens) Add(more Tokens) Tokens {
	return Tokens{
		Input:       t.Input + more.Input,
		CachedInput: t.CachedInput + more.CachedInput,
		CacheWrite:  t.CacheWrite + more.CacheWrite,
		Output:      t.Output + more.Output,
		Reasoning:   t.Reasoning + more.Reasoning,
		Estimated:   t.Estimated || more.Estimated,
	}
}

// Estimate guesses the tokens in size bytes of text, at four bytes a token.
func Estimate(size int64) int64 {
	return (size + 3) / 4
}

// Less returns what is left of t without a part of it.
func (t Tokens) Less(part Tokens) Tokens {
	return Tokens{
		Input:       max(t.Input-part.Input, 0),
		CachedInput: max(t.CachedInput-part.CachedInput, 0),
		CacheWrite:  max(t.CacheWrite-part.CacheWrite, 0),
		Output:      max(t.Output-part.Output, 0),
		Reasoning:   max(t.Reasoning-part.Reasoning, 0),
		Estimated:   t.Estimated,
	}
}

// Share is the part of a call's tokens that one model used.
type Share struct {
	Model string
	Tokens
}
