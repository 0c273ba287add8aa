package proxy

import (
	"errors"
	"net"
	"time"

	"go.uber.org/zap"
)

// patientListener waits out a failure to accept, as when descriptors or memory have run out.
// fasthttp would take that as the listener's end. One goroutine may use it.
type patientListener struct {
	net.Listener
	log       *zap.Logger
	lastAlarm time.Time
}

func (l *patientListener) Accept() (net.Conn, error) {
	const pause, betweenAlarms = 50 * time.Millisecond, 10 * time.Second
	for alarmed := false; ; time.Sleep(pause) {
		conn, err := l.Listener.Accept()
		switch {
		case err == nil && alarmed:
			l.log.Info("accepting connections again", zap.Stringer("address", l.Addr()))
			return conn, nil
		case err == nil, errors.Is(err, net.ErrClosed):
			return conn, err
		case time.Since(l.lastAlarm) >= betweenAlarms:
			alarmed, l.lastAlarm = true, time.Now()
			l.log.Error("cannot accept connections; if descriptors have run out, raise ulimit -n", zap.Stringer("address", l.Addr()), zap.Error(err))
		}
	}
}
