// Package logqueue writes log lines in the background, so that a log that nobody
// reads holds up no call.
package logqueue

import (
	"bytes"
	"io"
	"sync"
	"time"
)

// maxQueued bounds the bytes that wait to be written.
const maxQueued = 1 << 20

// Queue is an [io.Writer] of whole lines that never blocks. It is safe for concurrent use.
type Queue struct {
	out     io.Writer
	dropped func(lines int)

	mu      sync.Mutex
	queued  []byte
	written chan struct{} // closed when the goroutine that writes has ended; nil if there is none
}

// New returns a queue that writes to out, and tells dropped of the lines that it has no room for or out refuses.
func New(out io.Writer, dropped func(lines int)) *Queue { return &Queue{out: out, dropped: dropped} }

// Write queues a line, or drops it. It never fails.
func (q *Queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queued)+len(line) > maxQueued {
		q.dropped(1)
		return len(line), nil
	}
	q.queued = append(q.queued, line...)
	if q.written == nil {
		q.written = make(chan struct{})
		go q.writeAll()
	}
	return len(line), nil
}

func (q *Queue) writeAll() {
	for lines := q.take(); lines != nil; lines = q.take() {
		if n, err := q.out.Write(lines); err != nil {
			q.dropped(bytes.Count(lines[n:], []byte("\n")))
		}
	}
}

// take empties the queue. If it was empty, the goroutine that writes must end.
func (q *Queue) take() (lines []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines, q.queued = q.queued, nil
	if lines == nil {
		close(q.written)
		q.written = nil
	}
	return lines
}

// Flush waits until all that is queued has been written, for at most limit.
func (q *Queue) Flush(limit time.Duration) {
	q.mu.Lock()
	written := q.written
	q.mu.Unlock()
	if written != nil {
		select {
		case <-written:
		case <-time.After(limit):
		}
	}
}
