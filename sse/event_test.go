package sse

import "testing"

func TestParse(t *testing.T) {
	const none = "(nil)"
	for _, tt := range []struct{ raw, name, data string }{
		{"data: a\n\n", "", "a"},
		{"data:a\r\n\r\n", "", "a"},
		{"data:  a \r\r", "", " a "},
		{"event: e\nid: 1\nretry: 5\ndata: a: b\n\n", "e", "a: b"},
		{"event: old\ndata: a\nevent:new\n\n", "new", "a"},
		{"data: a\n: note\ndata\ndata: b\n\n", "", "a\n\nb"},
		{"data\ndata\n\n", "", "\n"},
		{"data:\n\n", "", ""},
		{"\ufeffdata: a\n\n", "", "a"},
		{"data: a", "", "a"},
		{": data: a\n\n", "", none},
		{"database: a\n data: b\nDATA: c\nevents: d\n\n", "", none},
		{"", "", none},
	} {
		event := Parse([]byte(tt.raw))
		data := string(event.Data)
		if event.Data == nil {
			data = none
		}
		if string(event.Raw) != tt.raw || string(event.Name) != tt.name || data != tt.data {
			t.Errorf("Parse(%q) = %q, want name %q and data %q", tt.raw, event, tt.name, tt.data)
		}
	}
}

func TestAppendWithData(t *testing.T) {
	for _, tt := range []struct{ raw, data, want string }{
		{"data: a\n\n", "x", "data: x\n\n"},
		{"\ufeffevent: e\r\ndata:a\r\n: note\r\n\r\n", "x", "\ufeffevent: e\r\ndata:x\r\n: note\r\n\r\n"},
		{"data:a\nid: 1\ndata: b\n\n", "x\ny", "data:x\nid: 1\ndata: y\n\n"},
		{"data: a\ndata: b\n\n", "x", "data: x\n\n"},
		{"data: a\rdata: b\n\n", "x", "data: x\r\n\n"},
		{"data: a\r\r", "x\ny", "data: x\rdata: y\r\r"},
		{"data: a\n\n", "x\revent: y\r\nz", "data: x\ndata: event: y\ndata: z\n\n"},
		{"data:a\n\n", " x", "data:  x\n\n"},
		{"data\n\n", "x", "data: x\n\n"},
		{"data: a\n\n", "", "data: \n\n"},
		{"data: a", "x\ny", "data: x\ndata: y"},
		{": ping\n\n", "x", ": ping\n\n"},
	} {
		event := Parse([]byte(tt.raw))
		event.Data = []byte(tt.data) // only Raw decides the layout
		if got := string(event.AppendWithData([]byte(">"), event.Data)); got != ">"+tt.want {
			t.Errorf("%q with %q = %q, want %q", tt.raw, tt.data, got[1:], tt.want)
		}
	}
}

func TestAppend(t *testing.T) {
	for _, tt := range []struct{ name, data, want string }{
		{"", "a", "data: a\n\n"},
		{"e", "", "event: e\ndata: \n\n"},
		{"", "a\r\nb\rc\n", "data: a\ndata: b\ndata: c\ndata: \n\n"},
	} {
		if got := string(Append([]byte(">"), tt.name, []byte(tt.data))); got != ">"+tt.want {
			t.Errorf("Append(%q, %q) = %q, want %q", tt.name, tt.data, got[1:], tt.want)
		}
	}
}

func TestAnOrdinaryEventDoesNotAllocate(t *testing.T) {
	raw, out := []byte("event: delta\r\ndata: {\"text\":\"hi\"}\r\n\r\n"), make([]byte, 0, 64)
	var splitter Splitter
	if n := testing.AllocsPerRun(10, func() {
		event := Parse(raw[:splitter.Split(raw)])
		out = event.AppendWithData(out[:0], event.Data)
	}); n != 0 || string(out) != string(raw) {
		t.Errorf("%v allocations for %q", n, out)
	}
}
