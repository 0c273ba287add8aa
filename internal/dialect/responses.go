package dialect

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/markup"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var responsesAPI = &API{
	Name: "responses", StreamType: frame.TypeSSE, ReasonKey: "status", Heartbeat: true, Stores: true,
	Names: namesIn("response"),
	Lifts: true, Lifting: newResponsesLift, NewOrder: newItemOrder, mendCalls: mendResponsesCalls,
	Varying: []string{SequenceKey, "obfuscation"}, WriteCap: writeResponsesCap, ReadRequest: request.ReadResponses, Adapter: responses{},
}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) Claims(path string) bool {
	return strings.HasSuffix(path, "/responses") || strings.HasSuffix(path, "/v1/agent") // the second is Perplexity's
}

func (responses) Recognises(_ string, doc jsonscan.Value) bool {
	return doc.Get("object").Text() == "response" || strings.HasPrefix(doc.Get("type").Text(), "response.")
}

func (responses) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	top, whole := membersOfResponse(body)
	if !whole && !body.Closed() {
		return false
	}
	if top.kind.Text() != "response" && (!top.status.IsString() || !top.output.Exists()) {
		return r.readFault(body)
	}
	readResponse(r, e, &top, "")
	return true
}

// responseMembers is the top level of a response object. That repeats the request's tools and
// instructions, so it is walked only once.
type responseMembers struct{ object, kind, status, details, output, fault, tier, usage jsonscan.Value }

func membersOfResponse(object jsonscan.Value) (top responseMembers, whole bool) {
	top.object = object
	whole = object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "object":
			top.kind = v
		case "status":
			top.status = v
		case "incomplete_details":
			top.details = v
		case "output":
			top.output = v
		case "error":
			top.fault = v
		case "service_tier":
			top.tier = v
		case "usage":
			top.usage = v
		}
	})
	return top, whole
}

func readResponsesUsage(r *Response, object jsonscan.Value) {
	var t usage.Tokens
	object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "input_tokens":
			t.Input = v.Count()
		case "input_tokens_details":
			t.CachedInput, t.CacheWrite = v.Member("cached_tokens").Count(), v.Member("cache_write_tokens").Count()
		case "output_tokens":
			t.Output = v.Count()
		case "output_tokens_details":
			t.Reasoning = v.Member("reasoning_tokens").Count()
		}
	})
	r.setUsage(object, t)
}

// readResponse reads a response object. assumed is its status if it gives none.
func readResponse(r *Response, e *Event, top *responseMembers, assumed string) {
	c, object, status, details := r.Choice(0), top.object, top.status, top.details
	readOutput(r, e, c, top.output)
	if hasContent(top.fault) {
		r.fail(ReadError(0, top.fault))
		e.Error = SilentError
	}
	r.noteTier(top.tier)
	readResponsesUsage(r, top.usage)
	word := cmp.Or(status.Text(), assumed)
	if word == "queued" || word == "in_progress" {
		r.notePending(object)
	} else {
		c.Incomplete = word == "incomplete"
		r.ending(e, c, object, status, cmp.Or(details.Get("reason").Text(), word), normalize.Other)
	}
}

// readOutput reads the whole output, in place of what was streamed. If it has no
// call, the streamed ones stand: the client has seen them.
func readOutput(r *Response, e *Event, c *Choice, output jsonscan.Value) {
	replaced := false
	for index, item := range output.Items() {
		if index == 0 {
			r.Size = 0
		}
		if !replaced && isClientItem(item.Get("type").Text(), item) {
			c.forgetAllCalls()
			r.Calls = KeptCalls{wanted: r.Calls.wanted}
			replaced = true
		}
		readItem(r, e, c, index, item)
	}
}

// readItem reads one output item, whole or just begun.
func readItem(r *Response, e *Event, c *Choice, index int, item jsonscan.Value) {
	switch kind := item.Get("type").Text(); {
	case kind == "message":
		c.restartText() // promised JSON is the last message; earlier ones are commentary
		for _, part := range item.Member("content").Items() {
			r.text(e, c, part.Member("text"))
			r.refusal(e, c, part.Member("refusal"))
		}
	case kind == "reasoning":
		watchReasoningItem(r, c, item)
	case kind == "":
	case kind == "function_call" && !isClientItem(kind, item):
		e.beginCall(c) // a placeholder, or a call whose name is yet to come
	case isClientItem(kind, item):
		k := c.findCall(index)
		if k == nil {
			k = r.startCall(e, c, index)
			k.opaque = kind != "function_call"
		}
		if arguments := item.Member("arguments"); kind == "function_call" && arguments.Filled() {
			k.args = jsonscan.Validator{}
			r.arguments(e, c, k, arguments)
		}
		if kind == "function_call" {
			readFunctionItem(r, e, c, item)
		}
	default:
		r.output(e, c, 0)
		if kind == "mcp_list_tools" && hasContent(item.Get("error")) {
			failListing(r)
		}
	}
}

// readFunctionItem keeps a call that is finished, and gives its arguments their shape.
func readFunctionItem(r *Response, e *Event, c *Choice, item jsonscan.Value) {
	arguments, finished := item.Member("arguments"), e.step.kind != blockOpened
	if finished || arguments.Filled() {
		quoteArguments(e, c, item)
	} else if arguments.IsObject() { // SDKs add the deltas to it
		e.fix(c, item, "arguments", []byte(`""`))
	}
	if !finished || !r.expected.KeepCalls {
		return
	}
	kept := r.Calls.add(item.Member("call_id").Raw, item.Member("name"))
	r.Calls.doubtSharedKey(kept)
	if arguments.IsString() {
		r.Calls.extend(kept, r.decode(arguments))
	} else {
		r.Calls.extend(kept, []byte(arguments.Raw))
	}
}

// quoteArguments puts arguments that are an object into a string.
func quoteArguments(e *Event, c *Choice, holder jsonscan.Value) {
	if arguments := holder.Member("arguments"); arguments.IsObject() {
		e.fix(c, holder, "arguments", jsonscan.AppendQuoted(nil, arguments.Raw))
	}
}

// watchReasoningItem follows the text of a whole reasoning item, in place of its deltas.
func watchReasoningItem(r *Response, c *Choice, item jsonscan.Value) {
	if !r.expected.Offer.Any() {
		return
	}
	parts := item.Member("content")
	if !parts.Filled() {
		parts = item.Member("summary")
	}
	for i, part := range parts.Items() {
		if i == 0 {
			c.prose.reasoning = markup.Scanner{}
		}
		r.watchReasoning(c, part.Member("text"))
	}
}

func failListing(r *Response) {
	r.fail(normalize.Report{Codes: []string{"response.mcp_list_tools.failed"}})
}

// isClientItem reports whether the client must act on an item.
func isClientItem(kind string, item jsonscan.Value) bool {
	switch kind {
	case "function_call":
		return item.Member("name").Filled()
	case "custom_tool_call", "computer_call", "local_shell_call", "apply_patch_call", "mcp_approval_request":
		return true
	case "message", "reasoning":
		return false
	case "shell_call":
		return item.Get("environment.type").Text() != "container_reference"
	}
	return !strings.HasSuffix(kind, "_output") && item.Get("execution").Text() == "client"
}
