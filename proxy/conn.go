package proxy

import (
	"crypto/tls"
	"net"

	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/store"
)

// callerConn is a caller's connection as fasthttp gets it, after any TLS.
type callerConn struct {
	net.Conn
	socket   *sock.Caller
	overhead memory.Part
	// answered says that the handler has written the response itself. fasthttp
	// writes one after every handler, and that write is then dropped.
	answered bool

	// The last key, which the next request most likely repeats.
	key   []byte
	owner store.Owner
}

func (c *callerConn) Write(p []byte) (int, error) {
	if c.answered {
		c.answered = false
		return len(p), nil
	}
	return c.Conn.Write(p)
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
		return nil, errCrowded
	}
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &callerConn{Conn: accepted, socket: accepted.(*sock.Caller), overhead: memory.Part{Overhead: l.overhead}}
	cost := connectionCost
	if l.tls != nil {
		c.Conn, cost = tls.Server(accepted, l.tls), cost+tlsCost
	}
	c.overhead.Set(cost)
	return c, nil
}
