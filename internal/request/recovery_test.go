package request

import (
	"testing"

	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
)

func TestReadEffects(t *testing.T) {
	acts, state, both := Effects{MayAct: true}, Effects{NamesState: true}, Effects{MayAct: true, NamesState: true}
	for body, want := range map[string]Effects{
		`{"tools":[{"type":"function"},{"type":"custom"},{"name":"a"},{"type":"bash_20250124"}],"n":1}`: {},
		`{"tools":[{"functionDeclarations":[]}],"background":false,"conversation":null,"prompt":"Hi"}`:  {},
		`{"tools":[{"type":"function"},{"type":"mcp"}]}`:                                                acts,
		`{"tools":[{"type":"web_search_20250305","name":"web_search"}]}`:                                {},
		`{"tools":[{"type":"not_invented_yet"}]}`:                                                       acts,
		`{"tools":[{"type":"shell","environment":{"type":"container_auto"}}]}`:                          acts,
		`{"tools":[{"googleSearch":{}}]}`:                                                               {},
		`{"tools":{"codeExecution":{}}}`:                                                                acts,
		`{"toolConfig":{"tools":[{"systemTool":{"name":"a"}}]}}`:                                        acts,
		`{"mcp_servers":[{"url":"a"}]}`:                                                                 acts,
		`{"background":true}`:                                                                           acts,
		`{"web_search_options":{}}`:                                                                     {},
		`{"conversation":"c"}`:                                                                          both,
		`{"container":"c"}`:                                                                             both,
		`{"previous_response_id":"r"}`:                                                                  state,
		`{"input":[{"type":"item_reference","id":"a"}]}`:                                                state,
		`{"thread":{"type":"create"}}`:                                                                  {},
		`{"thread":{"type":"continue"}}`:                                                                both,
		`{"input":[{"id":"rs_1"}]}`:                                                                     state,
		`{"input":[{"id":"a","role":"user","content":"Hi"}],"response_format":{"type":"text"},"grammar":""}`: {},
		`{"guided_json":{"type":"object"}}`:             {Constrained: true},
		`{"response_format":{"type":"structural_tag"}}`: {Constrained: true},
		`{"tools":[{"type":"web_search"},{"type":"web_fetch_20250910"},{"type":"file_search"},{"type":"tool_search_tool_bm25_20251119"}]}`: {},
		`{"tools":[{"urlContext":{},"google_search":{}},{"type":"openrouter:datetime"}],"plugins":[{"id":"web"}]}`:                         {},
		`{"toolConfig":{"tools":[{"toolSpec":{"name":"a"}},{"systemTool":{"name":"nova_grounding"}}]}}`:                                    {},
		`{"tools":[{"googleSearch":{},"codeExecution":{}}]}`:                                                                               acts,
		`{"tools":[{"type":"web_search"},{"type":"code_interpreter"}]}`:                                                                    acts,
		`{"plugins":[{"id":"web"},{"id":"other"}]}`:                                                                                        acts,
		`{"generationConfig":{"candidateCount":2}}`:                                                                                        {SeveralChoices: true},
		`{"generationConfig":{"responseMimeType":"text/x.enum"}}`:                                                                          {Constrained: true},
		`{"generationConfig":{"responseJsonSchema":{}}}`:                                                                                   {Constrained: true},
		`{"n":2}`: {SeveralChoices: true},
		`{"tools":[{"type":"browser_toolset_20260801"},{"type":"wait_20261101"}]}`:                                          {},
		`{"input":[{"type":"additional_tools","tools":[{"type":"custom"}]}]}`:                                               {},
		`{"input":[{"type":"additional_tools","tools":[{"type":"mcp"}]}]}`:                                                  acts,
		`{"input":[{"type":"tool_search_output","tools":[{"type":"mcp"}]}]}`:                                                acts,
		`{"messages":[{"content":[{"type":"tool_addition","tool":{"type":"tool_reference","name":"a"}}]}]}`:                 {},
		`{"messages":[{"content":[{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"name":"a"}}}]}]}`: {},
		`{"messages":[{"content":[{"type":"tool_addition","tool":{"definition":{"type":"code_execution_20260521"}}}]}]}`:    acts,
		`{"messages":[{"content":[{"type":"tool_addition","tool":{"type":"mcp_toolset_reference"}}]}]}`:                     acts,
		`{"prompt":{"id":"p"}}`:            both,
		`{"cachedContent":"c"}`:            both,
		`{"compound_custom":{"tools":{}}}`: acts,
		`{"model":"groq/compound-mini"}`:   acts,
	} {
		if got := readRequest(ReadAnthropic, "", nil).ReadEffects(jsonscan.Of([]byte(body))); got != want {
			t.Errorf("%s: got %+v", body, got)
		}
	}
}

func TestReadStorage(t *testing.T) {
	for body, want := range map[string]Storage{
		`{"store":true,"previous_response_id":null,"thread":{}}`: {},
		`{"store":false}`:                               {Refused: true},
		`{"previous_response_id":"r"}`:                  {Follows: true},
		`{"previous_interaction_id":"r","store":false}`: {Follows: true, Refused: true},
		`{"thread":{"type":"create"}}`:                  {KeptAsGiven: true},
		`{"resumption":{"type":"enabled"}}`:             {KeptAsGiven: true},
	} {
		for _, read := range []Reader{ReadChat, ReadResponses, ReadAnthropic, ReadInteractions} {
			var r Request
			read(&r, "", "", jsonscan.Of([]byte(body)))
			if r.Storage != want {
				t.Errorf("%s: got %+v", body, r.Storage)
			}
		}
	}
}

func TestPathWithModel(t *testing.T) {
	for path, want := range map[string]string{
		"/v1/chat/completions":                     "/v1/chat/completions",
		"/v1beta/models/a:streamGenerateContent":   "/v1beta/models/b%2Fc%3F:streamGenerateContent",
		"/v1beta/models/a%3AgenerateContent":       "/v1beta/models/b%2Fc%3F%3AgenerateContent",
		"/model/arn:aws:x/profile/converse-stream": "/model/b%2Fc%3F/converse-stream",
		"/openai/deployments/a/chat/completions":   "/openai/deployments/b%2Fc%3F/chat/completions",
	} {
		if got := PathWithModel(path, "b/c?"); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestContinue(t *testing.T) {
	const user = `{"messages":[{"role":"user","content":"Hi"}`
	const flags = `,"continue_final_message":true,"add_generation_prompt":false}`
	for name, c := range map[string]struct {
		api          Reader
		body, prefix string
		how          Continuation
		want         string
	}{
		"chat": {ReadChat, user + `]}`, "", Continuation{Sent: []byte("a \"b\" "), Prefill: true}, user + `,{"role":"assistant","content":"a \"b\" "}]` + flags},
		"Anthropic, which refuses white space": {
			ReadAnthropic, user + `]}`, "", Continuation{Sent: []byte("a \n"), Prefill: true, TrimSpace: true}, user + `,{"role":"assistant","content":"a"}]}`,
		},
		"the caller's own prefill": {
			ReadChat, user + `,{"role":"assistant","content":"So ","prefix":true}]}`, "So ", Continuation{Sent: []byte("a"), Prefill: true},
			user + `,{"role":"assistant","content":"So a","prefix":true}]` + flags,
		},
		"an empty one": {
			ReadAnthropic, user + `,{"role":"assistant","content":""}]}`, "", Continuation{Sent: []byte("a"), Prefill: true}, user + `,{"role":"assistant","content":"a"}]}`,
		},
		"one in parts": {
			ReadAnthropic, user + `,{"role":"assistant","content":[{"signature":"s"},{"text":"Well. "},{"text":"So"}]}]}`, "Well. So", Continuation{Sent: []byte(" a"), Prefill: true},
			user + `,{"role":"assistant","content":[{"signature":"s"},{"text":"Well. "},{"text":"So a"}]}]}`,
		},
		"one that has only thinking": {
			ReadAnthropic, user + `,{"role":"assistant","content":[{"signature":"s"}]}]}`, "", Continuation{Sent: []byte("a"), Prefill: true},
			user + `,{"role":"assistant","content":[{"signature":"s"},{"type":"text","text":"a"}]}]}`,
		},
		"asking after the caller's own prefill": {
			ReadChat, user + `,{"role":"assistant","content":"So ","prefix":true}]` + flags, "So ", Continuation{Sent: []byte("a")},
			user + `,{"role":"assistant","content":"So a"},{"role":"user","content":` + string(jsonfmt.Sprintf("%s", askToGoOn+"a")) +
				`}],"continue_final_message":false,"add_generation_prompt":true}`,
		},
	} {
		if got, _ := readRequest(c.api, "", []byte(c.body)).Continue([]byte(c.body), []byte(c.prefix), c.how); string(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
