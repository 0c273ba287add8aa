package frame

import "bytes"

// jsonArray is one JSON array of objects, sent in pieces. A frame is an object
// with the bracket or comma before it; the closing bracket is the last frame.
type jsonArray struct {
	scanned  int
	depth    int
	inString bool
	escaped  bool
}

func (a *jsonArray) Split(buf []byte) int {
	for i := a.scanned; i < len(buf); i++ {
		switch c := buf[i]; {
		case a.escaped:
			a.escaped = false
		case a.inString:
			a.escaped, a.inString = c == '\\', c != '"'
		case c == '"':
			a.inString = true
		case c == '{':
			a.depth++
		case c == '}' && a.depth > 1:
			a.depth--
		case c == '}', c == ']' && a.depth == 0:
			*a = jsonArray{}
			return i + 1
		}
	}
	a.scanned = len(buf)
	return 0
}

func (*jsonArray) Parse(raw []byte) Frame {
	f := Frame{Raw: raw, Last: bytes.HasSuffix(raw, []byte{']'})}
	if at := bytes.IndexByte(raw, '{'); at >= 0 && !f.Last {
		f.Data = raw[at:]
	}
	return f
}

func (*jsonArray) Rest(raw []byte) (Frame, string, bool) {
	return Frame{Raw: raw}, "", trim(raw) == nil
}

func (a *jsonArray) AppendEdited(dst, raw, data []byte) []byte {
	return replace(dst, raw, a.Parse(raw).Data, data)
}

func (*jsonArray) Append(dst []byte, f Frame, first bool) []byte {
	switch {
	case first:
		dst = append(dst, '[')
	case f.Data != nil:
		dst = append(dst, ",\r\n"...)
	}
	dst = append(dst, f.Data...)
	if f.Last {
		dst = append(dst, ']')
	}
	return dst
}
