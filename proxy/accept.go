package proxy

import (
	"errors"
	"net"
	"time"

	"go.uber.org/zap"
)

// patientListener waits out a failure to accept, as when descriptors or memory have run out.
// fasthttp would take the failure as the listener's end.
type patientListener struct {
	net.Listener
	log func() *zap.Logger
}

func (l *patientListener) Accept() (net.Conn, error) {
	for failed := false; ; failed = true {
		conn, err := l.Listener.Accept()
		if err == nil && failed {
			l.log().Info("accepting connections again", zap.Stringer("address", l.Addr()))
		}
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		l.log().Error("cannot accept connections; if descriptors have run out, raise ulimit -n", zap.Stringer("address", l.Addr()), zap.Error(err))
		time.Sleep(50 * time.Millisecond)
	}
}
