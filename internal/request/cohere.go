package request

import "github.com/finishline/finishline/internal/jsonscan"

// ReadCohere is the [Reader] of Cohere's chat.
func ReadCohere(r *Request, _, _ string, body jsonscan.Value) {
	r.capPath, r.speaker = "max_tokens", byRole
	r.readMembers(body, "messages", func(key string, v jsonscan.Value) {
		switch key {
		case "max_tokens":
			r.noteCaps(body, v)
		case "stop_sequences":
			r.StopSequences = v.Filled()
		case "tool_choice":
			r.forcesCall = v.Text() == "REQUIRED"
		case "thinking":
			if v.Get("type").Text() != "disabled" {
				r.MinCap = v.Get("token_budget").Count()
			}
		case "response_format":
			r.Promise = formatPromise(v, "json_schema")
			if r.Promise.Schema == "" {
				r.Promise = formatPromise(v, "schema")
			}
		}
	})
}
