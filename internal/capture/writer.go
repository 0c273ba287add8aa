package capture

import (
	"errors"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/logqueue"
)

// maxQueued bounds the memory of the captures that wait to be written.
const maxQueued = 16 << 20

var (
	errQueueFull = errors.New("attempts fail faster than they can be written")
	errClosed    = errors.New("the proxy stopped before it was written")
)

// Writer writes captures one at a time, on a goroutine that runs only while there are
// some. It is safe for concurrent use.
type Writer struct {
	log      *zap.Logger
	warnings *zap.Logger // writes each message at most once a minute
	dropped  func(n int)

	mu     sync.Mutex
	queue  []job
	queued int           // bytes, with those of the job in hand
	idle   chan struct{} // closed when the goroutine ends; nil if it is not running
	closed bool
}

// job is a capture to write to a directory. With none, the directory is only made ready.
type job struct {
	dir     Directory
	capture *capture
	size    int
}

// NewWriter returns a writer that tells dropped of the captures that it loses.
func NewWriter(log *zap.Logger, dropped func(n int)) *Writer {
	return &Writer{log: log, warnings: logqueue.Limit(log, time.Minute), dropped: dropped}
}

// Prepare has a directory made and pruned, so that a fault in it is logged before a capture is lost to it.
func (w *Writer) Prepare(dir Directory) {
	_ = w.push(job{dir: dir}) // if it is refused, the next capture does the same
}

func (w *Writer) enqueue(dir Directory, c *capture) {
	if err := w.push(job{dir, c, c.size()}); err != nil {
		c.response.release()
		w.lose(err)
	}
}

func (w *Writer) push(j job) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
		return errClosed
	case w.queued+j.size > maxQueued:
		return errQueueFull
	}
	w.queue, w.queued = append(w.queue, j), w.queued+j.size
	if w.idle == nil {
		w.idle = make(chan struct{})
		go w.run()
	}
	return nil
}

func (w *Writer) run() {
	for j, found := w.next(0); found; j, found = w.next(j.size) {
		w.do(j)
	}
}

// next frees the room of the job that is done, and takes the next. If there is none, the goroutine must end.
func (w *Writer) next(done int) (j job, found bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queued -= done
	if len(w.queue) == 0 {
		close(w.idle)
		w.queue, w.idle = nil, nil
		return j, false
	}
	j, w.queue[0] = w.queue[0], job{}
	w.queue = w.queue[1:]
	return j, true
}

func (w *Writer) do(j job) {
	if j.capture != nil && !w.save(j.dir, j.capture) {
		return
	}
	err := j.dir.create()
	if err == nil {
		err = j.dir.prune()
	}
	if err != nil {
		w.warnings.Warn("capture.dir cannot be made or pruned", zap.Error(err))
	}
}

func (w *Writer) save(dir Directory, c *capture) (saved bool) {
	defer c.response.release()
	head, body := c.render()
	name := nameOf(&c.facts)
	if err := dir.write(name, head, body); err != nil {
		w.lose(err)
		return false
	}
	w.log.Info("capture saved", zap.String("file", filepath.Join(dir.Path, name)))
	return true
}

func (w *Writer) lose(why error) {
	w.dropped(1)
	w.warnings.Warn("capture lost", zap.Error(why))
}

// Close waits up to patience for the queue to be written, and drops what is left of it.
func (w *Writer) Close(patience time.Duration) {
	w.mu.Lock()
	idle := w.idle
	w.closed = true
	w.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-time.After(patience):
	}
	w.mu.Lock()
	left := w.queue
	w.queue = nil
	w.mu.Unlock()
	for _, j := range left {
		if j.capture != nil {
			w.lose(errClosed)
		}
	}
}
