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

// An edit replaces document[from:to] with text[start:end].
type edit struct{ from, to, start, end int }

// Empty reports whether there is nothing to apply.
func (e *Edits) Empty() bool { return len(e.list) == 0 }

// Reset drops the changes collected so far.
func (e *Edits) Reset() { e.list, e.text = e.list[:0], e.text[:0] }

// Replace puts raw JSON in the place of an existing value.
func (e *Edits) Replace(old jsonscan.Value, raw string) {
	start := len(e.text)
	e.text = append(e.text, raw...)
	e.list = append(e.list, edit{old.At, old.At + len(old.Raw), start, len(e.text)})
}

// Set gives an object's member the raw JSON value, adding it last if it is absent.
func (e *Edits) Set(object jsonscan.Value, key string, raw []byte) {
	from, to, ok := e.place(object, key)
	if ok {
		e.text = append(e.text, raw...)
		e.commit(from, to)
	}
}

// SetText is like Set, with text as a JSON string.
func (e *Edits) SetText(object jsonscan.Value, key, text string) {
	from, to, ok := e.place(object, key)
	if ok {
		e.text = jsonscan.AppendQuoted(e.text, text)
		e.commit(from, to)
	}
}

// place finds the bytes that a member's new value replaces. For a new member it
// also writes what goes before the value.
func (e *Edits) place(object jsonscan.Value, key string) (from, to int, ok bool) {
	if !object.IsObject() || !strings.HasSuffix(object.Raw, "}") {
		return 0, 0, false
	}
	if old := object.Member(key); old.Exists() {
		return old.At, old.At + len(old.Raw), true
	}
	at := object.At + len(strings.TrimRight(object.Raw[:len(object.Raw)-1], " \t\r\n"))
	if object.Filled() || slices.ContainsFunc(e.list, func(d edit) bool { return d.from == at }) {
		e.text = append(e.text, ',')
	}
	e.text = append(jsonscan.AppendQuoted(e.text, key), ':')
	return at, at, true
}

// commit makes an edit of the text written since the last one.
func (e *Edits) commit(from, to int) {
	start := 0
	if len(e.list) > 0 {
		start = e.list[len(e.list)-1].end
	}
	e.list = append(e.list, edit{from, to, start, len(e.text)})
}

// Apply appends the edited document to dst and resets e. Of two changes that
// overlap, the one that starts first is kept.
func (e *Edits) Apply(dst, document []byte) []byte {
	slices.SortStableFunc(e.list, func(a, b edit) int { return a.from - b.from })
	dst = slices.Grow(dst, len(document)+len(e.text))
	done := 0
	for _, d := range e.list {
		if d.from >= done {
			dst = append(append(dst, document[done:d.from]...), e.text[d.start:d.end]...)
			done = d.to
		}
	}
	e.Reset()
	return append(dst, document[done:]...)
}

// SetPath returns a copy of the document with raw JSON at a dotted path, making
// the objects on the way. A document that cannot take it comes back as it is.
func SetPath(document []byte, path, raw string) []byte {
	edited, err := sjson.SetRawBytes(document, path, []byte(raw))
	if err != nil {
		return document
	}
	return edited
}
