// Package splice edits objects in a JSON document with sjson, and leaves every other byte alone.
//
// sjson copies all that it is given for each change: one change to each of 10,000 choices
// would take it 8 s. So it is given only the object to change, and [Edits] puts the changed
// objects back in one pass. Keys are plain names, with nothing of sjson's path syntax in them.
package splice

import (
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/finishline/finishline/internal/jsonscan"
)

const spaces = " \t\r\n"

// Edits collects changes to objects that were found in one document. The zero value is ready to use.
type Edits struct{ list []edit }

// An edit sets a member of the object at document[from:to], or removes it if value is "".
type edit struct {
	from, to   int
	key, value string
}

// Empty reports whether there is nothing to apply.
func (e *Edits) Empty() bool { return len(e.list) == 0 }

// Reset drops the changes collected so far.
func (e *Edits) Reset() { e.list = slices.Delete(e.list, 0, len(e.list)) }

// Set gives an object's member the raw JSON value, adding it last if it is
// absent. It does nothing to a value that is not an object.
func (e *Edits) Set(object jsonscan.Value, key string, raw []byte) {
	if object.IsObject() && strings.HasSuffix(object.Raw, "}") {
		e.list = append(e.list, edit{object.At, object.At + len(object.Raw), key, string(raw)})
	}
}

// SetText is like Set, with text as a JSON string.
func (e *Edits) SetText(object jsonscan.Value, key, text string) {
	e.Set(object, key, jsonscan.AppendQuoted(nil, text))
}

// Replace is like Set, for a member that was found in object. An absent one is left absent.
func (e *Edits) Replace(object, member jsonscan.Value, raw string) {
	object.Each(func(key string, v jsonscan.Value) {
		if v == member {
			e.Set(object, strings.Clone(key), []byte(raw))
		}
	})
}

// Remove takes members out of an object.
func (e *Edits) Remove(object jsonscan.Value, keys ...string) {
	for _, key := range keys {
		e.Set(object, key, nil)
	}
}

// Apply appends the edited document to dst and resets e. Of two changes to one member, the first is kept.
func (e *Edits) Apply(dst, document []byte) []byte {
	slices.SortStableFunc(e.list, func(a, b edit) int { return a.from - b.from })
	dst, _ = appendEdited(dst, document, 0, len(document), e.list)
	e.Reset()
	return dst
}

// appendEdited appends document[from:to] with the edits that lie in it, and returns the later edits.
func appendEdited(dst, document []byte, from, to int, edits []edit) ([]byte, []edit) {
	for len(edits) > 0 && edits[0].from < to {
		first, n := edits[0], 1
		for n < len(edits) && edits[n].from == first.from {
			n++
		}
		own, object := edits[:n], document[first.from:first.to]
		edits = edits[n:]
		if len(edits) > 0 && edits[0].from < first.to { // the objects inside it come first
			object, edits = appendEdited(nil, document, first.from, first.to, edits)
		}
		text := jsonscan.Exact(object).Raw
		for i, change := range own {
			if !slices.ContainsFunc(own[:i], func(earlier edit) bool { return earlier.key == change.key }) {
				text = change.applyTo(text)
			}
		}
		dst = slices.Grow(dst, to-from-(first.to-first.from)+len(text))
		dst, from = append(append(dst, document[from:first.from]...), text...), first.to
	}
	return append(dst, document[from:to]...), edits
}

// applyTo has sjson change an object, which it sees only in part. sjson would follow the first
// of two members with one name, where SDKs and providers take the last, and would add a member
// after the white space before the closing brace.
func (e edit) applyTo(object string) string {
	if e.value == "" {
		return Without(jsonscan.Value{Raw: object}, e.key)
	}
	start, previousEnd := 1, 0
	jsonscan.Value{Raw: object}.Each(func(key string, v jsonscan.Value) {
		if key == e.key && previousEnd > 0 {
			start = previousEnd + strings.IndexByte(object[previousEnd:], ',') + 1
		}
		previousEnd = v.At + len(v.Raw)
	})
	end := len(strings.TrimRight(object[:len(object)-1], spaces))
	edited, err := sjson.SetRaw("{"+object[start:end]+"}", e.key, e.value)
	if err != nil {
		return object
	}
	return object[:start] + edited[1:len(edited)-1] + object[end:]
}

// SetPath returns a copy of the document with raw JSON at a dotted path, making the objects
// on the way that are absent or null. A document that cannot take it comes back as it is.
func SetPath(document []byte, path, raw string) []byte {
	object := jsonscan.Of(document)
	if !object.Closed() {
		return document
	}
	key, rest, nested := strings.Cut(path, ".")
	for nested {
		member := object.Member(key)
		if !member.Exists() || member.Raw == "null" {
			raw, _ = sjson.SetRaw("{}", rest, raw) // it fails only for a path that is not plain
			break
		}
		object = member
		key, rest, nested = strings.Cut(rest, ".")
	}
	var edits Edits
	edits.Set(object, key, []byte(raw))
	return edits.Apply(nil, document)
}

// Without returns an object's JSON less the members with these keys.
func Without(object jsonscan.Value, keys ...string) string {
	text := object.Raw
	for _, key := range keys {
		text, _ = sjson.Delete(text, key) // it fails only for a path that is not plain
	}
	return text
}
