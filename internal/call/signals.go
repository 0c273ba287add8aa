package call

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/relay"
)

// epoch starts the monotonic clock on which a call's times are kept.
var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }

func sinceEpoch(t time.Time) time.Duration { return t.Sub(epoch) }

// Stop is why a call no longer waits for its provider.
type Stop struct {
	signal ending.Signal
	text   string
	detail string // for the caller's error, where the outcome does not say it all
}

func (s *Stop) Error() string { return s.text }

// The stops.
var (
	ErrCancelled   = &Stop{ending.Cancel, "the invocation was cancelled", ""}
	ErrHungUp      = &Stop{ending.Cancel, "the caller hung up", ""}
	ErrShutdown    = &Stop{ending.Shutdown, "the proxy is shutting down", "the proxy is shutting down"}
	ErrDeadline    = &Stop{ending.Deadline, "the invocation's deadline passed", ""}
	ErrInterrupted = &Stop{ending.Interrupt, "the invocation was interrupted", ""}
)

// Waker is whatever a call is waiting for. Its methods must not block.
type Waker interface {
	// Wake makes the wait in progress, or the next, return, so that the call can
	// decide what to do.
	Wake()
	// Abort ends every wait for good.
	Abort()
}

// Signals is the one way in which other goroutines reach a call. The zero value
// is ready to use.
type Signals struct {
	raised atomic.Uint32

	// Only the call's goroutine sets these, and never while a dial is attached.
	deadline      time.Duration // of the invocation; 0 is none
	interruptible bool          // an interrupt ends the wait for the provider's head

	mu    sync.Mutex
	waker Waker
}

const (
	interrupted uint32 = 1 << iota
	cancelled
	hungUp
	shutDown
)

// Interrupt asks the call to end and keep its work.
func (s *Signals) Interrupt() { s.raise(interrupted) }

// Cancel says that the invocation was cancelled.
func (s *Signals) Cancel() { s.raise(cancelled) }

// HangUp says that the caller has left.
func (s *Signals) HangUp() { s.raise(hungUp) }

// Shutdown says that the proxy can wait for the call no longer.
func (s *Signals) Shutdown() { s.raise(shutDown) }

func (s *Signals) raise(bit uint32) {
	s.raised.Or(bit)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.waker == nil:
	case bit == interrupted:
		s.waker.Wake()
	default:
		s.waker.Abort()
	}
}

// Attach says what a signal is to wake; nil is nothing. Check [Signals.Err]
// afterwards for one that came before.
func (s *Signals) Attach(w Waker) { s.swap(w) }

// swap is Attach, and returns what was attached before.
func (s *Signals) swap(w Waker) (before Waker) {
	s.mu.Lock()
	before, s.waker = s.waker, w
	s.mu.Unlock()
	return before
}

// HungUp reports whether the caller has left.
func (s *Signals) HungUp() bool { return s.raised.Load()&hungUp != 0 }

func (s *Signals) setDeadline(deadline, began time.Time) {
	if !deadline.IsZero() {
		s.deadline = deadline.Sub(began) + sinceEpoch(began)
	}
}

// Deadline returns when the invocation runs out of time, or the zero time.
func (s *Signals) Deadline() time.Time {
	if s.deadline == 0 {
		return time.Time{}
	}
	return epoch.Add(s.deadline)
}

// due returns the deadline on the call's clock.
func (s *Signals) due() time.Duration { return cmp.Or(s.deadline, relay.Never) }

// current returns the strongest stop that holds at now, or nil.
func (s *Signals) current(now time.Duration) *Stop {
	switch raised := s.raised.Load(); {
	case raised&cancelled != 0:
		return ErrCancelled
	case raised&hungUp != 0:
		return ErrHungUp
	case raised&shutDown != 0:
		return ErrShutdown
	case now >= s.due():
		return ErrDeadline
	case raised&interrupted != 0:
		return ErrInterrupted
	}
	return nil
}

// Err returns the [Stop] for which a call that is not reading a stream must stop
// waiting, or nil. An interrupt lets a whole response finish.
func (s *Signals) Err() error {
	if s.raised.Load() == 0 && s.deadline == 0 {
		return nil
	}
	if stop := s.current(clock()); stop != nil && (stop != ErrInterrupted || s.interruptible) {
		return stop
	}
	return nil
}

// Alarm is a [Waker] for waits on channels. Make it with [NewAlarm].
type Alarm chan struct{}

// NewAlarm returns an alarm that has not rung.
func NewAlarm() Alarm { return make(Alarm, 1) }

// Wake lets one receive from the alarm go ahead.
func (a Alarm) Wake() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// Abort is Wake: whoever wakes finds the reason in the signals.
func (a Alarm) Abort() { a.Wake() }
