package proxy

import (
	"crypto/tls"
	"errors"
	"net"
	"time"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/store"
)

// callerConn is a caller's connection, and what the proxy keeps between its requests.
type callerConn struct {
	http1.Conn
	overhead memory.Part
	key      []byte // the last, which the next request most likely repeats
	owner    store.Owner
}

// Close is called by fasthttp, once it has finished with the connection.
func (c *callerConn) Close() error {
	c.overhead.Set(0)
	return c.Conn.Close()
}

// ownerOf returns the owner of what a key records.
func (c *callerConn) ownerOf(key string) store.Owner {
	if c.key == nil || string(c.key) != key {
		c.key = append([]byte{}, key...)
		c.owner = store.OwnerOf(c.key)
	}
	return c.owner
}

// callerListener accepts a [callerConn] for each connection.
type callerListener struct {
	*sock.Listener
	tls      *tls.Config // nil for plain HTTP
	overhead *memory.Overhead
}

func (l callerListener) Accept() (net.Conn, error) {
	if l.overhead.Full() {
		return nil, http1.ErrCrowded
	}
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	socket, cost := accepted.(*sock.Caller), http1.ConnectionCost
	if l.tls != nil {
		accepted, cost = tls.Server(accepted, l.tls), cost+http1.TLSCost
	}
	c := &callerConn{Conn: http1.Conn{Conn: accepted, Socket: socket}, overhead: memory.Part{Overhead: l.overhead}}
	c.overhead.Set(cost)
	return c, nil
}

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
