package proxy

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/upstream"
)

// signals is how other goroutines reach a call.
type signals struct {
	bits  atomic.Uint32
	woken chan struct{}

	mu       sync.Mutex // guards changes to the two below, and their use by others
	up       *upstream.Conn
	dialling func() // gives up the dial, if the signals so far call for that
}

const (
	hungUp uint32 = 1 << iota
	halted
	cancelled
	interrupted
)

// The reasons for which a call stops waiting for its provider.
var (
	errHungUp      = errors.New("the caller hung up")
	errHalted      = errors.New("the proxy is shutting down")
	errCancelled   = errors.New("the invocation was cancelled")
	errInterrupted = errors.New("the invocation was interrupted")
	errDeadline    = errors.New("the invocation's deadline passed")
)

// Notice implements [sock.Watcher].
func (s *signals) Notice(n sock.Notice) {
	if n&sock.HungUp != 0 {
		s.signal(hungUp)
	} else {
		s.signal(halted)
	}
}

// Interrupt implements [store.Listener].
func (s *signals) Interrupt() { s.signal(interrupted) }

// Cancel implements [store.Listener].
func (s *signals) Cancel() { s.signal(cancelled) }

func (s *signals) signal(bit uint32) {
	s.bits.Or(bit)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case bit == interrupted && s.up != nil:
		s.up.Wake() // the call decides whether it may stop here
	case s.up != nil:
		s.up.Abort()
	case s.dialling != nil:
		s.dialling()
	}
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// stopped returns why the call must stop at once, or nil.
func (s *signals) stopped() error {
	switch bits := s.bits.Load(); {
	case bits&cancelled != 0:
		return errCancelled
	case bits&hungUp != 0:
		return errHungUp
	case bits&halted != 0:
		return errHalted
	}
	return nil
}

func (s *signals) isInterrupted() bool { return s.bits.Load()&interrupted != 0 }

// attach says what a signal is to stop.
func (s *signals) attach(up *upstream.Conn, dialling func()) {
	s.mu.Lock()
	s.up, s.dialling = up, dialling
	s.mu.Unlock()
}

// hangUpOnProvider lets go of the provider's connection, which is kept for
// another call only if this one used it to the end.
func (c *call) hangUpOnProvider() {
	if up := c.up; up != nil {
		c.attach(nil, nil)
		up.Release(c.cause == nil && c.stopped() == nil)
	}
}
