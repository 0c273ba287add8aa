package dialect

import (
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// legacyKey is the key of the one call in the function_call member.
const legacyKey = -1

// fragment is an entry of tool_calls: a whole call, or a part of one.
type fragment struct {
	entry, index, id, kind    jsonscan.Value
	function, name, arguments jsonscan.Value
	custom                    jsonscan.Value
	key                       int  // its index, or else its position
	keyed                     bool // its key is an index, not a position
	alone                     bool // it is its chunk's only entry
	surplus                   bool // its arguments are an empty object that adds nothing
	whole                     bool // it is a call of its own, whatever its index and id
}

// readChatCalls reads the tool_calls of a message or a delta.
func readChatCalls(r *Response, e *Event, c *Choice, calls jsonscan.Value, whole bool) {
	if calls.IsObject() { // older TGI
		readChatCall(r, e, c, &fragment{entry: calls, alone: true, whole: whole})
	}
	for position, entry := range calls.Items() {
		isLast := !strings.Contains(calls.Raw[entry.At-calls.At+len(entry.Raw):], ",")
		readChatCall(r, e, c, &fragment{entry: entry, key: position, alone: position == 0 && isLast, whole: whole})
	}
}

func readChatCall(r *Response, e *Event, c *Choice, f *fragment) {
	f.entry.Each(func(name string, v jsonscan.Value) {
		switch name {
		case "index":
			if v.IsNumber() {
				f.index, f.key, f.keyed = v, max(int(v.Int()), 0), true
			}
		case "id":
			f.id = v
		case "type":
			f.kind = v
		case "function":
			f.function = v
		case "custom":
			f.custom = v
		}
	})
	var k *call
	switch {
	case hasContent(f.custom):
		k = readCustomCall(r, e, c, f)
	case !hasContent(f.function) && f.kind.Filled() && f.kind.Raw != `"function"` && f.kind.Raw != `"custom"`: // a server tool
		r.output(e, c, 0)
		k = c.callOf(f)
		if k == nil || !f.keyed && f.idHash() != 0 && f.idHash() != k.id {
			k = c.addChatCall(f)
			k.server = true
		}
	default:
		k = readChatFunction(r, e, c, f)
	}
	switch {
	case !r.chat.reshapes:
	case k != nil:
		r.reshape(e, c, k, f)
	case !f.whole:
		renumberPlaceholder(e, c, f)
	}
}

// readCustomCall reads a call whose input is free text, and so cannot be broken.
func readCustomCall(r *Response, e *Event, c *Choice, f *fragment) *call {
	f.name = f.custom.Member("name")
	k := c.callOf(f)
	if f.name.Filled() && (k == nil || f.begins(k)) {
		k = c.addChatCall(f)
	}
	if k != nil {
		k.opaque, k.named = true, k.named || f.name.Filled()
		r.callOutput(e, c, len(f.custom.Raw))
	}
	return k
}

// readChatFunction returns the call that a fragment is of, or nil for a placeholder.
func readChatFunction(r *Response, e *Event, c *Choice, f *fragment) *call {
	f.function.Each(func(member string, v jsonscan.Value) {
		switch member {
		case "name":
			f.name = v
		case "arguments":
			f.arguments = v
		}
	})
	k := c.callOf(f)
	switch {
	case k == nil && !f.name.Filled() && !f.arguments.Filled() && (f.whole || f.idHash() == 0):
		return nil
	case k == nil, f.begins(k):
		k = c.addChatCall(f)
	}
	e.Content |= CallPart
	if r.chat.reshapes && !f.whole && dropRepeats(e, c, k, f) {
		return k
	}
	if f.name.Filled() {
		if r.Calls.wanted && !k.named && !k.legacy {
			k.kept = r.Calls.add(strconv.Itoa(k.shape.index), f.name)
		}
		if k.kept != nil && (k.named && k.name != hashOf(f.name) || !k.named && !k.args.Empty()) {
			k.kept.InDoubt = true
		}
		k.named, k.name = true, hashOf(f.name)
		r.callOutput(e, c, 0)
	}
	// Converters of Anthropic's stream send {} as an object beside the real arguments.
	switch {
	case f.arguments.Filled() && k.shape.emptyArgs.revise(`""`):
		k.args, k.shape.emptyArgs = jsonscan.Validator{}, nil
	case !f.hasEmptyObject():
	case k.args.Empty():
		k.args.Write([]byte(f.arguments.Raw))
	default:
		f.surplus = true
	}
	r.arguments(e, c, k, f.arguments)
	return k
}

// hasEmptyObject reports whether the arguments are {}, or [] as PHP writes that.
func (f *fragment) hasEmptyObject() bool {
	return !f.arguments.Filled() && (f.arguments.IsObject() || f.arguments.IsArray())
}

func (f *fragment) idHash() uint64 {
	if !f.id.IsString() {
		return 0
	}
	return hashOf(f.id)
}

// callOf returns the earlier call that a fragment may be a part of, or nil.
func (c *Choice) callOf(f *fragment) *call {
	if f.whole || len(c.calls) == 0 {
		return nil
	}
	if id := f.idHash(); id != 0 {
		for i := len(c.calls) - 1; i >= 0; i-- {
			if k := &c.calls[i]; k.id == id && (k.key == f.key || !f.keyed) {
				return k
			}
		}
	}
	k, last := c.findCall(f.key), &c.calls[len(c.calls)-1]
	// Calls that began side by side in one chunk may go on side by side, with only their arguments.
	sideBySide := k != nil && !f.alone && !f.name.Filled() && f.key <= last.key && !k.args.Whole()
	if f.keyed || sideBySide {
		return k
	}
	return last
}

// begins reports whether a fragment begins another call, though it has k's index.
// Gemini gives every call index 0, and others give none. In doubt it does not,
// since one call must never be made two.
func (f *fragment) begins(k *call) bool {
	if k.server && !f.keyed {
		return f.name.Filled() && f.idHash() != k.id
	}
	if !k.named || !f.name.Filled() || k.broken() {
		return false
	}
	otherName := hashOf(f.name) != k.name
	if id := f.idHash(); id != 0 {
		return id != k.id && (k.id != 0 || otherName || k.args.Whole())
	}
	return k.args.Whole() && (otherName || f.arguments.Filled() || f.arguments.IsObject())
}

func (c *Choice) addChatCall(f *fragment) *call {
	k := c.addCall(f.key)
	k.id, k.legacy, k.shape.index = f.idHash(), f.key == legacyKey, c.chat.indexed
	if !k.legacy {
		c.chat.indexed++
	}
	return k
}
