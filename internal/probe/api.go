package probe

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/finishline/finishline/internal/jsonfmt"
)

// APINames lists the APIs that can be probed.
const APINames = "chat, responses, anthropic, gemini or ollama"

// An api says how to write a request, and where a stream has its text.
type api struct {
	path      string
	body      string // with %s for the prompt
	keyHeader string // "" is Authorization
	capPath   string
	textPath  string // in an event

	tools                       string
	choicePath, forced, refused string // tool_choice, if the API has it, and its two values

	hasCallWord bool // a response with a call ends in another word than one without
	prefills    bool
}

const (
	messages  = `{"messages":[{"role":"user","content":%s}]}`
	tool      = `"name":"weather","description":"Gives a city's weather."`
	schema    = `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`
	chatTools = `[{"type":"function","function":{` + tool + `,"parameters":` + schema + `}}]`
)

var apis = map[string]api{
	"chat": {
		path: "/v1/chat/completions", body: messages, capPath: "max_tokens", textPath: "choices.0.delta.content",
		tools: chatTools, choicePath: "tool_choice", forced: "required", refused: "none", hasCallWord: true, prefills: true,
	},
	"responses": {
		path: "/v1/responses", body: `{"input":%s,"store":false}`, capPath: "max_output_tokens",
		textPath: `[@this].#(type=="response.output_text.delta").delta`,
		tools:    `[{"type":"function",` + tool + `,"parameters":` + schema + `}]`, choicePath: "tool_choice", forced: "required", refused: "none",
	},
	"anthropic": {
		path: "/v1/messages", body: messages, keyHeader: "X-Api-Key", capPath: "max_tokens", textPath: "delta.text",
		tools:      `[{` + tool + `,"input_schema":` + schema + `}]`,
		choicePath: "tool_choice.type", forced: "any", refused: "none", hasCallWord: true, prefills: true,
	},
	"gemini": {
		body: `{"contents":[{"role":"user","parts":[{"text":%s}]}]}`, keyHeader: "X-Goog-Api-Key", capPath: "generationConfig.maxOutputTokens",
		textPath:   "candidates.0.content.parts.#(thought==~false)#.text",
		tools:      `[{"functionDeclarations":[{` + tool + `,"parameters":` + schema + `}]}]`,
		choicePath: "toolConfig.functionCallingConfig.mode", forced: "ANY", refused: "NONE",
	},
	"ollama": {path: "/api/chat", body: messages, capPath: "options.num_predict", textPath: "message.content", tools: chatTools},
}

// A question is one call that the probe makes.
type question struct {
	label, prompt string
	stream, tools bool
	cap           int    // 0 is ampleCap
	choice        string // the value of tool_choice
	cutAt         int    // the bytes of text after which the first stream is cut; 0 is no cut
	prefill       bool
}

// request returns the path, query and body that ask q.
func (a api) request(model string, q question, askUsage bool) (path, query, body string) {
	body = string(jsonfmt.Sprintf(a.body, q.prompt))
	set := func(path string, value any) { body, _ = sjson.Set(body, path, value) } // the paths are valid
	set(a.capPath, q.cap)
	if q.tools {
		body, _ = sjson.SetRaw(body, "tools", a.tools)
	}
	if q.choice != "" {
		set(a.choicePath, q.choice)
	}
	if a.path == "" { // Gemini has the model and the method in its path
		path = "/v1beta/models/" + url.PathEscape(strings.TrimPrefix(model, "models/"))
		if q.stream {
			return path + ":streamGenerateContent", "alt=sse", body
		}
		return path + ":generateContent", "", body
	}
	set("model", model)
	set("stream", q.stream)
	if q.stream && askUsage {
		set("stream_options.include_usage", true)
	}
	return a.path, "", body
}

// textIn returns the answer's text in some lines of a stream.
func (a api) textIn(stream []byte) string {
	var text strings.Builder
	for line := range bytes.Lines(stream) {
		for _, piece := range gjson.GetBytes(bytes.TrimPrefix(line, []byte("data:")), a.textPath).Array() {
			text.WriteString(piece.Str)
		}
	}
	return text.String()
}
