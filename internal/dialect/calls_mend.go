package dialect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// Mend is what a call is to become.
type Mend struct {
	*Call
	NewName      string
	NewArguments []byte // nil leaves them

	written bool // some delta has been given the new arguments
}

// mends edit the calls of a whole body, or of a stream's frames as they leave.
type mends struct {
	list  []Mend
	items map[string]string // the key of the call in each item or block, where that is its id
	edit  func(m *mends, edits *splice.Edits, doc jsonscan.Value)
}

// Mending returns what makes these changes in a response of the API, which must be one that checks calls.
func (api *API) Mending(list []Mend) Joiner {
	return &mends{list: list, items: map[string]string{}, edit: api.mendCalls}
}

// ChecksCalls reports whether the API's calls are kept and can be mended.
func (api *API) ChecksCalls() bool { return api.mendCalls != nil }

func (m *mends) Join(f *frame.Frame, doc jsonscan.Value) Joined {
	var edits splice.Edits
	m.edit(m, &edits, doc)
	return Joined{Data: edits.Apply(nil, f.Data)}
}

func (*mends) End() Joined { return Joined{} }

// name mends the name in an object. A name's mend is the same in every call.
func (m *mends) name(edits *splice.Edits, object jsonscan.Value) {
	for i := range m.list {
		if k := &m.list[i]; k.NewName != k.Name && object.Member("name").Text() == k.Name {
			edits.SetText(object, "name", k.NewName)
		}
	}
}

// whole mends an object that has a call's name, and perhaps all its arguments under key.
// asText says that the API gives them in a string.
func (m *mends) whole(edits *splice.Edits, object jsonscan.Value, key string, asText bool) {
	m.name(edits, object)
	arguments := object.Member(key)
	text := arguments.Raw
	if asText && arguments.IsString() {
		text = arguments.Text()
	}
	for i := range m.list {
		switch k := &m.list[i]; {
		case k.NewArguments == nil || object.Member("name").Text() != k.Name || !sameJSON([]byte(text), k.Arguments):
		case asText:
			edits.SetText(object, key, string(k.NewArguments))
		default:
			edits.Set(object, key, k.NewArguments)
		}
	}
}

// delta mends a piece of the arguments of the call with this key. The first piece gets all of the new ones.
func (m *mends) delta(edits *splice.Edits, call string, object jsonscan.Value, key string) {
	if k := m.find(call); k != nil && object.Member(key).Filled() {
		text := string(k.NewArguments)
		if k.written {
			text = ""
		}
		k.written = true
		edits.SetText(object, key, text)
	}
}

// find returns the mend of the arguments of the call with this key, or nil.
func (m *mends) find(call string) *Mend {
	for i := range m.list {
		if k := &m.list[i]; k.key == call && k.NewArguments != nil {
			return k
		}
	}
	return nil
}

func mendChatCalls(m *mends, edits *splice.Edits, doc jsonscan.Value) {
	choice := doc.Get("choices.0")
	for entry := range entriesOf(choice.Member("delta")) {
		m.name(edits, entry.Member("function"))
		m.delta(edits, strconv.FormatInt(entry.Member("index").Int(), 10), entry.Member("function"), "arguments")
	}
	for entry := range entriesOf(choice.Member("message")) {
		m.whole(edits, entry.Member("function"), "arguments", true)
	}
}

// entriesOf yields the tool_calls of a message or a delta.
func entriesOf(part jsonscan.Value) iter.Seq[jsonscan.Value] {
	return func(yield func(jsonscan.Value) bool) {
		calls := part.Member("tool_calls")
		if calls.IsObject() && !yield(calls) {
			return
		}
		for _, entry := range calls.Items() {
			if !yield(entry) {
				return
			}
		}
	}
}

func mendOllamaCalls(m *mends, edits *splice.Edits, doc jsonscan.Value) {
	for entry := range entriesOf(doc.Member("message")) {
		function := entry.Member("function")
		m.whole(edits, function, "arguments", function.Member("arguments").IsString())
	}
}

func mendAnthropicCalls(m *mends, edits *splice.Edits, doc jsonscan.Value) {
	index := doc.Member("index").Raw
	if id := doc.Get("content_block.id").Raw; id != "" && m.find(id) != nil { // a lifted call
		m.items[strings.Clone(index)] = strings.Clone(id)
	}
	m.delta(edits, cmp.Or(m.items[index], index), doc.Member("delta"), "partial_json")
	blocks := []jsonscan.Value{doc.Member("content_block")}
	for _, block := range doc.Member("content").Items() {
		blocks = append(blocks, block)
	}
	for _, block := range blocks {
		if block.Member("type").Text() == "tool_use" {
			m.whole(edits, block, "input", false)
		}
	}
}

func mendResponsesCalls(m *mends, edits *splice.Edits, doc jsonscan.Value) {
	item, key := doc.Member("item"), itemKey(doc)
	switch doc.Member("type").Text() {
	case "response.output_item.added":
		m.items[strings.Clone(key)] = strings.Clone(item.Member("call_id").Raw)
	case "response.function_call_arguments.delta":
		m.delta(edits, m.items[key], doc, "delta")
	case "response.function_call_arguments.done":
		m.name(edits, doc)
		if k := m.find(m.items[key]); k != nil {
			edits.SetText(doc, "arguments", string(k.NewArguments))
		}
	}
	items := []jsonscan.Value{item}
	for _, item := range cmp.Or(doc.Member("response"), doc).Member("output").Items() {
		items = append(items, item)
	}
	for _, item := range items {
		if item.Member("type").Text() == "function_call" {
			m.whole(edits, item, "arguments", true)
		}
	}
}

// sameJSON reports whether two texts differ only in the white space between their tokens.
func sameJSON(a, b []byte) bool {
	var x, y bytes.Buffer
	return json.Compact(&x, a) == nil && json.Compact(&y, b) == nil && bytes.Equal(x.Bytes(), y.Bytes())
}
