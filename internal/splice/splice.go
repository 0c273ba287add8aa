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
	size := len(document)
	for _, change := range e.list {
		size += len(`,"":`) + len(change.key) + len(change.value)
	}
	dst, _ = appendEdited(slices.Grow(dst, size), document, 0, len(document), e.list)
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
		dst, from = append(dst, document[from:first.from]...), first.to
		own, at := edits[:n], len(dst)
		dst, edits = appendEdited(dst, document, first.from, first.to, edits[n:]) // the objects inside it come first
		for i, change := range own {
			if !slices.ContainsFunc(own[:i], func(earlier edit) bool { return earlier.key == change.key }) {
				kept, rest := change.applyTo(jsonscan.Exact(dst[at:]))
				dst = append(dst[:at+kept], rest...)
			}
		}
	}
	return append(dst, document[from:to]...), edits
}

// applyTo has sjson change an object. It returns how many bytes at the start stay, and the new rest.
//
// sjson is shown the object from the member to change, or from the last. It would otherwise follow
// the first of two members with one name, where SDKs and providers take the last. It is not shown
// the white space before the closing brace, after which it would add a member.
func (e edit) applyTo(object jsonscan.Value) (kept int, rest string) {
	if e.value == "" {
		return 0, Without(object, e.key)
	}
	text, found, previousEnd := object.Raw, false, 0
	object.Each(func(key string, v jsonscan.Value) {
		if key == e.key || !found {
			kept, found = previousEnd, key == e.key
		}
		previousEnd = v.At + len(v.Raw)
	})
	kept += strings.IndexAny(text[kept:], "{,") + 1
	end := len(strings.TrimRight(text[:len(text)-1], spaces))
	edited, err := sjson.SetRaw("{"+text[kept:end]+"}", e.key, e.value)
	if err != nil {
		return len(text), ""
	}
	return kept, edited[1:len(edited)-1] + text[end:]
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
