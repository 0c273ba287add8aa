package call

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
)

// The time-outs of a provider that is silent.
var (
	ErrNoFirstByte   = errors.New("no answer within timeouts.first_byte")
	errNoFirstOutput = errors.New("no output within timeouts.first_output")
	errIdle          = errors.New("nothing more within timeouts.idle")
)

var errClosedEarly = errors.New("the connection was closed before an answer")

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// ReadHead waits for a provider's status and headers, for at most limit. If a
// signal ends the wait, the error is its [Stop].
func ReadHead(x Exchange, s *Signals, limit time.Duration) (ProviderHead, error) {
	return readHead(x, s, limit, ErrNoFirstByte, nil)
}

// readHead is [ReadHead] with heartbeats for a reply, if that is not nil.
func readHead(x Exchange, s *Signals, limit time.Duration, late error, r *reply) (ProviderHead, error) {
	for due := clock() + limit; s.Err() == nil; {
		head, err := x.ReadHead(epoch.Add(min(due, s.due(), r.keepAlive())))
		switch {
		case err == nil:
			return head, nil
		case errors.Is(err, io.EOF):
			return head, cmp.Or(s.Err(), errClosedEarly)
		case !isTimeout(err):
			return head, cmp.Or(s.Err(), err)
		case clock() >= due:
			return head, cmp.Or(s.Err(), late)
		}
	}
	return ProviderHead{}, s.Err()
}

// ReadBody is [Body.Next] for a body that has no timers but idle. If a signal ends
// the wait, the error is its [Stop].
func ReadBody(body Body, s *Signals, idle time.Duration) ([]byte, error) {
	return readBody(body, s, idle, nil)
}

// readBody is [ReadBody] with heartbeats for a reply, if that is not nil.
func readBody(body Body, s *Signals, idle time.Duration, r *reply) ([]byte, error) {
	for due := clock() + idle; ; {
		data, err := body.Next(epoch.Add(min(due, s.due(), r.keepAlive())))
		switch {
		case err == nil, errors.Is(err, io.EOF):
			return data, err
		case s.Err() != nil, !isTimeout(err):
			return data, cmp.Or(s.Err(), err)
		case clock() >= due:
			return nil, errIdle
		}
	}
}

// StatusOf returns the HTTP status for a request that got no response because of err.
func StatusOf(err error) int {
	if errors.Is(err, ErrOverloaded) {
		return http.StatusServiceUnavailable
	}
	if errors.Is(err, ErrNoFirstByte) || errors.Is(err, errNoFirstOutput) || errors.Is(err, ErrDeadline) {
		return http.StatusGatewayTimeout
	}
	return http.StatusBadGateway
}

// await waits for done, with heartbeats for a reply if that is not nil. It gives up at a stop, or late, at until.
func await(done <-chan struct{}, until time.Duration, s *Signals, heedsInterrupt bool, r *reply) (stop *Stop, late bool) {
	alarm := NewAlarm()
	defer s.Attach(s.swap(alarm))
	for {
		due, now := min(until, s.due(), r.keepAlive()), clock()
		switch stop := s.current(now); {
		case stop != nil && (stop != ErrInterrupted || heedsInterrupt):
			return stop, false
		case now >= until:
			return nil, true
		}
		select {
		case <-done:
			return nil, false
		case <-alarm:
		case <-time.After(due - now):
		}
	}
}
