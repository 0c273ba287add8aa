package logqueue

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func pipeQueue(t *testing.T) (q *Queue, reader, writer *os.File, dropped *atomic.Int64) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	dropped = new(atomic.Int64)
	return New(writer, func(n int) { dropped.Add(int64(n)) }), reader, writer, dropped
}

func TestAnUnreadPipeLosesWholeLinesAndCountsThem(t *testing.T) {
	q, reader, writer, dropped := pipeQueue(t)
	const lines = 50_000
	padding := strings.Repeat("x", 100)
	for i := range lines {
		_, _ = fmt.Fprintf(q, "%06d %s\n", i, padding)
	}
	q.Flush(time.Millisecond) // it gives up
	go func() {
		q.Flush(time.Minute)
		_ = writer.Close()
	}()
	text, _ := io.ReadAll(reader)
	count, last := 0, ""
	for line := range strings.Lines(string(text)) {
		if len(line) != len("000000 \n")+len(padding) || line <= last {
			t.Fatalf("%q follows %q", line, last)
		}
		count, last = count+1, line
	}
	if lost := int(dropped.Load()); lost == 0 || count+lost != lines {
		t.Errorf("%d lines were written and %d dropped, of %d", count, lost, lines)
	}
}

func TestAClosedPipeCountsEveryLine(t *testing.T) {
	q, reader, _, dropped := pipeQueue(t)
	_ = reader.Close()
	for range 100 {
		_, _ = q.Write([]byte("a line\n"))
	}
	q.Flush(time.Minute)
	if dropped.Load() != 100 {
		t.Errorf("%d of 100 lines were counted", dropped.Load())
	}
}
