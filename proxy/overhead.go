package proxy

import (
	"errors"

	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

// What is counted in the server's [memory.Overhead], beside small requests.
const (
	connectionCost = 32 << 10          // a stack, fasthttp's buffer for the head, and a body of up to includedBody
	includedBody   = 8 << 10           // so that a control route is never refused
	tlsCost        = 32 << 10          // more for a caller that uses TLS
	callCost       = 32 << 10          // a call's state, and its TLS connection to the provider
	uploadCost     = 3 * sock.ReadSize // the buffers through which an uninspected body passes
)

var errCrowded = errors.New("the proxy has as many connections and calls as its GOMEMLIMIT has room for")

// overheadOf returns what a request's buffer of this size adds to the overhead. A larger one is claimed.
func overheadOf(size int) int {
	if size <= includedBody || size > memory.Free {
		return 0
	}
	return size
}

// admit counts a request that is about to go to a provider, with this much more than any call has.
func (r *request) admit(more int) error {
	if !r.overhead.Try(callCost + more) {
		return errCrowded
	}
	return nil
}

// admitUninspected is [request.admit] for a request whose body may pass as it comes.
func (r *request) admitUninspected() error {
	if r.body.pending() {
		return r.admit(uploadCost)
	}
	return r.admit(0)
}
