package main

import "testing"

func TestAnOddFramingKeepsTheData(t *testing.T) {
	odd := framing{crlf: true, noSpace: true, twoLines: true, comment: ": wait\n"}
	got := string(odd.rewrite([]byte("event: a\ndata: {\"b\":1,\"c\":2}\n\n")))
	if want := ": wait\r\nevent: a\r\ndata:{\"b\":1,\r\ndata:\"c\":2}\r\n\r\n"; got != want {
		t.Errorf("rewritten as %q, want %q", got, want)
	}
	if data := serverSentEvents(got); len(data) != 1 || data[0] != "{\"b\":1,\n\"c\":2}" {
		t.Errorf("read as %q", data)
	}
}
