package sse

import (
	"bytes"
	"slices"
)

// Event is one event. Its slices point into the bytes that it was parsed from,
// except for Data that spans several lines.
type Event struct {
	Raw  []byte // every byte of the event, comments and line ends included
	Name []byte // the "event" field
	Data []byte // the "data" fields joined with LF; nil if there is none
}

var bom = []byte("\ufeff")

// Parse reads the fields of one event, as delimited by [Splitter.Split].
func Parse(raw []byte) Event {
	event := Event{Raw: raw}
	joined := false
	for rest := bytes.TrimPrefix(raw, bom); len(rest) > 0; {
		var line []byte
		line, _, rest = cutLine(rest)
		if value, ok := field(line, "data"); ok {
			if event.Data == nil {
				event.Data = value
				continue
			}
			if !joined {
				event.Data, joined = slices.Clone(event.Data), true
			}
			event.Data = append(append(event.Data, '\n'), value...)
		} else if value, ok := field(line, "event"); ok {
			event.Name = value
		}
	}
	return event
}

// AppendWithData appends the event to dst with data in place of its own. Other
// fields, comments, spacing and line ends stay as they were. A line end in data
// starts a new data line. An event that has no data is appended unchanged.
func (e Event) AppendWithData(dst, data []byte) []byte {
	rest := bytes.TrimPrefix(e.Raw, bom)
	dst = append(dst, e.Raw[:len(e.Raw)-len(rest)]...)
	linesLeft, more := dataLines(rest), true
	for len(rest) > 0 {
		var line, end, piece, pieceEnd []byte
		line, end, rest = cutLine(rest)
		value, isData := field(line, "data")
		if !isData {
			if !more && len(line) == 0 && end[0] == '\n' && bytes.HasSuffix(dst, []byte{'\r'}) {
				dst = append(dst, '\n') // a dropped line must not join a CR and an LF into one line end
			}
			dst = append(append(dst, line...), end...)
			continue
		}
		linesLeft--
		for first := true; more && (first || linesLeft == 0); first = false {
			piece, pieceEnd, data = cutLine(data)
			more = len(pieceEnd) > 0
			dst = appendField(dst, line[:len(line)-len(value)], piece)
			dst = append(dst, end...)
			if len(end) == 0 && more {
				dst = append(dst, '\n')
			}
		}
	}
	return dst
}

func dataLines(rest []byte) (n int) {
	for len(rest) > 0 {
		var line []byte
		line, _, rest = cutLine(rest)
		if _, ok := field(line, "data"); ok {
			n++
		}
	}
	return n
}

// appendField writes a data line with the given prefix, completing the prefix
// where the value would otherwise be misread.
func appendField(dst, prefix, value []byte) []byte {
	if len(value) > 0 && (len(prefix) == len("data") || value[0] == ' ') {
		prefix = []byte("data: ")
	}
	return append(append(dst, prefix...), value...)
}

// Append appends a new event to dst. An empty name is left out; a name must not
// hold a line end.
func Append(dst []byte, name string, data []byte) []byte {
	if name != "" {
		dst = append(append(append(dst, "event: "...), name...), '\n')
	}
	for {
		line, end, rest := cutLine(data)
		dst = append(append(append(dst, "data: "...), line...), '\n')
		if len(end) == 0 {
			return append(dst, '\n')
		}
		data = rest
	}
}

func cutLine(buf []byte) (line, end, rest []byte) {
	at := lineEnd(buf, 0)
	next := min(at+1, len(buf))
	if next < len(buf) && buf[at] == '\r' && buf[next] == '\n' {
		next++
	}
	return buf[:at], buf[at:next], buf[next:]
}

// field returns the value of a line that sets the named field.
func field(line []byte, name string) (value []byte, ok bool) {
	if len(line) < len(name) || string(line[:len(name)]) != name {
		return nil, false
	}
	value = line[len(name):]
	if len(value) == 0 {
		return value, true
	}
	if value[0] != ':' {
		return nil, false
	}
	if len(value) > 1 && value[1] == ' ' {
		return value[2:], true
	}
	return value[1:], true
}
