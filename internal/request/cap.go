package request

import (
	"cmp"
	"strconv"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// noteCaps records the members of holder that cap the output, of which the first rules. They
// replace any noted before, since of two members with one name the provider reads the last.
func (r *Request) noteCaps(holder jsonscan.Value, members ...jsonscan.Value) {
	r.capHolder, r.caps, r.Cap = holder, [maxCaps]jsonscan.Value{}, 0
	for i, v := range members {
		r.caps[i], r.Cap = v, cmp.Or(r.Cap, max(capIn(v), 0))
	}
}

// maxCaps is the most names that one API has for its cap.
const maxCaps = 3

// Caps are the caps that a request has, under any of their names. Servers differ
// in which of them they obey.
type Caps [maxCaps]int64

// Caps returns the caps in a request that may use at most left tokens. 0 is no limit.
func (r *Request) Caps(left int64) (caps Caps) {
	for i, v := range r.caps {
		caps[i] = capIn(v)
		if left > 0 {
			caps[i] = min(caps[i], left)
		}
	}
	return caps
}

// capIn reads a cap. Protobuf's JSON and lenient servers take a number in quotes.
func capIn(v jsonscan.Value) int64 {
	if v.IsString() {
		v.Raw = v.Text()
	}
	return v.Int()
}

// capAbove returns the lowest cap that leaves room beyond a thinking budget, or 0
// if there is no budget.
func capAbove(budget jsonscan.Value) int64 {
	if n := budget.Count(); n > 0 {
		return n + 1
	}
	return 0
}

// Needs returns the least output that must be left for the request. It is never
// more than the request's own cap, which may rightly be below its thinking budget.
func (r *Request) Needs() int64 { return min(r.MinCap, cmp.Or(r.Cap, r.MinCap)) }

// A missing cap is added once fewer tokens than addCapBelow are left. A higher
// cap could be more than the model allows, and the provider would refuse it.
const addCapBelow = 4096

// CapField is the member in which a provider's chat API takes its cap.
type CapField struct {
	Name string // "" is max_tokens
	Only bool   // the name is max_tokens, and the provider ignores any other
}

// LimitOutput returns the body with each of its output caps at most left, and
// updates r.Cap. field serves where the API has no one name for the cap.
func (r *Request) LimitOutput(body []byte, left int64, field CapField) []byte {
	var edits splice.Edits
	for _, v := range r.caps {
		if capIn(v) > left || r.liftsCap(v) && left < addCapBelow {
			edits.Replace(r.capHolder, v, strconv.FormatInt(left, 10))
		}
	}
	add := !r.hasCap(field) && (left < addCapBelow || r.Cap > 0) && isObject(body)
	if edits.Empty() && !add {
		return body
	}
	lowered := max(r.Cap-left, 0)
	r.Cap = min(cmp.Or(r.Cap, left), left)
	if least := capIn(r.minTokens); least > r.Cap {
		edits.Replace(r.capHolder, r.minTokens, strconv.FormatInt(min(max(least-lowered, 0), r.Cap), 10))
	}
	if !edits.Empty() {
		body = edits.Apply(nil, body)
	}
	if add {
		body = splice.SetPath(body, cmp.Or(r.capPath, field.Name, "max_tokens"), strconv.FormatInt(r.Cap, 10))
	}
	return body
}

// liftsCap reports whether a cap's value may mean no cap at all, as a negative one
// does to llama.cpp, and 0 too to Ollama.
func (r *Request) liftsCap(v jsonscan.Value) bool {
	n := capIn(v)
	return n < 0 || n == 0 && (v.IsNumber() || v.IsString()) && !r.zeroIsCap
}

// The places of chat's caps in Request.caps. The third is llama.cpp's n_predict.
const (
	newChatCap = iota
	oldChatCap
)

// hasCap reports whether the request has a cap that the provider is sure to read.
func (r *Request) hasCap(field CapField) bool {
	has := func(i int) bool { return r.caps[i].IsNumber() || capIn(r.caps[i]) > 0 }
	if field.Only && r.capPath == "" {
		return has(oldChatCap)
	}
	return has(newChatCap) || has(oldChatCap)
}
