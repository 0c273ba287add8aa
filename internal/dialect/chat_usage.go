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
			t.Input = count(v)
		case "completion_tokens":
			t.Output = count(v)
		case "total_tokens":
			total = count(v)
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
	if t != (usage.Tokens{}) {
		r.setUsage(t)
		r.CapTokens = completion
	}
}

func readChatDetail(t *usage.Tokens, key string, v jsonscan.Value) {
	switch key {
	case "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens":
		t.CachedInput = max(t.CachedInput, count(v))
	case "cache_write_tokens", "cache_creation_input_tokens":
		t.CacheWrite = max(t.CacheWrite, count(v))
	case "reasoning_tokens":
		t.Reasoning = max(t.Reasoning, count(v))
	}
}
