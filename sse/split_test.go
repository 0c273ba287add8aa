package sse

import (
	"bufio"
	"errors"
	"flag"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
}

// split feeds a Splitter pieces of the sizes that next gives. It returns the
// events and then what is left over.
func split(stream string, next func() int) (events []string) {
	var splitter Splitter
	var buf []byte
	for stream != "" {
		size := min(next(), len(stream))
		buf, stream = append(buf, stream[:size]...), stream[size:]
		for n := splitter.Split(buf); n > 0; n = splitter.Split(buf) {
			events, buf = append(events, string(buf[:n])), buf[n:]
		}
	}
	return append(events, string(buf))
}

func every(size int) func() int { return func() int { return size } }

var long = "data: " + strings.Repeat("x", 1017) // its line end is the last byte of a search window

var splits = [][]string{
	{"data: a\n\n", "data: b\n\n", ""},
	{"data: a\r\n\r\n", "data: b\r\n\r\n", ""},
	{"data: a\r\r", "data: b\r\r", ""},
	{"data: a\n\r\n", "data: b\r\n\n", ""},
	{"data: a\r\r", "\n", "data: b\n\r", "x"},
	{"\ufeffevent: e\ndata: a\ndata: b\n\n", ": ping\n\n", "\n", "\r\n", "data: half"},
	{"data: a\r\n\r"},
	{"data: a\n"},
	{long + "\r\n\r\n", long + "x\n\n", long + long + "\r\r", ""},
}

func TestSplit(t *testing.T) {
	for _, want := range splits {
		stream := strings.Join(want, "")
		for size := 1; size <= len(stream); size++ {
			if got := split(stream, every(size)); !slices.Equal(got, want) {
				t.Fatalf("in pieces of %d: got %q, want %q", size, got, want)
			}
		}
	}
}

func TestAnySplitGivesTheSameEvents(t *testing.T) {
	tokens := rapid.SampledFrom([]string{"\n", "\r", "\r\n", "\n\n", "data", "data:", "data: ", "event: ", ":", " ", "{}", "é", long})
	rapid.Check(t, func(t *rapid.T) {
		stream := strings.Join(rapid.SliceOfN(tokens, 0, 40).Draw(t, "tokens"), "")
		got := split(stream, func() int { return rapid.IntRange(1, 1100).Draw(t, "size") })
		if want := split(stream, every(len(stream))); !slices.Equal(got, want) || strings.Join(got, "") != stream {
			t.Fatalf("got %q, want %q", got, want)
		}
		agreeWithReference(t, stream)
	})
}

func TestEvents(t *testing.T) {
	errReset := errors.New("reset")
	for name, tt := range map[string]struct {
		from io.Reader
		want []string
		err  error
	}{
		"empty":        {strings.NewReader(""), nil, nil},
		"unterminated": {iotest.OneByteReader(strings.NewReader("data: a\n\ndata: b")), []string{"data: a\n\n", "data: b"}, nil},
		"at the limit": {strings.NewReader("data: 12345678\n\n: b\n\n"), []string{"data: 12345678\n\n", ": b\n\n"}, nil},
		"too long":     {strings.NewReader(": a\n\ndata: 123456789\n\n"), []string{": a\n\n"}, bufio.ErrTooLong},
		"read error":   {io.MultiReader(strings.NewReader(": a\n\ndata: ha"), iotest.ErrReader(errReset)), []string{": a\n\n"}, errReset},
	} {
		var got []string
		var last error
		for event, err := range Events(tt.from, 16) {
			last = err
			if err == nil {
				got = append(got, string(event.Raw))
			}
		}
		if !slices.Equal(got, tt.want) || !errors.Is(last, tt.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, got, last, tt.want, tt.err)
		}
	}
}

var lineEnds = regexp.MustCompile("\r\n|\r|\n")

// reference returns the name and data of each event that has data, read in the
// plainest way.
func reference(stream string) (events [][2]string) {
	var name string
	var data []string
	for _, line := range append(lineEnds.Split(strings.TrimPrefix(stream, "\ufeff"), -1), "") {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if data != nil {
				events = append(events, [2]string{name, strings.Join(data, "\n")})
			}
			name, data = "", nil
		case key == "data":
			data = append(data, value)
		case key == "event":
			name = value
		}
	}
	return events
}

// agreeWithReference checks the events of a stream, and of the same stream with
// each event's data replaced.
func agreeWithReference(t interface{ Fatalf(string, ...any) }, stream string) {
	var got [][2]string
	var raw []byte
	var events []Event
	for event, err := range Events(strings.NewReader(stream), len(stream)+1) {
		if err != nil {
			t.Fatalf("%q: %v", stream, err)
		}
		if same := event.AppendWithData(nil, event.Data); string(same) != string(event.Raw) {
			t.Fatalf("%q with its own data became %q", event.Raw, same)
		}
		raw, events = append(raw, event.Raw...), append(events, Parse(slices.Clone(event.Raw)))
		if event.Data != nil {
			got = append(got, [2]string{string(event.Name), string(event.Data)})
		}
	}
	want := reference(stream)
	if !slices.Equal(got, want) || string(raw) != stream {
		t.Fatalf("%q: got %q from %q, want %q", stream, got, raw, want)
	}
	for _, data := range []string{"", "x", " x\n\n y\n"} {
		var edited []byte
		for _, event := range events {
			edited = event.AppendWithData(edited, []byte(data))
		}
		for i := range want {
			want[i][1] = data
		}
		if got := reference(string(edited)); !slices.Equal(got, want) {
			t.Fatalf("%q with data %q became %q", stream, data, edited)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, events := range splits[:len(splits)-1] {
		f.Add(strings.Join(events, ""), uint8(2))
	}
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		got, want := split(stream, every(int(size)+1)), split(stream, every(len(stream)))
		if !slices.Equal(got, want) {
			t.Fatalf("in pieces: %q; at once: %q", got, want)
		}
		// Parse sees one event, so unlike a browser it skips a byte order mark before every event.
		if strings.LastIndex(stream, "\ufeff") <= 0 {
			agreeWithReference(t, stream)
		}
	})
}
