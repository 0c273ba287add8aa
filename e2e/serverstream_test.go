package e2e

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// eventReader steps through a stream, and fails the test at anything out of order.
// It shares no code with the proxy.
type eventReader struct {
	t      *testing.T
	body   string
	events []string // the data of those not yet taken
}

func newEventReader(t *testing.T, body string) *eventReader {
	r := &eventReader{t: t, body: body}
	name := ""
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		switch {
		case line == "", strings.HasPrefix(line, ":"):
			name = ""
		case strings.HasPrefix(line, "event: "):
			name = strings.TrimPrefix(line, "event: ")
		default:
			data := strings.TrimPrefix(line, "data: ")
			r.want(data == "[DONE]" || gjson.Valid(data) && gjson.Get(data, "type").Str == name, "JSON of the event's type", data)
			if name != "ping" && name != "keepalive" {
				r.events = append(r.events, data)
			}
		}
	}
	return r
}

func (r *eventReader) want(ok bool, what string, got any) {
	r.t.Helper()
	if !ok {
		r.t.Fatalf("want %s, got %v in:\n%s", what, got, r.body)
	}
}

// peek returns a member of the next event.
func (r *eventReader) peek(path string) gjson.Result {
	r.t.Helper()
	r.want(len(r.events) > 0, "more events", "none")
	return gjson.Get(r.events[0], path)
}

// take returns the next event, which must have this value at path.
func (r *eventReader) take(path, value string) gjson.Result {
	r.t.Helper()
	r.want(r.peek(path).String() == value, path+" "+value, r.events[0])
	event := gjson.Parse(r.events[0])
	r.events = r.events[1:]
	return event
}

func (r *eventReader) equal(event gjson.Result, path, value string) {
	r.t.Helper()
	r.want(event.Get(path).String() == value, path+" "+value, event)
}

func (r *eventReader) end(rest ...string) {
	r.t.Helper()
	r.want(strings.Join(r.events, "\n") == strings.Join(rest, "\n"), "the end", r.events)
}

// streamed is what a client makes of an answer that has at most one call.
type streamed struct {
	reasoning, text, arguments string
	// history is what the client adds to its next request: the answer, and the result of any call.
	history []any
}

const weatherResult = "Sunny"

// ending returns the word with which an API ends such an answer.
func (s streamed) ending(afterText, afterCall string) string {
	if s.arguments == "" {
		return afterText
	}
	return afterCall
}

func readChatStream(r *eventReader) (s streamed) {
	id := r.peek("id").Str
	r.want(r.peek("choices.0.delta.role").Str == "assistant", "a role", r.events[0])
	var reason, callID, name string
	for reason == "" {
		choice := r.take("id", id).Get("choices.0")
		delta, call := choice.Get("delta"), choice.Get("delta.tool_calls.0")
		reason = choice.Get("finish_reason").Str
		s.reasoning += delta.Get("reasoning_content").Str + delta.Get("reasoning").Str
		s.text += delta.Get("content").Str
		s.arguments += call.Get("function.arguments").Str
		callID, name = callID+call.Get("id").Str, name+call.Get("function.name").Str
	}
	r.want(reason == s.ending("stop", "tool_calls"), "the reason for such an answer", reason)
	r.want(r.peek("usage.completion_tokens").Int() > 0, "usage", r.events[0])
	r.take("id", id)
	r.end("[DONE]")
	message := object{"role": "assistant", "content": s.text}
	s.history = []any{message}
	if s.arguments != "" {
		message["tool_calls"] = []object{{"id": callID, "type": "function", "function": object{"name": name, "arguments": s.arguments}}}
		s.history = append(s.history, object{"role": "tool", "tool_call_id": callID, "content": weatherResult})
	}
	return s
}

// readMessagesStream lets a block start before the last has stopped, as llama-server's do.
func readMessagesStream(r *eventReader) (s streamed) {
	r.take("type", "message_start")
	var blocks []object
	open := map[string]object{}
	for r.peek("type").Str != "message_delta" {
		index := r.peek("index").Raw
		if r.peek("type").Str == "content_block_start" {
			block, _ := r.take("index", strconv.Itoa(len(blocks))).Get("content_block").Value().(object)
			blocks, open[index] = append(blocks, block), block
			continue
		}
		block := open[index]
		r.want(block != nil, "an event of an open block", r.events[0])
		if r.peek("type").Str == "content_block_stop" {
			r.take("index", index)
			delete(open, index)
			continue
		}
		switch delta := r.take("type", "content_block_delta").Get("delta"); block["type"] {
		case "thinking":
			s.reasoning += delta.Get("thinking").Str
			block["thinking"], block["signature"] = s.reasoning, delta.Get("signature").Str
		case "text":
			r.want(block["text"] == s.text, "one block of text", delta)
			s.text += delta.Get("text").Str
			block["text"] = s.text
		default:
			s.arguments += delta.Get("partial_json").Str
			block["input"] = json.RawMessage(s.arguments)
		}
	}
	r.want(len(open) == 0, "no open block", open)
	r.take("delta.stop_reason", s.ending("end_turn", "tool_use"))
	r.take("type", "message_stop")
	r.end()
	s.history = []any{object{"role": "assistant", "content": blocks}}
	if s.arguments != "" {
		result := object{"type": "tool_result", "tool_use_id": blocks[len(blocks)-1]["id"], "content": weatherResult}
		s.history = append(s.history, object{"role": "user", "content": []object{result}})
	}
	return s
}

// readResponsesStream allows for llama-server, which gives no numbers or indexes, and finishes its items last.
func readResponsesStream(r *eventReader) (s streamed) {
	numbered := r.peek("sequence_number").Exists()
	for i, event := range r.events {
		r.want(!numbered || gjson.Get(event, "sequence_number").Int() == int64(i), "dense sequence numbers", event)
	}
	id := r.take("type", "response.created").Get("response.id").Str
	r.equal(r.take("type", "response.in_progress"), "response.id", id)
	var kinds []string
	open, done := map[string]int{}, map[int]gjson.Result{}
	for r.peek("type").Str != "response.completed" {
		kind := r.peek("type").Str
		event := r.take("type", kind)
		itemID := cmp.Or(event.Get("item_id").Str, event.Get("item.id").Str, event.Get("item.call_id").Str)
		if kind == "response.output_item.added" {
			r.want(!slices.Contains(kinds, event.Get("item.type").Str), "one item of each type", event)
			open[itemID], kinds = len(kinds), append(kinds, event.Get("item.type").Str)
		}
		index, isOpen := open[itemID]
		r.want(isOpen, "an event of an open item", event)
		r.want(!numbered || event.Get("output_index").Raw == strconv.Itoa(index), "dense indexes", event)
		s.addResponsesEvent(r, event)
		if kind == "response.output_item.done" {
			done[index] = event.Get("item")
			delete(open, itemID)
		}
	}
	response := r.take("response.id", id).Get("response")
	r.want(len(open) == 0, "no open item", open)
	r.equal(response, "output.#", strconv.Itoa(len(kinds)))
	r.end()
	for i, item := range response.Get("output").Array() {
		r.equal(item, "type", kinds[i])
		r.equal(item, "id", done[i].Get("id").Str)
		s.history = append(s.history, json.RawMessage(item.Raw))
		switch kinds[i] {
		case "message":
			r.equal(done[i], "content.0.text", s.text)
			r.equal(item, "content.0.text", s.text)
			r.equal(item, "status", "completed")
		case "function_call":
			r.equal(item, "arguments", s.arguments)
			s.history = append(s.history, object{"type": "function_call_output", "call_id": item.Get("call_id").Str, "output": weatherResult})
		}
	}
	return s
}

func (s *streamed) addResponsesEvent(r *eventReader, event gjson.Result) {
	switch delta := event.Get("delta").Str; strings.TrimPrefix(event.Get("type").Str, "response.") {
	case "reasoning_text.delta", "reasoning_summary_text.delta":
		s.reasoning += delta
	case "output_text.delta":
		s.text += delta
	case "function_call_arguments.delta":
		s.arguments += delta
	case "content_part.added":
		r.want(s.text == "", "one part", event)
	case "output_text.done":
		r.equal(event, "text", s.text)
	case "content_part.done":
		r.equal(event, "part.text", s.text)
	}
}

func readOllamaChatStream(r *eventReader) (s streamed) {
	var calls []any
	for !r.peek("done").Bool() {
		message := r.take("message.role", "assistant").Get("message")
		s.reasoning += message.Get("thinking").Str
		s.text += message.Get("content").Str
		for _, call := range message.Get("tool_calls").Array() {
			s.arguments, calls = s.arguments+call.Get("function.arguments").Raw, append(calls, call.Value())
		}
	}
	s.text += r.take("done_reason", "stop").Get("message.content").Str
	r.end()
	s.history = []any{object{"role": "assistant", "thinking": s.reasoning, "content": s.text, "tool_calls": calls}}
	if calls != nil {
		s.history = append(s.history, object{"role": "tool", "content": weatherResult})
	}
	return s
}
