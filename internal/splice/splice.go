// Package splice edits a JSON document and leaves every other byte alone.
package splice

import (
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Edits collects changes to values that were found in one document, to apply
// them in a single pass. The zero value is ready to use.
type Edits struct {
	list []edit
	text []byte
}

// An edit replaces document[from:to] with text[start:end]. One that adds a
// member replaces nothing, and has the member's key.
type edit struct {
	from, to, start, end int
	key                  string
}

// Empty reports whether there is nothing to apply.
func (e *Edits) Empty() bool { return len(e.list) == 0 }

// Reset drops the changes collected so far.
func (e *Edits) Reset() { e.list, e.text = e.list[:0], e.text[:0] }

// Replace puts raw JSON in the place of a value. An absent one is left absent.
func (e *Edits) Replace(old jsonscan.Value, raw string) {
	if old.Exists() {
		d := edit{from: old.At, to: old.At + len(old.Raw), start: len(e.text)}
		e.commit(d, append(e.text, raw...))
	}
}

// Set gives an object's member the raw JSON value, adding it last if it is
// absent. It does nothing to a value that is not an object.
func (e *Edits) Set(object jsonscan.Value, key string, raw []byte) {
	if d, ok := e.place(object, key); ok {
		e.commit(d, append(e.text, raw...))
	}
}

// SetText is like Set, with text as a JSON string.
func (e *Edits) SetText(object jsonscan.Value, key, text string) {
	if d, ok := e.place(object, key); ok {
		e.commit(d, jsonscan.AppendQuoted(e.text, text))
	}
}

// place begins the edit that sets a member. For a new member it writes the key.
func (e *Edits) place(object jsonscan.Value, key string) (d edit, ok bool) {
	if !object.IsObject() || !strings.HasSuffix(object.Raw, "}") {
		return edit{}, false
	}
	start := len(e.text)
	if old := object.Member(key); old.Exists() {
		return edit{from: old.At, to: old.At + len(old.Raw), start: start}, true
	}
	at := object.At + len(strings.TrimRight(object.Raw[:len(object.Raw)-1], " \t\r\n"))
	e.text = append(jsonscan.AppendQuoted(e.text, key), ':')
	return edit{from: at, to: at, start: start, key: key}, true
}

// commit completes an edit. text is e.text with the edit's value appended.
func (e *Edits) commit(d edit, text []byte) {
	d.end = len(text)
	e.list, e.text = append(e.list, d), text
}

// Apply appends the edited document to dst and resets e. Of two changes that
// overlap, the one that starts first is kept; of two to one value or member, the
// one that was made first.
func (e *Edits) Apply(dst, document []byte) []byte {
	slices.SortStableFunc(e.list, func(a, b edit) int { return a.from - b.from })
	dst = slices.Grow(dst, len(document)+len(e.text)+len(e.list))
	done := 0
	for i, d := range e.list {
		if d.from < done || e.addedBefore(i) {
			continue
		}
		dst = append(dst, document[done:d.from]...)
		if d.from == d.to && dst[len(dst)-1] != '{' {
			dst = append(dst, ',')
		}
		dst, done = append(dst, e.text[d.start:d.end]...), d.to
	}
	e.Reset()
	return append(dst, document[done:]...)
}

// addedBefore reports whether the sorted list's edit i repeats an earlier one.
func (e *Edits) addedBefore(i int) bool {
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
//
// sjson builds only the new part. Given the whole document it would drop white
// space, and would set the first of two members with one name, while the
// provider reads the last.
func SetPath(document []byte, path, raw string) []byte {
	object := jsonscan.Of(document)
	if !object.Closed() {
		return document
	}
	key, rest, nested := strings.Cut(path, ".")
	for nested && object.Member(key).IsObject() {
		object = object.Member(key)
		key, rest, nested = strings.Cut(rest, ".")
	}
	if nested {
		var err error
		if old := object.Member(key); old.Exists() && old.Raw != "null" {
			return document
		}
		if raw, err = sjson.SetRaw("{}", rest, raw); err != nil {
			return document
		}
	}
	var e Edits
	e.Set(object, key, []byte(raw))
	return e.Apply(nil, document)
}
