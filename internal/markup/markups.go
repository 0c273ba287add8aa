package markup

import "strings"

// markups has a row for each form of call. Rows are tried in order, and may share an opener.
var markups = []*pattern{
	// Hermes and Qwen
	whole(literal("<tool_call>"), jsonCall, literal("</tool_call>")),

	// Qwen3-Coder
	wrapped(call(
		literal("<function="), name, literal(">"),
		many(literal("<parameter="), key, joined(literal(">"), rawText(roleQwenValue, literal("</parameter>"), "<parameter="))),
		literal("</function>"),
	), "tool_call"),

	// GLM
	whole(literal("<tool_call>"), call(name, many(
		literal("<arg_key>"), key, literal("</arg_key>"),
		joined(literal("<arg_value>"), rawText(roleTypedValue, literal("</arg_value>"), "<arg_value>")),
	)), literal("</tool_call>")),

	// Kimi K2
	whole(literal("<|tool_calls_section_begin|>"), some(call(
		literal("<|tool_call_begin|>"), optional(literal("functions.")), name, literal(":"), span(setOf(digits), 1, maxWord),
		literal("<|tool_call_argument_begin|>"), arguments, literal("<|tool_call_end|>"),
	)), literal("<|tool_calls_section_end|>")),

	// DeepSeek V3, and V3.1
	whole(deepSeek("<｜tool▁calls▁begin｜>"), some(call(
		deepSeek("<｜tool▁call▁begin｜>"),
		oneOf(
			spaced(literal("function"), deepSeek("<｜tool▁sep｜>"), name, literal("```"), optional(literal("json")), arguments, literal("```")),
			spaced(name, deepSeek("<｜tool▁sep｜>"), arguments),
		),
		deepSeek("<｜tool▁call▁end｜>"),
	)), deepSeek("<｜tool▁calls▁end｜>")),

	// DeepSeek V3.2, V4 and V4.1
	dsml("function_calls"),
	dsml("tool_calls"),
	dsml("calls"),

	// MiniMax M3
	whole(m3("<tool_call>"), some(call(
		m3("<invoke"), nameAttribute(name), literal(">"),
		many(joined(literal(m3Mark+"<"), capture(roleKey, span(allBut(`<>"/`), 1, maxWord)), literal(">"),
			rawText(roleMiniMaxValue, literal(m3Mark)), literal("</"), span(allBut("<>"), 1, maxWord), literal(">"))),
		m3("</invoke>"),
	)), m3("</tool_call>")),

	// MiniMax M2
	wrapped(call(
		literal("<invoke"), nameAttribute(name), literal(">"),
		many(literal("<parameter"), nameAttribute(key), joined(literal(">"), rawText(roleMiniMaxValue, literal("</parameter>"), "<parameter name="))),
		literal("</invoke>"),
	), "minimax:tool_call", "function_calls", "tool_call"),

	// Mistral, and its older array
	whole(literal("[TOOL_CALLS]"), call(name, optional(literal("[CALL_ID]"), word), literal("[ARGS]"), arguments)),
	whole(literal("[TOOL_CALLS]"), literal("["), list(jsonCall, ","), literal("]")),

	// Llama 3
	spaced(literal("<|python_tag|>"), list(whole(jsonCall), ";"), optional(whole(literal("<|eom_id|>", "<|eot_id|>")))),

	// Gemma 4
	whole(literal("<|tool_call>"), call(literal("call:"), name, gemmaObject()), literal("<tool_call|>")),

	// harmony. Servers often strip its last token.
	spaced(whole(call(
		optional(literal("<|start|>"), literal("assistant")),
		oneOf(spaced(harmonyChannel, harmonyRecipient), spaced(harmonyRecipient, harmonyChannel)),
		optional(literal("<|constrain|>")), optional(literal("json", "code")),
		literal("<|message|>"), arguments,
	)), optional(whole(literal("<|call|>")))),
}

// anyMarkup is bare JSON, or markups in a row.
var anyMarkup = oneOf(joined(list(whole(bareCall), ";"), space), some(oneOf(markups...)))

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	maxWord = 256
)

var (
	word      = span(setOf(letters+digits+"_-./"), 1, maxWord)
	name      = capture(roleName, word)
	key       = capture(roleKey, span(allBut(`<>"`), 1, maxWord))
	quote     = literal(`"`)
	arguments = capture(roleJSON, jsonObject())

	harmonyChannel   = spaced(literal("<|channel|>"), literal("commentary", "analysis"))
	harmonyRecipient = joined(literal("to=functions."), name)

	nameMember   = member(joined(quote, name, quote), `"name"`)
	argumentKeys = []string{`"arguments"`, `"parameters"`}

	// jsonCall is a call as a JSON object that follows a marker. Its members come in any order.
	jsonCall = call(literal("{"), list(oneOf(
		nameMember,
		member(oneOf(arguments, capture(roleEncoded, jsonString), literal("null")), argumentKeys...),
		member(jsonString, `"id"`),
		member(literal(`"function"`), `"type"`),
	), ","), literal("}"))

	// bareCall has no marker to tell it from an answer in JSON, so it has one shape only.
	bareCall = call(literal("{"), nameMember, literal(","), member(arguments, argumentKeys...), literal("}"))
)

func whole(parts ...*pattern) *pattern { return capture(roleWhole, parts...) }

// wrapped matches calls with all, half or none of one of these elements around them. Servers lose its tags.
func wrapped(one *pattern, elements ...string) *pattern {
	var opening, closing []string
	for _, element := range elements {
		opening, closing = append(opening, "<"+element+">"), append(closing, "</"+element+">")
	}
	return spaced(optional(literal(opening...)), some(whole(one)), optional(whole(literal(closing...))))
}

// m3Mark comes before each tag of MiniMax M3.
const m3Mark = "]<]minimax[>["

func m3(tag string) *pattern { return literal(m3Mark + tag) }

func call(parts ...*pattern) *pattern { return capture(roleCall, parts...) }

// member matches a member of a JSON object that has one of the keys.
func member(value *pattern, keys ...string) *pattern {
	return spaced(literal(keys...), literal(":"), value)
}

func nameAttribute(value *pattern) *pattern {
	return spaced(literal("name"), literal("="), joined(quote, value, quote))
}

// deepSeek matches one of DeepSeek's tokens, also as hosts damage it: with ASCII or doubled
// bars, or with underscores.
func deepSeek(tokens ...string) *pattern {
	var spellings []string
	for _, token := range tokens {
		for _, bar := range []string{"｜", "|", "｜｜", "||"} {
			spelling := strings.ReplaceAll(token, "｜", bar)
			spellings = append(spellings, spelling)
			if strings.Contains(spelling, "▁") {
				spellings = append(spellings, strings.ReplaceAll(spelling, "▁", "_"))
			}
		}
	}
	return literal(spellings...)
}

// dsml matches DeepSeek's XML-like calls inside the element that is named wrapper.
func dsml(wrapper string) *pattern {
	tag := func(start, rest string) *pattern {
		return deepSeek(start+"｜DSML｜"+rest, start+"｜DSML｜ "+rest)
	}
	parameter := tag("<", "parameter")
	value := func(r role) *pattern {
		return joined(literal(">"), rawText(r, tag("</", "parameter>"), parameter.spellings...))
	}
	return whole(tag("<", wrapper+">"), some(call(
		tag("<", "invoke"), nameAttribute(name), literal(">"),
		many(parameter, nameAttribute(key), oneOf(
			spaced(literal(`string="true"`), value(roleStringValue)),
			spaced(literal(`string="false"`), value(roleJSONValue)),
			value(roleTypedValue),
		)),
		tag("</", "invoke>"),
	)), tag("</", wrapper+">"))
}
