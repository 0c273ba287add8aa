package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http/httputil"
	"slices"
	"strings"
	"testing"
)

const chunkedLength = -1

// decoded is what a body makes of some bytes. err is nil while it wants more.
type decoded struct {
	data, rest string
	err        error
}

func decodeAll(length int, pieces ...string) (got decoded) {
	b := newBody(length)
	for i, piece := range pieces {
		data, rest, err := b.decode([]byte(piece))
		got.data, got.err = got.data+string(data), err
		if err != nil {
			if errors.Is(err, io.EOF) {
				got.rest = string(rest) + strings.Join(pieces[i+1:], "")
			}
			break
		}
	}
	return got
}

var bodies = map[string]struct {
	length int
	wire   string
	want   decoded
}{
	"sized":                {5, "hellonext", decoded{"hello", "next", io.EOF}},
	"sized, short":         {5, "hel", decoded{data: "hel"}},
	"empty":                {0, "next", decoded{"", "next", io.EOF}},
	"until close":          {-2, "0\r\n\r\n", decoded{data: "0\r\n\r\n"}},
	"chunks":               {chunkedLength, "2\r\nhe\r\n1\r\nl\r\n2\r\nlo\r\n0\r\n\r\nnext", decoded{"hello", "next", io.EOF}},
	"no chunks":            {chunkedLength, "0\r\n\r\n", decoded{err: io.EOF}},
	"hex and zeros":        {chunkedLength, "00A\r\n0123456789\r\nb\r\n0123456789a\r\n000\r\n\r\n", decoded{"01234567890123456789a", "", io.EOF}},
	"data like framing":    {chunkedLength, "5\r\n0\r\n\r\n\r\n0\r\n\r\n", decoded{"0\r\n\r\n", "", io.EOF}},
	"extensions":           {chunkedLength, "2;a=\"1\"\r\nhi\r\n1 \r\n!\r\n0;f\r\n\r\n", decoded{"hi!", "", io.EOF}},
	"trailers":             {chunkedLength, "2\r\nhi\r\n0\r\nA: 1\r\nB: 2\r\n\r\nnext", decoded{"hi", "next", io.EOF}},
	"bare line feeds":      {chunkedLength, "2\nhi\n0\n\n", decoded{"hi", "", io.EOF}},
	"cut in a chunk":       {chunkedLength, "5\r\nhel", decoded{data: "hel"}},
	"cut in the last":      {chunkedLength, "2\r\nhi\r\n0\r\n", decoded{data: "hi"}},
	"no size":              {chunkedLength, "2\r\nhi\r\n\r\n", decoded{data: "hi", err: errBadChunk}},
	"only an extension":    {chunkedLength, ";a\r\n\r\n", decoded{err: errBadChunk}},
	"not hex":              {chunkedLength, "0x2\r\nhi\r\n", decoded{err: errBadChunk}},
	"negative":             {chunkedLength, "-2\r\nhi\r\n", decoded{err: errBadChunk}},
	"a size that wraps":    {chunkedLength, "10000000000000000\r\n\r\n", decoded{err: errBadChunk}},
	"longer than its size": {chunkedLength, "2\r\nhello\r\n", decoded{data: "he", err: errBadChunk}},
}

func TestBodiesDecodeAlikeAtEverySplit(t *testing.T) {
	for name, c := range bodies {
		splits := [][]string{strings.Split(c.wire, "")}
		for i := range len(c.wire) + 1 {
			for j := i; j <= len(c.wire); j++ {
				splits = append(splits, []string{c.wire[:i], c.wire[i:j], c.wire[j:]})
			}
		}
		for _, pieces := range splits {
			if got := decodeAll(c.length, pieces...); got != c.want {
				t.Errorf("%s, as %q: got %+v, want %+v", name, pieces, got, c.want)
				break
			}
		}
	}
}

func TestFramingIsBoundedOnlyBetweenData(t *testing.T) {
	filler := strings.Repeat("x", maxOverhead)
	for wire, want := range map[string]error{
		"1;" + filler:    errBadChunk,
		"0\r\n" + filler: errBadChunk,
		strings.Repeat("1\r\nx\r\n", maxOverhead) + "0\r\n\r\n": io.EOF,
	} {
		if got := decodeAll(chunkedLength, wire).err; !errors.Is(got, want) {
			t.Errorf("%.20q: got %v, want %v", wire, got, want)
		}
	}
}

// FuzzChunks holds the decoder to net/http's.
func FuzzChunks(f *testing.F) {
	for _, c := range bodies {
		f.Add([]byte(c.wire), uint8(3))
	}
	f.Fuzz(func(t *testing.T, wire []byte, step uint8) {
		var pieces []string
		for piece := range slices.Chunk(wire, int(step)+1) {
			pieces = append(pieces, string(piece))
		}
		got := decodeAll(chunkedLength, string(wire))
		if split := decodeAll(chunkedLength, pieces...); split != got {
			t.Fatalf("whole %+v, split %+v", got, split)
		}
		source := bufio.NewReader(bytes.NewReader(wire))
		want, err := io.ReadAll(httputil.NewChunkedReader(source))
		// On broken input, either may give up first.
		if n := min(len(got.data), len(want)); got.data[:n] != string(want[:n]) || err == nil && got.data != string(want) {
			t.Fatalf("got %q; net/http has %q, %v", got.data, want, err)
		}
		// It stops before the trailers.
		rest, ends := bytes.CutPrefix(must(io.ReadAll(source)), []byte("\r\n"))
		if err == nil && ends && got != (decoded{string(want), string(rest), io.EOF}) {
			t.Fatalf("got %+v, want an end before %q", got, rest)
		}
	})
}
