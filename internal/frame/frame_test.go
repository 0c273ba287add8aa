package frame

import (
	"slices"
	"strings"
	"testing"
)

// split feeds a new framing the pieces. It returns the frames, then what is left
// over, then "corrupt" if it was.
func split(contentType string, pieces ...string) (raws []string) {
	framing := For(contentType, true)
	var buf []byte
	for i, piece := range pieces {
		buf = append(buf, piece...)
		for n := framing.Split(buf); n != 0; n = framing.Split(buf) {
			if n == Corrupt {
				return append(raws, string(buf)+strings.Join(pieces[i+1:], ""), "corrupt")
			}
			raws, buf = append(raws, string(buf[:n])), buf[n:]
		}
	}
	return append(raws, string(buf))
}

func inPieces(stream string, size int) (pieces []string) {
	for piece := range slices.Chunk([]byte(stream), size) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

// view is a Frame that can be compared. Absent data is "".
type view struct {
	raw, name, data string
	fault, last     bool
}

func viewOf(f Frame) view {
	return view{string(f.Raw), string(f.Name), string(f.Data), f.Fault, f.Last}
}

var streams = map[string][]view{
	TypeSSE: {
		{raw: "\ufeffevent: start\r\ndata: {}\r\n\r\n", name: "start", data: "{}"},
		{raw: ": ping\n\n"},
		{raw: "data:{\ndata:}\r\r", data: "{\n}"},
		{raw: "{\n  \"error\": {}\n}\n\n", data: "{\n  \"error\": {}\n}"},
		{raw: "data: [DONE]\n\n", data: Done},
	},
	TypeLines: {
		{raw: "\ufeff{\"a\":\"\\n\"}\n", data: `{"a":"\n"}`},
		{raw: " \r\n"},
		{raw: " {} \r\n", data: "{}"},
	},
	TypeJSON: {
		{raw: "[{\n\"a\":[{\"b\":\"}]\\\"\\\\\"}]}", data: "{\n\"a\":[{\"b\":\"}]\\\"\\\\\"}]}"},
		{raw: "\n,\r\n{}", data: "{}"},
		{raw: "}"},
		{raw: `,"{"]`, last: true},
	},
	TypeEventStream: {
		{raw: encode(`{"a":1}`, ":message-type", "event", ":event-type", "messageStop"), name: "messageStop", data: `{"a":1}`},
		{raw: encode(`{}`, ":exception-type", "throttlingException", ":event-type", "x"), name: "throttlingException", data: "{}", fault: true},
		{raw: encode(``, ":error-code", "InternalError"), name: "InternalError", fault: true},
	},
}

func raws(frames []view) (all []string) {
	for _, f := range frames {
		all = append(all, f.raw)
	}
	return all
}

func TestSplitAtEveryByte(t *testing.T) {
	for contentType, frames := range streams {
		want := append(raws(frames), "")
		stream := strings.Join(want, "")
		for at := 1; at <= len(stream); at++ {
			for _, pieces := range [][]string{{stream[:at], stream[at:]}, inPieces(stream, at)} {
				if got := split(contentType, pieces...); !slices.Equal(got, want) {
					t.Fatalf("%q gives %q, want %q", pieces, got, want)
				}
			}
		}
	}
}

func TestParse(t *testing.T) {
	for contentType, frames := range streams {
		for _, want := range frames {
			if got := viewOf(For(contentType, true).Parse([]byte(want.raw))); got != want {
				t.Errorf("%s: got %#v, want %#v", contentType, got, want)
			}
		}
	}
}

func TestRest(t *testing.T) {
	for _, tt := range []struct {
		contentType, raw, data, missing string
		ok                              bool
	}{
		{TypeSSE, `data: {"a":1}`, `{"a":1}`, "\n\n", true},
		{TypeSSE, "data: [DONE]\r\n", Done, "\n", true},
		{TypeSSE, "data: {}\r", "{}", "\n\n", true},
		{TypeSSE, "{\"error\":{}}\n", `{"error":{}}`, "\n", true},
		{TypeSSE, ": pi", "", "\n\n", true},
		{contentType: TypeSSE, raw: `data: {"a":"}`},
		{contentType: TypeSSE, raw: "data: [DON"},
		{contentType: TypeSSE, raw: "data:"},
		{contentType: TypeSSE, raw: "event: stop\n"},
		{contentType: TypeSSE, raw: ": ping\nda"},
		{TypeLines, `{"done":true}`, `{"done":true}`, "\n", true},
		{TypeLines, " ", "", "\n", true},
		{contentType: TypeLines, raw: `{"a":{}`},
		{TypeJSON, "\r\n", "", "", true},
		{contentType: TypeJSON, raw: ","},
		{contentType: TypeJSON, raw: `,{"a":{}`},
		{contentType: TypeEventStream, raw: encode("{}")[:17]},
	} {
		f, missing, ok := For(tt.contentType, true).Rest([]byte(tt.raw))
		if ok != tt.ok || ok && (string(f.Raw) != tt.raw || string(f.Data) != tt.data || missing != tt.missing) {
			t.Errorf("%s %q: got %#v, %q, %t", tt.contentType, tt.raw, viewOf(f), missing, ok)
		}
	}
}

func TestAppendEdited(t *testing.T) {
	for _, tt := range [][3]string{
		{TypeSSE, "event: e\r\ndata:{}\r\n\r\n", "event: e\r\ndata:{\"b\":2}\r\n\r\n"},
		{TypeSSE, " {}\n\n", " {\"b\":2}\n\n"},
		{TypeSSE, ": ping\n\n", ": ping\n\n"},
		{TypeLines, "\ufeff {\"a\":1111}\r\n", "\ufeff {\"b\":2}\r\n"},
		{TypeLines, "\n", "\n"},
		{TypeJSON, "\n,\r\n{}", "\n,\r\n{\"b\":2}"},
		{TypeJSON, "\n]", "\n]"},
		{TypeEventStream, encode("{}", ":event-type", "e"), encode(`{"b":2}`, ":event-type", "e")},
		{TypeEventStream, encode(""), encode(`{"b":2}`)},
	} {
		raw := []byte(tt[1] + "the next frame")[:len(tt[1])]
		if got := string(For(tt[0], true).AppendEdited([]byte(">"), raw, []byte(`{"b":2}`))); got != ">"+tt[2] {
			t.Errorf("%s %q: got %q, want %q", tt[0], tt[1], got[1:], tt[2])
		}
	}
}

func TestAppend(t *testing.T) {
	named, last := Frame{Name: []byte("e"), Data: []byte("{}")}, Frame{Data: []byte(`{"a":1}`), Last: true}
	for _, tt := range []struct {
		contentType string
		frames      []Frame
		want        string
	}{
		{TypeSSE, []Frame{named, last, {Last: true}}, "event: e\ndata: {}\n\ndata: {\"a\":1}\n\n"},
		{TypeLines, []Frame{named, last, {Last: true}}, "{}\n{\"a\":1}\n"},
		{TypeJSON, []Frame{named, last}, "[{},\r\n{\"a\":1}]"},
		{TypeJSON, []Frame{named, {Last: true}}, "[{}]"},
		{TypeJSON, []Frame{{Last: true}}, "[]"},
		{TypeEventStream, []Frame{{Last: true}}, ""},
	} {
		var got []byte
		for i, f := range tt.frames {
			got = For(tt.contentType, true).Append(got, f, i == 0)
		}
		if string(got) != tt.want {
			t.Errorf("%s: got %q, want %q", tt.contentType, got, tt.want)
		}
	}
}

func TestFor(t *testing.T) {
	for contentType, stream := range map[string]bool{
		"Text/Event-Stream ; charset=utf-8": true, TypeLines: true, "application/ndjson": true, "application/jsonl": true,
		TypeEventStream: true, TypeJSON: false, "text/html": false, "": false,
	} {
		f := For(contentType, false)
		if (f != nil) != stream || TakesComments(f) != strings.HasPrefix(contentType, "Text/") {
			t.Errorf("%q: got %T, which takes comments: %t", contentType, f, TakesComments(f))
		}
	}
}

func TestReadingAFrameDoesNotAllocate(t *testing.T) {
	for contentType, frames := range streams {
		framing, raw := For(contentType, true), []byte(frames[0].raw)
		if n := testing.AllocsPerRun(10, func() { framing.Parse(raw[:framing.Split(raw)]) }); n != 0 {
			t.Errorf("%s: %v allocations", contentType, n)
		}
	}
}

func FuzzFraming(f *testing.F) {
	for _, frames := range streams {
		f.Add(strings.Join(raws(frames), ""), uint8(3))
	}
	f.Add(encode("{}", ":event-type", "e")[preludeSize:], uint8(16))
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		for contentType := range streams {
			checkStream(t, contentType, stream, int(size)+1)
		}
		// Random bytes never pass a checksum, so the header reader gets its own.
		at := min(int(size), len(stream))
		checkStream(t, TypeEventStream, withChecksums(stream[:at], stream[at:]), int(size)+1)
	})
}

func checkStream(t *testing.T, contentType, stream string, size int) {
	got := split(contentType, inPieces(stream, size)...)
	if want := split(contentType, stream); !slices.Equal(got, want) {
		t.Fatalf("%s: in pieces %q, at once %q", contentType, got, want)
	}
	if strings.Join(got, "") == stream+"corrupt" {
		got = got[:len(got)-1]
	}
	if strings.Join(got, "") != stream {
		t.Fatalf("%s: %q is not the whole stream", contentType, got)
	}
	framing := For(contentType, true)
	framing.Rest([]byte(got[len(got)-1]))
	for _, raw := range got[:len(got)-1] {
		f := framing.Parse([]byte(raw))
		if same := framing.AppendEdited(nil, f.Raw, f.Data); string(same) != raw {
			t.Fatalf("%s: %q with its own data became %q", contentType, raw, same)
		}
		if f.Data == nil {
			continue
		}
		edited := framing.AppendEdited(nil, f.Raw, []byte("{}"))
		if again := framing.Parse(edited); string(again.Data) != "{}" || again.Fault != f.Fault {
			t.Fatalf("%s: %q was edited to %q", contentType, raw, edited)
		}
	}
}
