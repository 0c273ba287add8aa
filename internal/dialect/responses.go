package dialect

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var responsesAPI = &API{Name: "responses", StreamType: frame.TypeSSE, ReasonKey: "status", Heartbeat: true, Adapter: responses{}}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) Claims(path string) bool { return strings.HasSuffix(path, "/responses") }

func (responses) Recognises(_ string, doc jsonscan.Value) bool {
	return doc.Get("object").Text() == "response" || strings.HasPrefix(doc.Get("type").Text(), "response.")
}

func (responses) ReadRequest(r *Request, _, _ string, body jsonscan.Value) {
	const leastCap = 16 // OpenAI refuses a lower one
	r.capPath, r.MinCap, r.speaker = "max_output_tokens", leastCap, byItemType
	r.readMembers(body, "input", func(key string, v jsonscan.Value) {
		switch key {
		case "max_output_tokens":
			r.noteCap(v)
		case "text":
			r.Promise = formatPromise(v.Get("format"), "schema")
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

func (responses) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	if !body.Closed() {
		return false
	}
	if body.Get("object").Text() != "response" && (!body.Get("status").IsString() || !body.Get("output").Exists()) {
		return r.readFault(body)
	}
	r.readResponse(e, body, "")
	return true
}

// readResponse reads a response object. assumed is its status if it gives none.
func (r *Response) readResponse(e *Event, object jsonscan.Value, assumed string) {
	c := r.Choice(0)
	var status, details jsonscan.Value
	object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "status":
			status = v
		case "incomplete_details":
			details = v
		case "output":
			r.readOutput(e, c, v)
		case "error":
			if says(v) {
				r.fail(ReadError(0, v))
				e.Explains = true
			}
		case "usage":
			r.setUsage(usage.Tokens{
				Input:       count(v.Get("input_tokens")),
				CachedInput: count(v.Get("input_tokens_details.cached_tokens")),
				CacheWrite:  count(v.Get("input_tokens_details.cache_write_tokens")),
				Output:      count(v.Get("output_tokens")),
				Reasoning:   count(v.Get("output_tokens_details.reasoning_tokens")),
			})
		}
	})
	word := cmp.Or(status.Text(), assumed)
	if r.Pending = word == "queued" || word == "in_progress"; !r.Pending {
		r.ending(e, c, object, status, cmp.Or(details.Get("reason").Text(), word), normalize.Other)
	}
}

// readOutput reads the whole output, in place of what was streamed. If it has no
// call, the streamed ones stand: the client has seen them.
func (r *Response) readOutput(e *Event, c *Choice, output jsonscan.Value) {
	replaced := false
	for index, item := range output.Items() {
		if index == 0 {
			r.Size = 0
		}
		if !replaced && isClientItem(item.Get("type").Text(), item) {
			c.calls, c.pastCalls, c.pastBroken, replaced = c.calls[:0], false, false, true
		}
		r.readItem(e, c, index, item)
	}
}

// readItem reads one output item, whole or just begun.
func (r *Response) readItem(e *Event, c *Choice, index int, item jsonscan.Value) {
	switch kind := item.Get("type").Text(); {
	case kind == "message":
		c.text = Text{} // promised JSON is the last message; earlier ones are commentary
		for _, part := range item.Member("content").Items() {
			r.text(e, c, part.Member("text"))
			r.refusal(e, c, part.Member("refusal"))
		}
	case kind == "reasoning" || kind == "":
	case kind == "function_call" && !isClientItem(kind, item):
		c.CallBegun = true // a placeholder, or a call whose name is yet to come
	case isClientItem(kind, item):
		k := c.findCall(index)
		if k == nil {
			k = r.startCall(e, c, index)
		}
		if arguments := item.Member("arguments"); kind == "function_call" && arguments.Filled() {
			k.args = jsonscan.Validator{}
			r.arguments(e, c, k, arguments)
		}
	default:
		r.output(e, c, 0)
		if kind == "mcp_list_tools" && says(item.Get("error")) {
			r.failListing()
		}
	}
}

func (r *Response) failListing() {
	r.fail(normalize.Report{Codes: []string{"response.mcp_list_tools.failed"}})
}

// isClientItem reports whether the client must act on an item.
func isClientItem(kind string, item jsonscan.Value) bool {
	switch kind {
	case "function_call":
		return item.Member("name").Filled()
	case "custom_tool_call", "computer_call", "local_shell_call", "apply_patch_call", "mcp_approval_request":
		return true
	case "shell_call":
		return item.Get("environment.type").Text() != "container_reference"
	case "tool_search_call":
		return item.Get("execution").Text() == "client"
	}
	return false
}

func (responses) ErrorBody(p Problem) ([]byte, [2]string) { return chat{}.ErrorBody(p) }

func (responses) EmptyBody(c Closing) []byte {
	return []byte(spell(`{%s%s}`, closedResponse(responseEnvelope(c), nil, c), inline(c.Invocation)))
}

// responseEnvelope returns the members that clients require of a response, each
// with its comma.
func responseEnvelope(c Closing) raw {
	return spell(`"id":%s,"object":"response","created_at":%d,"model":%s,"parallel_tool_calls":true,"tool_choice":"auto","tools":[],`,
		"resp_"+c.ID, c.Unix, c.Model)
}

func closedResponse(envelope raw, output []raw, c Closing) raw {
	var details raw = "null"
	if c.Length {
		details = `{"reason":"max_output_tokens"}`
	}
	u := c.Usage
	return spell(`%s"status":%s,"error":null,"incomplete_details":%s,"output":[%s],"usage":{"input_tokens":%d,`+
		`"input_tokens_details":{"cached_tokens":0},"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
		envelope, c.word("completed", "incomplete"), details, list(output), u.Input, u.Output, u.Input+u.Output)
}
