package frame

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/aws/smithy-go/eventstream"
)

// eventStream is AWS's binary framing: total length, headers length, a CRC of
// those two, the headers, the payload, and a CRC of it all. Frames are read in
// place, since the SDK's decoder copies each one; the SDK writes them.
type eventStream struct{}

const (
	preludeSize = 12
	crcSize     = 4
)

func (eventStream) Split(buf []byte) int {
	if len(buf) < preludeSize {
		return 0
	}
	total, headers := int64(binary.BigEndian.Uint32(buf)), int64(binary.BigEndian.Uint32(buf[4:]))
	switch {
	case !endsInCRC(buf[:preludeSize]) || total < preludeSize+headers+crcSize:
		return Corrupt
	case int64(len(buf)) < total:
		return 0
	case !endsInCRC(buf[:total]):
		return Corrupt
	}
	return int(total)
}

// endsInCRC reports whether b ends in the CRC of what comes before it.
func endsInCRC(b []byte) bool {
	at := len(b) - crcSize
	return crc32.ChecksumIEEE(b[:at]) == binary.BigEndian.Uint32(b[at:])
}

func (eventStream) Parse(raw []byte) Frame {
	end := preludeSize + int(binary.BigEndian.Uint32(raw[4:]))
	f := Frame{Raw: raw, Data: raw[end : len(raw)-crcSize]}
	for rest := raw[preludeSize:end]; len(rest) > 0; {
		var name, value []byte
		name, value, rest = cutHeader(rest)
		switch string(name) {
		case ":event-type":
			if !f.Fault {
				f.Name = value
			}
		case ":exception-type", ":error-code":
			f.Name, f.Fault = value, true
		}
	}
	return f
}

// valueSizes is the size of each header type's value; -1 where a length comes before the value.
var valueSizes = [...]int{0, 0, 1, 2, 4, 8, -1, -1, 8, 16}

// cutHeader takes the first header off b. It returns nothing for a malformed one.
func cutHeader(b []byte) (name, value, rest []byte) {
	kindAt := 1 + int(b[0])
	if kindAt >= len(b) || int(b[kindAt]) >= len(valueSizes) {
		return nil, nil, nil
	}
	size, rest := valueSizes[b[kindAt]], b[kindAt+1:]
	if size < 0 && len(rest) >= 2 {
		size, rest = int(binary.BigEndian.Uint16(rest)), rest[2:]
	}
	if size < 0 || size > len(rest) {
		return nil, nil, nil
	}
	return b[1:kindAt], rest[:size], rest[size:]
}

func (eventStream) Rest([]byte) (Frame, string, bool) { return Frame{}, "", false }

func (e eventStream) AppendEdited(dst, raw, data []byte) []byte {
	start := len(dst)
	dst = replace(dst, raw[:len(raw)-crcSize], e.Parse(raw).Data, data)
	head := dst[start:]
	binary.BigEndian.PutUint32(head, uint32(len(head)+crcSize))
	binary.BigEndian.PutUint32(head[8:], crc32.ChecksumIEEE(head[:8]))
	return binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(head))
}

func (eventStream) Append(dst []byte, f Frame, _ bool) []byte {
	if f.Data == nil {
		return dst
	}
	kind := "event"
	if f.Fault {
		kind = "exception"
	}
	message := eventstream.Message{Payload: f.Data}
	message.Headers.Set(":"+kind+"-type", eventstream.StringValue(f.Name))
	message.Headers.Set(":content-type", eventstream.StringValue(TypeJSON))
	message.Headers.Set(":message-type", eventstream.StringValue(kind))
	out := bytes.NewBuffer(dst)
	if err := eventstream.NewEncoder().Encode(out, message); err != nil {
		return dst // only a header over 32 KiB fails, and ours are constants
	}
	return out.Bytes()
}
