package frame

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/aws/smithy-go/eventstream"
)

// encode has the SDK write a message with these header names and values.
func encode(payload string, headers ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for pair := range slices.Chunk(headers, 2) {
		message.Headers.Set(pair[0], eventstream.StringValue(pair[1]))
	}
	return string(encodeMessage(message))
}

func encodeMessage(message eventstream.Message) []byte {
	var out bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&out, message); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func decode(t *testing.T, raw []byte) eventstream.Message {
	t.Helper()
	from := bytes.NewReader(raw)
	message, err := eventstream.NewDecoder().Decode(from, nil)
	if err != nil || from.Len() > 0 {
		t.Fatalf("the SDK reads %q with %v and %d bytes left", raw, err, from.Len())
	}
	return message
}

func withCRC(b []byte) []byte { return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

func prelude(total, headers uint32) []byte {
	return withCRC(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, total), headers))
}

// withChecksums makes a message with right lengths and checksums around any headers.
func withChecksums(headers, payload string) string {
	total := preludeSize + len(headers) + len(payload) + crcSize
	return string(withCRC(append(prelude(uint32(total), uint32(len(headers))), headers+payload...)))
}

func TestEventStreamKeepsEveryKindOfHeader(t *testing.T) {
	var message eventstream.Message
	for i, value := range []eventstream.Value{
		eventstream.BoolValue(true), eventstream.BoolValue(false), eventstream.Int8Value(1), eventstream.Int16Value(2),
		eventstream.Int32Value(3), eventstream.Int64Value(4), eventstream.BytesValue("five"),
		eventstream.TimestampValue(time.Unix(6, 0)), eventstream.UUIDValue{7},
	} {
		message.Headers.Set(string(rune('a'+i)), value)
	}
	message.Headers.Set(":event-type", eventstream.StringValue("messageStop"))
	message.Payload = []byte(`{"stopReason":"end_turn"}`)
	raw := encodeMessage(message)

	if f := (eventStream{}).Parse(raw); string(f.Name) != "messageStop" || !bytes.Equal(f.Data, message.Payload) {
		t.Errorf("got %#v", viewOf(f))
	}
	want := decode(t, raw)
	want.Payload = []byte(`{"stopReason":"tool_use","more":1}`)
	if got := decode(t, eventStream{}.AppendEdited(nil, raw, want.Payload)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheSDKReadsAnAppendedFrame(t *testing.T) {
	for kind, fault := range map[string]bool{"event": false, "exception": true} {
		out := eventStream{}.Append([]byte(">"), Frame{Name: []byte("name"), Data: []byte("{}"), Fault: fault}, false)
		message := decode(t, out[1:])
		for header, want := range map[string]string{":message-type": kind, ":" + kind + "-type": "name", ":content-type": TypeJSON} {
			if got := message.Headers.Get(header); got != eventstream.StringValue(want) {
				t.Errorf("%s: %s is %v, want %s", kind, header, got, want)
			}
		}
		if out[0] != '>' || string(message.Payload) != "{}" {
			t.Errorf("%s: got %q", kind, out)
		}
	}
}

func TestEventStreamNoticesDamage(t *testing.T) {
	sound := encode("{}", ":event-type", "e")
	damaged := [][]byte{prelude(15, 0), prelude(20, 5), prelude(20, 1<<32-1), []byte("<html>Bad Gateway</html>")}
	for at := range len(sound) {
		raw := []byte(sound)
		raw[at] ^= 1
		damaged = append(damaged, raw)
	}
	for _, raw := range damaged {
		if got := (eventStream{}).Split(raw); got != Corrupt {
			t.Errorf("Split(%q) = %d", raw, got)
		}
	}
}

func TestEventStreamSkipsMalformedHeaders(t *testing.T) {
	for _, headers := range []string{"\x05ab", "\x01a", "\x01a\x0a", "\x01a\x07\x00", "\x0b:event-type\x07\x00\x09x", "\x01a\x05123"} {
		if f := (eventStream{}).Parse([]byte(withChecksums(headers, "{}"))); f.Name != nil || string(f.Data) != "{}" {
			t.Errorf("%q: got %#v", headers, viewOf(f))
		}
	}
}
