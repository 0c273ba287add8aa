package dialect

import (
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/usage"
)

func readChatUsage(r *Response, object jsonscan.Value) {
	var t usage.Tokens
	var total int64
	object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "prompt_tokens":
			t.Input = v.Count()
		case "completion_tokens":
			t.Output = v.Count()
		case "total_tokens":
			total = v.Count()
		case "prompt_tokens_details", "prompt_token_details", "completion_tokens_details", "completion_token_details":
			v.Each(func(key string, v jsonscan.Value) { readChatDetail(&t, key, v) })
		default:
			readChatDetail(&t, key, v)
		}
	})
	completion := t.Output
	// xAI leaves reasoning out of completion_tokens, which shows in the total.
	if t.Reasoning > t.Output || t.Reasoning > 0 && total == t.Input+t.Output+t.Reasoning {
		t.Output += t.Reasoning
	}
	r.setUsage(object, t)
	if t != (usage.Tokens{}) {
		r.CapTokens = completion
	}
}

// perChoiceUsage adds up the usage of a stream that has a usage chunk for each of
// its choices, as llama.cpp's has. Other servers send one total, or running totals.
type perChoiceUsage struct {
	chunks, ended int   // the usage chunks that were counted, and the choices that had ended at the last
	last, sum     int64 // of their output
	separate      bool  // they are not running totals
}

// add takes a chunk that has usage and no choice, which r has just read. It may be one
// choice's if it follows that choice's reason. Counts that only rise are running totals,
// unless they have llama.cpp's timings.
func (p *perChoiceUsage) add(r *Response, hasTimings bool) {
	if output := r.Usage.Output; p.chunks < len(r.Choices) && (hasTimings || r.chat.ended > p.ended) {
		p.separate = p.separate || hasTimings || p.chunks > 0 && output <= p.last
		p.chunks, p.ended, p.last, p.sum = p.chunks+1, r.chat.ended, output, p.sum+output
	}
	if p.chunks > 1 && p.separate {
		r.Usage.Output, r.CapTokens = p.sum, p.sum // the choices share the prompt
	}
}

func readChatDetail(t *usage.Tokens, key string, v jsonscan.Value) {
	switch key {
	case "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens":
		t.CachedInput = max(t.CachedInput, v.Count())
	case "cache_write_tokens", "cache_creation_input_tokens":
		t.CacheWrite = max(t.CacheWrite, v.Count())
	case "reasoning_tokens":
		t.Reasoning = max(t.Reasoning, v.Count())
	}
}
