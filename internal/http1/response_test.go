package http1

import (
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/buffer"
)

// writes keeps each write apart.
type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestAPieceLeavesInOneWriteUnlessItIsLarge(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		head, piece   string
		asChunk, last bool
		want          writes
	}{
		"with its head":  {"head ", "abc", false, true, writes{"head abc"}},
		"as a chunk":     {"", "abc", true, false, writes{"3\r\nabc\r\n"}},
		"the last chunk": {"head ", "abc", true, true, writes{"head 3\r\nabc\r\n0\r\n\r\n"}},
		"only the end":   {"", "", true, true, writes{"0\r\n\r\n"}},
		"nothing":        {"", "", true, false, nil},
		"large":          {"head ", large, true, false, writes{"head 100000\r\n", large, "\r\n"}},
	} {
		var head *buffer.Buffer
		if c.head != "" {
			head = buffer.Append(nil, []byte(c.head))
		}
		var got writes
		if err := writePiece(&got, head, []byte(c.piece), c.asChunk, c.last); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: wrote %.40q, %v; want %.40q", name, got, err, c.want)
		}
	}
}
