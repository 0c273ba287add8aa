package tracing

import (
	"context"
	"errors"
	"sync/atomic"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"
)

var errQueueFull = errors.New("the queue was full")

// queue counts the spans that the SDK's batch processor would lose in silence. It keeps
// count of the processor's room, and drops a span before the processor can.
type queue struct {
	sdktrace.SpanProcessor
	room     atomic.Int64
	dropped  func(spans int)
	unlogged atomic.Int64
	cause    atomic.Pointer[error] // of the latest loss
}

// OnEnd runs on a call's goroutine, and never waits.
func (q *queue) OnEnd(span sdktrace.ReadOnlySpan) {
	if q.room.Add(-1) < 0 {
		q.room.Add(1)
		q.lose(1, &errQueueFull)
		return
	}
	q.SpanProcessor.OnEnd(span)
}

func (q *queue) lose(spans int, cause *error) {
	q.cause.Store(cause)
	q.unlogged.Add(int64(spans))
	q.dropped(spans)
}

// report logs the losses since the last line, if the log takes a line now.
func (q *queue) report(log *zap.Logger) {
	if q.unlogged.Load() == 0 {
		return
	}
	if line := log.Check(zap.WarnLevel, "spans were lost"); line != nil {
		line.Write(zap.Int64("spans", q.unlogged.Swap(0)), zap.NamedError("cause", *q.cause.Load()))
	}
}

// batches takes spans out of a queue, for a client.
type batches struct {
	*client
	queue    *queue
	warnings *zap.Logger
}

// ExportSpans keeps its errors from the SDK, which would give them to a global handler.
func (b batches) ExportSpans(_ context.Context, spans []sdktrace.ReadOnlySpan) error {
	b.queue.room.Add(int64(len(spans)))
	if lost, cause := b.export(spans); lost > 0 {
		b.queue.lose(lost, &cause)
	}
	b.queue.report(b.warnings)
	return nil
}
