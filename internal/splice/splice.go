// Package splice edits a JSON document and leaves every other byte alone.
//
// [SetPath] has sjson make the members that it adds, but puts them in place itself,
// because sjson would drop the white space around a document, add a member after
// the white space before a closing brace, and follow the first of two members
// with one name, where SDKs and providers take the last.
//
// [Edits] is ours, because sjson copies the document for each change: one change
// to each of 10,000 choices takes it 8 s, and Edits 5 ms.
package splice

import (
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Edits collects changes to values that were found in one document, to apply
// them in a single pass. The zero value is ready to use.
type Edits struct{ list []edit }

// An edit puts text in the place of document[from:to]. One that adds a member
// has from equal to to, and the member's key.
type edit struct {
	from, to  int
	key, text string
}

// Empty reports whether there is nothing to apply.
func (e *Edits) Empty() bool { return len(e.list) == 0 }

// Reset drops the changes collected so far.
func (e *Edits) Reset() { e.list = slices.Delete(e.list, 0, len(e.list)) }

// Replace puts raw JSON in the place of a value. An absent one is left absent.
func (e *Edits) Replace(old jsonscan.Value, raw string) {
	if old.Exists() {
		e.list = append(e.list, edit{from: old.At, to: old.At + len(old.Raw), text: strings.Clone(raw)})
	}
}

// Set gives an object's member the raw JSON value, adding it last if it is
// absent. It does nothing to a value that is not an object.
func (e *Edits) Set(object jsonscan.Value, key string, raw []byte) {
	if !object.IsObject() || !strings.HasSuffix(object.Raw, "}") {
		return
	}
	if old := object.Member(key); old.Exists() {
		e.Replace(old, string(raw))
		return
	}
	end := object.At + len(upToLastMember(object))
	e.list = append(e.list, edit{end, end, key, string(jsonscan.AppendQuoted(nil, key)) + ":" + string(raw)})
}

// SetText is like Set, with text as a JSON string.
func (e *Edits) SetText(object jsonscan.Value, key, text string) {
	e.Set(object, key, jsonscan.AppendQuoted(nil, text))
}

// upToLastMember returns an object without its closing brace and the white space before that.
func upToLastMember(object jsonscan.Value) string {
	return strings.TrimRight(object.Raw[:len(object.Raw)-1], " \t\r\n")
}

// Apply appends the edited document to dst and resets e. Of two changes that
// overlap, the one that starts first is kept; of two to one value or member, the
// one that was made first.
func (e *Edits) Apply(dst, document []byte) []byte {
	slices.SortStableFunc(e.list, func(a, b edit) int { return a.from - b.from })
	size := len(document)
	for _, change := range e.list {
		size += len(",") + len(change.text)
	}
	dst = slices.Grow(dst, size)
	done := 0
	for i, change := range e.list {
		if change.from < done || e.isRepeat(i) {
			continue
		}
		dst = append(dst, document[done:change.from]...)
		if change.from == change.to && dst[len(dst)-1] != '{' {
			dst = append(dst, ',')
		}
		dst, done = append(dst, change.text...), change.to
	}
	e.Reset()
	return append(dst, document[done:]...)
}

// isRepeat reports whether edit i of the sorted list has the place and key of an earlier one.
func (e *Edits) isRepeat(i int) bool {
	for j := i - 1; j >= 0 && e.list[j].from == e.list[i].from; j-- {
		if e.list[j].key == e.list[i].key {
			return true
		}
	}
	return false
}

// SetPath returns a copy of the document with raw JSON at a dotted path of plain
// keys, making the objects on the way that are absent or null. A document that
// cannot take it comes back as it is.
func SetPath(document []byte, path, raw string) []byte {
	target := jsonscan.Of(document)
	if !target.Closed() {
		return document
	}
	for path != "" { // follow the part of the path that exists
		key, rest, _ := strings.Cut(path, ".")
		member := target.Member(key)
		if !member.Exists() {
			break
		}
		target, path = member, rest
	}
	var err error
	switch {
	case path == "": // raw replaces the value that is there
	case target.Raw == "null":
		raw, err = sjson.SetRaw(target.Raw, path, raw)
	case target.IsObject() && strings.HasSuffix(target.Raw, "}"):
		members := upToLastMember(target)
		raw, err = sjson.SetRaw("{}", path, raw)
		raw = strings.TrimSuffix(strings.TrimPrefix(raw, "{"), "}")
		if members != "{" {
			raw = "," + raw
		}
		target.At, target.Raw = target.At+len(members), ""
	default:
		return document
	}
	if err != nil {
		return document
	}
	return slices.Concat(document[:target.At], []byte(raw), document[target.At+len(target.Raw):])
}

// Without returns an object's JSON less the members with these plain keys.
func Without(object jsonscan.Value, keys ...string) string {
	text := object.Raw
	for _, key := range keys {
		text, _ = sjson.Delete(text, key) // it fails only for a path that is not plain
	}
	return text
}
