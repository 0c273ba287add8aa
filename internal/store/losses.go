package store

import (
	"sync"
	"time"

	"go.uber.org/zap"
)

const logLossesEvery = time.Minute

// losses counts what the store had to give up, of one kind, and logs it at a limited rate.
type losses struct {
	message string
	log     *zap.Logger
	count   func(n int)

	mu     sync.Mutex
	total  int
	logged time.Time
}

func newLosses(o *Options, kind, message string) *losses {
	l := &losses{message: message, log: o.Log, count: func(int) {}}
	if o.Dropped != nil {
		l.count = o.Dropped(kind)
	}
	return l
}

// add notes a loss to the session or invocation with this id.
func (l *losses) add(id string) {
	l.count(1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total++
	if time.Since(l.logged) >= logLossesEvery {
		l.logged = time.Now()
		l.log.Warn(l.message, zap.String("id", id), zap.Int("total", l.total))
	}
}
