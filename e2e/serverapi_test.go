package e2e

import (
	"encoding/json"
	"maps"
)

type object = map[string]any

// api says how to ask one API of a real server.
type api struct {
	name, path string
	prompt     func(text string) object
	cap        func(tokens int) object
	tools      object // nil if the API has none
	streaming  object // more fields for a stream

	// Where an answer can be carried on, turns is the field for the history, and read takes a stream apart.
	turns string
	read  func(*eventReader) streamed
}

var (
	citySchema = object{"type": "object", "properties": object{"city": object{"type": "string"}}, "required": []string{"city"}}
	chatTools  = object{"tools": []object{{"type": "function", "function": object{"name": "weather", "parameters": citySchema}}}}
	withUsage  = object{"stream_options": object{"include_usage": true}}

	chatAPI = api{
		name: "chat", path: "/v1/chat/completions", prompt: userMessage, cap: field[int]("max_tokens"),
		tools: chatTools, streaming: withUsage, turns: "messages", read: readChatStream,
	}
	completionsAPI = api{
		name: "completions", path: "/v1/completions", prompt: field[string]("prompt"), cap: field[int]("max_tokens"),
		streaming: withUsage,
	}
	responsesAPI = api{
		name: "responses", path: "/v1/responses", prompt: field[string]("input"), cap: field[int]("max_output_tokens"),
		tools: object{"tools": []object{{"type": "function", "name": "weather", "parameters": citySchema}}},
		turns: "input", read: readResponsesStream,
	}
	messagesAPI = api{
		name: "messages", path: "/v1/messages", prompt: userMessage, cap: field[int]("max_tokens"),
		tools: object{"tools": []object{{"name": "weather", "input_schema": citySchema}}},
		turns: "messages", read: readMessagesStream,
	}
	ollamaChatAPI = api{
		name: "api-chat", path: "/api/chat", prompt: userMessage, cap: numPredict,
		tools: chatTools, turns: "messages", read: readOllamaChatStream,
	}
	ollamaGenerateAPI = api{name: "api-generate", path: "/api/generate", prompt: field[string]("prompt"), cap: numPredict}
)

func field[T any](name string) func(T) object {
	return func(value T) object { return object{name: value} }
}

func userMessage(text string) object {
	return object{"messages": []object{{"role": "user", "content": text}}}
}

func numPredict(tokens int) object { return object{"options": object{"num_predict": tokens}} }

// request spells a body that has the fields of every part.
func (a api) request(prompt string, stream bool, parts ...object) string {
	body := object{"model": modelName, "stream": stream}
	maps.Copy(body, a.prompt(prompt))
	if stream {
		maps.Copy(body, a.streaming)
	}
	for _, part := range parts {
		maps.Copy(body, part)
	}
	text, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return string(text)
}
