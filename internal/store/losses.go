package store

import (
	"sync/atomic"

	"go.uber.org/zap"
)

// losses counts and logs what the store had to give up.
type losses struct {
	log     *zap.Logger                   // limited in rate
	dropped func(kind string) func(n int) // may be nil
}

// of returns the function that notes a loss of one kind, to the session or invocation with an id.
func (l losses) of(kind, message string) func(id string) {
	count, total := func(int) {}, new(atomic.Int64)
	if l.dropped != nil {
		count = l.dropped(kind)
	}
	return func(id string) {
		count(1)
		l.log.Warn(message, zap.String("id", id), zap.Int64("total", total.Add(1)))
	}
}
