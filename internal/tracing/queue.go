package tracing

import (
	"context"
	"errors"
	"sync/atomic"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// queue is the SDK's batch processor, with its losses counted. That one drops a span in
// silence when it is full, so queue keeps count of its room and drops the span first.
type queue struct {
	sdktrace.SpanProcessor
	room   atomic.Int64
	losses *losses
}

func newQueue(exporter sdktrace.SpanExporter, batching sdktrace.BatchSpanProcessorOptions, lost *losses) *queue {
	q := &queue{losses: lost}
	q.room.Store(int64(batching.MaxQueueSize))
	q.SpanProcessor = sdktrace.NewBatchSpanProcessor(queueExporter{exporter, q}, func(o *sdktrace.BatchSpanProcessorOptions) { *o = batching })
	return q
}

var errQueueFull = errors.New("the queue was full")

// OnEnd runs on a call's goroutine, and never waits.
func (q *queue) OnEnd(span sdktrace.ReadOnlySpan) {
	if q.room.Add(-1) < 0 {
		q.room.Add(1)
		q.losses.add(1, &errQueueFull)
		return
	}
	q.SpanProcessor.OnEnd(span)
}

// queueExporter is the exporter that takes batches out of a queue.
type queueExporter struct {
	sdktrace.SpanExporter
	queue *queue
}

// ExportSpans keeps its errors from the SDK, which would give them to a global handler.
func (e queueExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	e.queue.room.Add(int64(len(spans)))
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		lost := len(spans)
		if rejected, some := errors.AsType[rejectedError](err); some {
			lost = int(min(uint64(rejected), uint64(lost)))
		}
		e.queue.losses.add(lost, &err)
	}
	e.queue.losses.report()
	return nil
}
