package capture

import (
	"encoding/json"
	"fmt"
	"net/textproto"
	"strconv"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/normalize"
)

// Facts are what the proxy knew of an attempt, and its bytes cannot show.
type Facts struct {
	Time                         time.Time // when it ended
	API, Provider, Preset, Model string
	Invocation, RequestID        string
	StreamType                   string             // the content type by which it was split; "" if it was read whole
	Failure                      *normalize.Failure // nil if none was recorded
	Connection                   call.Connection
	Omitted                      []Gap
	Blanked                      bool // a key was blanked in the body
}

// Gap is Size bytes that were left out, after the first At bytes of a saved body.
type Gap struct {
	At   int
	Size int64
}

// The headers that hold the facts, besides those of [Facts.texts].
const (
	fieldPrefix  = "Finishline-"
	fieldTime    = fieldPrefix + "Captured" // marks a file as a capture
	fieldFailure = fieldPrefix + "Failure"
	fieldOmitted = fieldPrefix + "Omitted"
	fieldBlanked = fieldPrefix + "Blanked"

	gapFormat = "%d bytes at %d"
)

type textField struct {
	name  string
	value *string
}

func (f *Facts) texts() []textField {
	return []textField{
		{fieldPrefix + "Api", &f.API},
		{fieldPrefix + "Provider", &f.Provider},
		{fieldPrefix + "Preset", &f.Preset},
		{fieldPrefix + "Model", &f.Model},
		{fieldPrefix + "Invocation-Id", &f.Invocation},
		{fieldPrefix + "Request-Id", &f.RequestID},
		{fieldPrefix + "Stream", &f.StreamType},
		{fieldPrefix + "Connection", (*string)(&f.Connection)},
	}
}

// appendTo appends the facts as header lines.
func (f *Facts) appendTo(dst []byte) []byte {
	dst = appendField(dst, fieldTime, f.Time.UTC().Format(time.RFC3339Nano))
	for _, text := range f.texts() {
		if *text.value != "" {
			dst = appendField(dst, text.name, Printable(call.Clip(*text.value)))
		}
	}
	if f.Failure != nil {
		failure, _ := json.Marshal(f.Failure) // strings and integers always marshal
		dst = appendField(dst, fieldFailure, string(failure))
	}
	for _, gap := range f.Omitted {
		dst = appendField(dst, fieldOmitted, fmt.Sprintf(gapFormat, gap.Size, gap.At))
	}
	if f.Blanked {
		dst = appendField(dst, fieldBlanked, "true")
	}
	return dst
}

// ReadFacts returns the facts in a file's head, or nil if the file is not a capture.
func ReadFacts(header textproto.MIMEHeader) (*Facts, error) {
	if header.Get(fieldTime) == "" {
		return nil, nil
	}
	unreadable := func(name string) error { return fmt.Errorf("it is a capture whose %s header cannot be read", name) }
	f := &Facts{Blanked: header.Get(fieldBlanked) != ""}
	if f.Time.UnmarshalText([]byte(header.Get(fieldTime))) != nil {
		return nil, unreadable(fieldTime)
	}
	for _, text := range f.texts() {
		*text.value = header.Get(text.name)
		if unquoted, err := strconv.Unquote(*text.value); err == nil && (*text.value)[0] == '"' {
			*text.value = unquoted
		}
	}
	if failure := header.Get(fieldFailure); failure != "" && json.Unmarshal([]byte(failure), &f.Failure) != nil {
		return nil, unreadable(fieldFailure)
	}
	for _, line := range header.Values(fieldOmitted) {
		var gap Gap
		if _, err := fmt.Sscanf(line, gapFormat, &gap.Size, &gap.At); err != nil {
			return nil, unreadable(fieldOmitted)
		}
		f.Omitted = append(f.Omitted, gap)
	}
	return f, nil
}

// Printable returns text as it is if that is one word of plain ASCII, and otherwise quoted.
func Printable(text string) string {
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || c == '"' {
			return strconv.QuoteToASCII(text)
		}
	}
	return text
}
