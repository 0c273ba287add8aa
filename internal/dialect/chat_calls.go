package dialect

import "github.com/finishline/finishline/internal/jsonscan"

// legacyKey is the key of the one call in the function_call member.
const legacyKey = -1

// readChatCall reads an entry of tool_calls. A whole one is a call of its own,
// whatever its index and id; any other may be a fragment of an earlier one.
func readChatCall(r *Response, e *Event, c *Choice, key int, entry jsonscan.Value, whole bool) {
	var id, kind, function, custom jsonscan.Value
	entry.Each(func(name string, v jsonscan.Value) {
		switch name {
		case "index":
			if v.IsNumber() {
				key = max(int(v.Int()), 0)
			}
		case "id":
			id = v
		case "type":
			kind = v
		case "function":
			function = v
		case "custom":
			custom = v
		}
	})
	switch {
	case hasContent(custom): // its input is free text, so it cannot be broken
		if !whole && c.findCall(key) != nil {
			r.callOutput(e, c, len(custom.Raw))
		} else if custom.Member("name").Filled() {
			r.startCall(e, c, key)
		}
	case hasContent(function):
		readChatFunction(r, e, c, key, hashOf(id), function, whole)
	case kind.Filled() && kind.Raw != `"function"` && kind.Raw != `"custom"`: // a server tool
		r.output(e, c, 0)
	}
}

func readChatFunction(r *Response, e *Event, c *Choice, key int, id uint64, function jsonscan.Value, whole bool) {
	var name, arguments jsonscan.Value
	function.Each(func(member string, v jsonscan.Value) {
		switch member {
		case "name":
			name = v
		case "arguments":
			arguments = v
		}
	})
	if !name.Filled() && !arguments.Filled() {
		return
	}
	// Gemini gives every call index 0, and others give no index, so a name after
	// a finished call starts another unless the id says that it is the same.
	k := c.findCall(key)
	if whole || k == nil || k.named && name.Filled() && !k.broken() &&
		(id != k.id && id != 0 || id == 0 && k.args.Whole() && arguments.Filled()) {
		k = c.addCall(key)
		k.id, k.legacy = id, key == legacyKey
	}
	if name.Filled() {
		k.named = true
		r.callOutput(e, c, 0)
	}
	r.arguments(e, c, k, arguments)
}
