package markup

// These patterns find where a value ends, and fail early on prose. They let some faults pass,
// such as the number 1.2.3, so the arguments of a call are validated when it is built.
var (
	jsonString = joined(literal(`"`), repeat(oneOf(
		span(allBut(`"\`), 1, maxKept),
		joined(literal(`\`), span(setOf(`"\/bfnrtu`), 1, 1)),
	)), literal(`"`))

	jsonScalar = oneOf(
		joined(span(setOf("-"+digits), 1, 1), span(setOf("+-.eE"+digits), 0, maxKept)),
		literal("true", "false", "null"),
	)
)

// jsonObject matches a JSON object, and captures nothing.
func jsonObject() *pattern {
	return object(jsonString, jsonString, func(p *pattern) *pattern { return p })
}

// gemmaObject matches Gemma's form of an object, and captures it as pieces of JSON. Its keys are
// bare, and its strings lie between two tokens, with no escapes.
func gemmaObject() *pattern {
	mark := literal(`<|"|>`)
	text := joined(mark, rawText(roleString, mark))
	bareKey := capture(roleString, span(allBut(` <>"{}[]:,`), 1, maxWord))
	return object(oneOf(text, bareKey), text, func(p *pattern) *pattern { return capture(roleJSON, p) })
}

// object matches an object with the given forms of key and string. All else in it is as in JSON,
// and each such token is passed through wrap.
func object(key, text *pattern, wrap func(*pattern) *pattern) *pattern {
	token := func(spelling string) *pattern { return wrap(literal(spelling)) }
	enclosed := func(opening string, item *pattern, closing string) *pattern {
		return spaced(token(opening), optional(item, many(token(","), item)), token(closing))
	}
	value := oneOf()
	members := enclosed("{", spaced(key, token(":"), value), "}")
	value.parts = []*pattern{text, wrap(jsonScalar), members, enclosed("[", value, "]")}
	return members
}
