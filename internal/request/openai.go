package request

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// ReadChat is the [Reader] of OpenAI's chat completions.
func ReadChat(r *Request, path, _ string, body jsonscan.Value) {
	r.usagePath, r.speaker, r.prefillFlags = "stream_options.include_usage", byRole, true
	var newCap, oldCap, llamaCap jsonscan.Value
	r.readMembers(body, "messages", func(key string, v jsonscan.Value) {
		switch key {
		case "stream_options":
			r.AsksUsage = v.Member("include_usage").True()
		case "max_completion_tokens":
			newCap = v
		case "max_tokens":
			oldCap = v
		case "n_predict":
			llamaCap = v
		case "min_tokens":
			r.minTokens = v
		case "echo": // with a cap of 0, it scores the prompt
			r.zeroIsCap = r.Completes && v.True()
		case "stop":
			r.StopSequences = v.Filled()
		case "thinking": // Anthropic's compatible endpoint
			r.MinCap = max(r.MinCap, thinkingCap(v))
		case "reasoning": // OpenRouter
			r.MinCap = max(r.MinCap, capAbove(v.Member("max_tokens")))
		case "response_format":
			r.Promise = formatPromise(v, "json_schema.schema")
		default:
			r.noteTools(key, v)
		}
	})
	r.noteCaps(body, newCap, oldCap, llamaCap)
	if r.Model == "" { // Azure names a deployment in the path
		r.Model = modelInPath(strings.TrimSuffix(path, "/completions"), "/deployments/", "")
		r.Model = strings.TrimSuffix(r.Model, "/chat")
	}
}

// ReadCompletions is the [Reader] of OpenAI's legacy completions.
func ReadCompletions(r *Request, path, query string, body jsonscan.Value) {
	r.capPath, r.Completes = "max_tokens", true
	ReadChat(r, path, query, body)
}

// formatPromise reads an OpenAI-style format, whose schema is at the given path
// or, as llama.cpp and Fireworks take it, beside the type.
func formatPromise(format jsonscan.Value, schema string) Promise {
	switch format.Get("type").Text() {
	case "json_schema", "json_object":
		return promised(cmp.Or(format.Get(schema), format.Get("schema")))
	}
	return Promise{}
}

// ReadResponses is the [Reader] of OpenAI's Responses.
func ReadResponses(r *Request, _, _ string, body jsonscan.Value) {
	const leastCap = 16 // OpenAI refuses a lower one
	r.capPath, r.MinCap, r.speaker = "max_output_tokens", leastCap, byItemType
	r.appendTurns, r.toolsInInput = appendInput, true
	r.readMembers(body, "input", func(key string, v jsonscan.Value) {
		switch key {
		case "max_output_tokens":
			r.noteCaps(body, v)
		case "text":
			r.Promise = formatPromise(v.Get("format"), "schema")
		default:
			r.noteTools(key, v)
		}
	})
}

// byItemType reads a transcript in which one model call leaves several items.
func byItemType(item jsonscan.Value) speaker {
	switch role, kind := item.Get("role").Text(), item.Get("type").Text(); {
	case role == "user":
		return byUser
	case role == "assistant", kind == "reasoning", strings.HasSuffix(kind, "_call"), kind == "mcp_approval_request":
		return byModelPart
	}
	return byOther
}
