package frame

import (
	"bytes"

	"github.com/finishline/finishline/internal/jsonscan"
)

// lines is newline-delimited JSON.
type lines struct{ scanned int }

func (l *lines) Split(buf []byte) int {
	at := bytes.IndexByte(buf[l.scanned:], '\n')
	if at < 0 {
		l.scanned = len(buf)
		return 0
	}
	n := l.scanned + at + 1
	l.scanned = 0
	return n
}

func (*lines) Parse(raw []byte) Frame {
	return Frame{Raw: raw, Data: trim(raw)}
}

func (l *lines) Rest(raw []byte) (Frame, string, bool) {
	f := l.Parse(raw)
	whole := f.Data == nil || jsonscan.Of(f.Data).Closed()
	if whole {
		l.scanned = 0
	}
	return f, "\n", whole
}

func (*lines) AppendEdited(dst, raw, data []byte) []byte {
	return replace(dst, raw, trim(raw), data)
}

func (*lines) Append(dst []byte, f Frame, _ bool) []byte {
	if f.Data == nil {
		return dst
	}
	return append(append(dst, f.Data...), '\n')
}
