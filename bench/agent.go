package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/finishline/finishline/internal/fakellm"
)

// requestShape is how one API writes an agent's request. Each is a format for [fmt.Sprintf].
type requestShape struct {
	body  string // the instructions, the question, the rounds, the tools, and whether to stream
	round string // a call's id, its arguments as an object and as a string, and its result
	tool  string // the name, the description and the schema
}

var requestShapes = map[*fakellm.Form]requestShape{
	fakellm.Chat: {
		`{"messages":[{"role":"system","content":%s},{"role":"user","content":%s}%s],"model":"m","max_tokens":16384,"tools":[%s],"stream":%t}`,
		`,{"role":"assistant","tool_calls":[{"id":%[1]q,"type":"function","function":{"name":"read_file","arguments":%[3]s}}]},{"role":"tool","tool_call_id":%[1]q,"content":%[4]s}`,
		`{"type":"function","function":{"name":%q,"description":%s,"parameters":%s}}`,
	},
	fakellm.Responses: {
		`{"model":"m","instructions":%s,"input":[{"role":"user","content":%s}%s],"tools":[%s],"store":false,"stream":%t}`,
		`,{"type":"function_call","call_id":%[1]q,"name":"read_file","arguments":%[3]s},{"type":"function_call_output","call_id":%[1]q,"output":%[4]s}`,
		`{"type":"function","name":%q,"description":%s,"parameters":%s}`,
	},
	fakellm.Anthropic: {
		`{"model":"m","system":%s,"messages":[{"role":"user","content":%s}%s],"tools":[%s],"max_tokens":16384,"stream":%t}`,
		`,{"role":"assistant","content":[{"type":"tool_use","id":%[1]q,"name":"read_file","input":%[2]s}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%[4]s}]}`,
		`{"name":%q,"description":%s,"input_schema":%s}`,
	},
	fakellm.Gemini: {
		`{"systemInstruction":{"parts":[{"text":%[1]s}]},"contents":[{"role":"user","parts":[{"text":%[2]s}]}%[3]s],"tools":[{"functionDeclarations":[%[4]s]}]}`,
		`,{"role":"model","parts":[{"functionCall":{"name":"read_file","args":%[2]s}}]},` +
			`{"role":"user","parts":[{"functionResponse":{"id":%[1]q,"name":"read_file","response":{"output":%[4]s}}}]}`,
		`{"name":%q,"description":%s,"parameters":%s}`,
	},
}

const toolSchema = `{"type":"object","properties":{"path":{"type":"string","description":"The file, from the project's root."},` +
	`"content":{"type":"string"},"mode":{"type":"string","enum":["create","append"]},"lines":{"type":"array","items":{"type":"integer"}}},"required":["path"]}`

// agentRequest returns a coding agent's request of at least size bytes: instructions, tools, and rounds
// of calls and results. echo is what a Responses object repeats of it.
func (w writer) agentRequest(form *fakellm.Form, size, toolCount int, stream bool) (request []byte, echo string) {
	shape, tools := requestShapes[form], make([]string, toolCount)
	for i := range tools {
		name := fmt.Sprint("tool_", i)
		if i == toolCount-1 {
			name = "write_file"
		}
		tools[i] = fmt.Sprintf(shape.tool, name, fakellm.Quote(w.passage(100+w.IntN(600))), toolSchema)
	}
	instructions, offer, rounds := fakellm.Quote(w.passage(8*kb)), strings.Join(tools, ","), ""
	for len(instructions)+len(offer)+len(rounds) < size {
		arguments := fmt.Sprintf(`{"path":"%s.go"}`, w.identifier("", 12))
		rounds += fmt.Sprintf(shape.round, w.identifier("call_", 24), arguments, fakellm.Quote(arguments), fakellm.Quote(w.toolResult(500+w.IntN(4000))))
	}
	request = fmt.Appendf(nil, shape.body, instructions, fakellm.Quote(w.passage(300)), rounds, offer, stream)
	return request, `"instructions":` + instructions + `,"tools":[` + offer + `]`
}

// withEcho has each Responses object repeat the request's instructions and tools, as OpenAI's do.
func withEcho(frames [][]byte, echo string) [][]byte {
	for i, frame := range frames {
		frames[i] = bytes.Replace(frame, []byte(`"tools":[]`), []byte(echo), 1)
	}
	return frames
}
