package tracing

import (
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// lossInterval is the least time between two lines about lost spans.
const lossInterval = time.Minute

// losses counts the spans that did not reach the collector, and logs them at a limited rate.
// Any goroutine may add to it. Only one at a time may report or flush.
type losses struct {
	count func(spans int)
	log   *zap.Logger

	unlogged atomic.Int64
	cause    atomic.Pointer[error] // of the latest
	loggedAt time.Time
}

func (l *losses) add(spans int, cause *error) {
	l.cause.Store(cause)
	l.unlogged.Add(int64(spans))
	l.count(spans)
}

// report logs the losses since the last line, unless that was recent.
func (l *losses) report() {
	if time.Since(l.loggedAt) >= lossInterval {
		l.flush()
	}
}

func (l *losses) flush() {
	if spans := l.unlogged.Swap(0); spans > 0 {
		l.loggedAt = time.Now()
		l.log.Warn("spans were lost", zap.Int64("spans", spans), zap.NamedError("cause", *l.cause.Load()))
	}
}
