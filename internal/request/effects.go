package request

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Effects is what in a request bears on sending it again.
type Effects struct {
	MayAct         bool // the provider may run a tool, or change what it stores
	NamesState     bool // it names something that only its provider has stored
	Constrained    bool // a grammar shapes the answer, and would begin again in a continuation
	SeveralChoices bool
}

// ReadEffects reads a request. The APIs' names for their members do not clash.
func (r *Request) ReadEffects(body jsonscan.Value) (e Effects) {
	body.Each(func(key string, v jsonscan.Value) {
		if !v.Filled() {
			return
		}
		switch key {
		case "tools":
			e.MayAct = e.MayAct || hasActingTool(v)
		case "toolConfig": // Bedrock
			e.MayAct = e.MayAct || hasActingTool(v.Member("tools"))
		case "plugins": // OpenRouter
			e.MayAct = e.MayAct || !v.IsArray() || v.Get(`#(id!="web")`).Exists()
		case "mcp_servers", "background", "data_sources", "compound_custom":
			e.MayAct = true
		case "model": // Groq's compound systems run tools unasked
			e.MayAct = e.MayAct || strings.HasPrefix(strings.TrimPrefix(v.Text(), "groq/"), "compound")
		case "messages":
			e.MayAct = e.MayAct || r.addsTools && addsActingTool(v)
		case "conversation", "container", "agent", "cachedContent", "cached_content": // each may bring tools of its own
			e.MayAct, e.NamesState = true, true
		case "previous_response_id", "previous_interaction_id":
			e.NamesState = true
		case "prompt": // a stored one, in Responses
			stored := v.Member("id").Filled()
			e.MayAct, e.NamesState = e.MayAct || stored, e.NamesState || stored
		case "input":
			e.readInput(v)
		case "thread":
			continued := v.Get("type").Text() != "create"
			e.MayAct, e.NamesState = e.MayAct || continued, e.NamesState || continued
		case "guided_json", "guided_regex", "guided_choice", "guided_grammar", "structured_outputs", "structural_tag",
			"grammar", "json_schema", "regex", "ebnf":
			e.Constrained = true
		case "response_format":
			e.Constrained = e.Constrained || v.Get("type").Text() != "text"
		case "generationConfig", "generation_config":
			e.SeveralChoices = max(v.Member("candidateCount").Int(), v.Member("candidate_count").Int()) > 1
			format := cmp.Or(v.Member("responseMimeType").Text(), v.Member("response_mime_type").Text(), "text/plain")
			e.Constrained = e.Constrained || format != "text/plain" || strings.Contains(v.Raw, `Schema"`) || strings.Contains(v.Raw, `_schema"`)
		case "n":
			e.SeveralChoices = v.Int() > 1
		}
	})
	return e
}

// readInput reads the items of a Responses input. A reference to a stored one may leave out its type.
func (e *Effects) readInput(input jsonscan.Value) {
	for _, item := range input.Items() {
		switch kind := item.Member("type").Text(); {
		case kind == "item_reference", kind == "" && !item.Get("role").Exists() && item.Get("id").Filled():
			e.NamesState = true
		case kind == "additional_tools", kind == "tool_search_output":
			e.MayAct = e.MayAct || hasActingTool(item.Member("tools"))
		}
	}
}

// addsActingTool reports whether one of Anthropic's messages adds a tool with which the provider may act.
func addsActingTool(messages jsonscan.Value) bool {
	if !strings.Contains(messages.Raw, `_addition"`) {
		return false
	}
	for _, message := range messages.Items() {
		for _, block := range message.Member("content").Items() {
			if block.Get("type").Text() == "tool_addition" && !isHarmlessAddition(block.Member("tool")) {
				return true
			}
		}
	}
	return false
}

func isHarmlessAddition(tool jsonscan.Value) bool {
	if definition := tool.Member("definition"); definition.IsObject() {
		tool = definition
	}
	return tool.Member("type").Text() == "tool_reference" || isHarmless(tool) // a reference is to one of the request's tools
}

// clientToolType matches the types of tool, besides function, that the client runs. An unknown
// type is taken to be the provider's, so that a new one is never run twice.
var clientToolType = regexp.MustCompile(`^(custom|namespace|local_shell|apply_patch|computer\w*|(bash|text_editor|memory|browser_toolset|wait)_\d+)$`)

// readingTool matches the provider's tools that only read, and so may run twice: searches, fetches and clocks.
var readingTool = regexp.MustCompile(`^(openrouter:)?((web|file|tool|x|google|browser|enterprise_?web)_?search\w*|web_fetch\w*|url_?context|clock\w*|datetime|nova_grounding)$`)

func onlyReads(kind string) bool { return readingTool.MatchString(strings.ToLower(kind)) }

func hasActingTool(tools jsonscan.Value) bool {
	for _, tool := range tools.Items() {
		if !isHarmless(tool) {
			return true
		}
	}
	return tools.IsObject() && !isHarmless(tools) // Gemini also takes one tool by itself
}

// isHarmless reports whether the client runs a tool, or the tool only reads.
func isHarmless(tool jsonscan.Value) bool {
	switch kind := tool.Member("type").Text(); {
	case kind == "function":
		return true
	case kind == "shell":
		return !strings.HasPrefix(tool.Get("environment.type").Text(), "container")
	case kind != "":
		return clientToolType.MatchString(kind) || onlyReads(kind) || tool.Member("execution").Text() == "client"
	case tool.Member("name").Exists(), tool.Member("function").Exists():
		return true
	}
	harmless := true // Gemini and Bedrock name a tool's kind by its member
	tool.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "functionDeclarations", "function_declarations", "computerUse", "computer_use", "toolSpec", "cachePoint":
		case "systemTool":
			harmless = harmless && onlyReads(v.Member("name").Text())
		default:
			harmless = harmless && (v.Raw == "null" || onlyReads(key))
		}
	})
	return harmless
}
