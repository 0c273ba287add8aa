package request

import (
	"regexp"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Effects is what in a request bears on sending it again.
type Effects struct {
	MayAct         bool // the provider may run a tool, or change what it stores
	NamesState     bool // it names something that only its provider has stored
	KeptAsGiven    bool // the provider stores or resumes the answer as it gave it, so none can be pieced together
	Constrained    bool // a grammar shapes the answer, and would begin again in a continuation
	SeveralChoices bool
	Unstored       bool // it asks the provider not to store the response
}

// ReadEffects reads a request. The APIs' names for their members do not clash.
func (r *Request) ReadEffects(body jsonscan.Value) (e Effects) {
	body.Each(func(key string, v jsonscan.Value) {
		if !v.Filled() || v.Raw == "false" {
			// An empty object turns OpenAI's web search on.
			e.MayAct = e.MayAct || key == "web_search_options" && v.IsObject()
			e.Unstored = e.Unstored || key == "store" && v.Raw == "false"
			return
		}
		switch key {
		case "tools":
			e.MayAct = e.MayAct || hasServerTool(v)
		case "toolConfig": // Bedrock
			e.MayAct = e.MayAct || v.Get("tools.#(systemTool)").Exists()
		case "mcp_servers", "background", "web_search_options", "search_parameters", "plugins", "data_sources", "compound_custom":
			e.MayAct = true
		case "model": // Groq's compound systems run tools unasked
			e.MayAct = e.MayAct || strings.HasPrefix(strings.TrimPrefix(v.Text(), "groq/"), "compound")
		case "messages":
			e.MayAct = e.MayAct || r.addsTools && addsServerTool(v)
		case "conversation", "container", "agent", "cachedContent", "cached_content": // each may bring tools of its own
			e.MayAct, e.NamesState = true, true
		case "previous_response_id", "previous_interaction_id":
			e.NamesState = true
		case "prompt": // a stored one, in Responses
			stored := v.Member("id").Filled()
			e.MayAct, e.NamesState = e.MayAct || stored, e.NamesState || stored
		case "input":
			e.readInput(v)
		case "resumption":
			e.KeptAsGiven = true
		case "thread":
			continued := v.Get("type").Text() != "create"
			e.KeptAsGiven, e.MayAct, e.NamesState = true, e.MayAct || continued, e.NamesState || continued
		case "guided_json", "guided_regex", "guided_choice", "guided_grammar", "structured_outputs", "structural_tag",
			"grammar", "json_schema", "regex", "ebnf":
			e.Constrained = true
		case "response_format":
			e.Constrained = e.Constrained || v.Get("type").Text() != "text"
		case "n":
			e.SeveralChoices = v.Int() > 1
		}
	})
	return e
}

// readInput reads the items of a Responses input. A reference to a stored one may leave out its type.
func (e *Effects) readInput(input jsonscan.Value) {
	for _, item := range input.Items() {
		switch kind := item.Get("type").Text(); {
		case kind == "item_reference", kind == "" && item.Get("id").Filled() && !item.Get("role").Exists():
			e.NamesState = true
		case kind == "additional_tools", kind == "tool_search_output":
			e.MayAct = e.MayAct || hasServerTool(item.Member("tools"))
		}
	}
}

// addsServerTool reports whether one of Anthropic's messages adds a tool that the provider runs.
func addsServerTool(messages jsonscan.Value) bool {
	if !strings.Contains(messages.Raw, `_addition"`) {
		return false
	}
	for _, message := range messages.Items() {
		for _, block := range message.Member("content").Items() {
			if block.Get("type").Text() == "tool_addition" && !isClientAddition(block.Member("tool")) {
				return true
			}
		}
	}
	return false
}

func isClientAddition(tool jsonscan.Value) bool {
	if definition := tool.Member("definition"); definition.IsObject() {
		tool = definition
	}
	return tool.Member("type").Text() == "tool_reference" || isClientTool(tool) // a reference is to one of the request's tools
}

// clientToolType matches the types of tool, besides function, that the client runs. An unknown
// type is taken to be the provider's, so that a new one is never run twice.
var clientToolType = regexp.MustCompile(`^(custom|namespace|local_shell|apply_patch|computer\w*|(bash|text_editor|memory|browser_toolset|wait)_\d+)$`)

func hasServerTool(tools jsonscan.Value) bool {
	for _, tool := range tools.Items() {
		if !isClientTool(tool) {
			return true
		}
	}
	return tools.IsObject() && !isClientTool(tools) // Gemini also takes one tool by itself
}

func isClientTool(tool jsonscan.Value) bool {
	switch kind := tool.Member("type").Text(); {
	case kind == "function":
		return true
	case kind == "shell":
		return !strings.HasPrefix(tool.Get("environment.type").Text(), "container")
	case kind != "":
		return clientToolType.MatchString(kind) || tool.Member("execution").Text() == "client"
	case tool.Member("name").Exists(), tool.Member("function").Exists():
		return true
	}
	client := true // Gemini names a tool's kind by its member
	tool.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "functionDeclarations", "function_declarations", "computerUse", "computer_use":
		default:
			client = client && v.Raw == "null"
		}
	})
	return client
}
