package dialect

import (
	"regexp"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Effects is what in a request bears on sending it again.
type Effects struct {
	MayAct         bool // the provider may run a tool, or change what it stores
	NamesState     bool // it names something that only its provider has stored
	Thread         bool // the provider stores the answer as it gave it, so none can be pieced together
	Constrained    bool // a grammar shapes the answer, and would begin again in a continuation
	SeveralChoices bool
}

// ReadEffects reads a request of any API. Their members' names do not clash.
func ReadEffects(body jsonscan.Value) (e Effects) {
	body.Each(func(key string, v jsonscan.Value) {
		if !v.Filled() || v.Raw == "false" {
			// An empty object turns OpenAI's web search on.
			e.MayAct = e.MayAct || key == "web_search_options" && v.IsObject()
			return
		}
		switch key {
		case "tools":
			e.MayAct = e.MayAct || hasServerTool(v)
		case "toolConfig": // Bedrock
			e.MayAct = e.MayAct || v.Get("tools.#(systemTool)").Exists()
		case "mcp_servers", "background", "web_search_options", "search_parameters", "plugins", "data_sources":
			e.MayAct = true
		case "conversation", "container", "agent":
			e.MayAct, e.NamesState = true, true
		case "previous_response_id", "previous_interaction_id", "cachedContent", "cached_content":
			e.NamesState = true
		case "prompt": // a stored one, in Responses
			e.NamesState = e.NamesState || v.Member("id").Filled()
		case "input":
			e.NamesState = e.NamesState || hasItemReference(v)
		case "thread":
			continued := v.Get("type").Text() != "create"
			e.Thread, e.MayAct, e.NamesState = true, e.MayAct || continued, e.NamesState || continued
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

// hasItemReference reports whether a Responses input names a stored item. Its type may be left out.
func hasItemReference(input jsonscan.Value) bool {
	for _, item := range input.Items() {
		kind := item.Get("type").Text()
		if kind == "item_reference" || kind == "" && item.Get("id").Filled() && !item.Get("role").Exists() {
			return true
		}
	}
	return false
}

// clientToolType matches the types of tool, besides function, that the client runs. An unknown
// type is taken to be the provider's, so that a new one is never run twice.
var clientToolType = regexp.MustCompile(`^(custom|namespace|local_shell|apply_patch|computer\w*|(bash|text_editor|memory)_\d+)$`)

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
