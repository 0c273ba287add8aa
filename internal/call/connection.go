package call

import (
	"errors"
	"io"
	"syscall"
)

// Connection is what had become of the connection to the provider when an attempt ended.
type Connection string

// The states of a connection.
const (
	Unreached Connection = "unreached" // none of the request was sent
	Open      Connection = "open"      // the attempt was over before the body was
	Finished  Connection = "finished"  // the provider ended the body as HTTP says
	Closed    Connection = "closed"    // the provider closed it, with no such end
	Reset     Connection = "reset"
	Broken    Connection = "broken" // by any other error, as of TLS, chunks or compression
	Silent    Connection = "silent" // one of the proxy's time-outs ended the wait
)

// connectionAfter returns the state of a connection whose read failed with err.
func connectionAfter(err error, head ProviderHead) Connection {
	if errors.Is(err, io.EOF) && head.Delimited {
		return Finished
	}
	_, stopped := errors.AsType[*Stop](err)
	switch {
	case stopped, errors.Is(err, errTooLarge), errors.Is(err, ErrOverloaded):
		return Open
	case errors.Is(err, ErrNoFirstByte), errors.Is(err, errNoFirstOutput), errors.Is(err, errIdle):
		return Silent
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return Reset
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, errClosedEarly):
		return Closed
	}
	return Broken
}
