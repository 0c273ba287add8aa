package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"
)

// connection is the client of Valkey, which may not have been reached yet.
type connection struct {
	options valkey.ClientOption
	timeout time.Duration
	log     *zap.Logger

	connected  atomic.Pointer[valkey.Client] // once made, a client redials by itself
	lastWarned atomic.Int64
	health
}

func newConnection(address string, timeout time.Duration, log *zap.Logger) (*connection, error) {
	options, err := valkey.ParseURL(address)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = errors.New("not a URL; percent-encode any password") // the cause may show that password
	}
	if err != nil {
		return nil, fmt.Errorf("store.url: %w", err)
	}
	if options.Dialer.Timeout == 0 {
		options.Dialer.Timeout = timeout
	}
	if options.ConnWriteTimeout == 0 {
		options.ConnWriteTimeout = 3 * timeout
	}
	options.DisableCache, options.DisableRetry = true, true
	// Only a pipelined connection notices that it was closed before it is next used.
	options.AlwaysPipelining, options.PipelineMultiplex = true, -1
	options.ReadBufferEachConn, options.WriteBufferEachConn = 64<<10, 64<<10
	return &connection{options: options, timeout: timeout, log: log}, nil
}

// do runs one operation under the time-out. Any failure is [ErrUnavailable];
// its cause, which may name the server, goes only to the log.
func (c *connection) do(operation func(context.Context, valkey.Client) error) error {
	client := c.client()
	if client == nil {
		return ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	defer cancel()
	switch err := operation(ctx, client); {
	case err == nil:
		return nil
	case isRefusal(err):
		c.refused.Store(&refusal{err, time.Now()}) // the next probe logs it
	case !c.failing.Load():
		c.warn("a store operation failed", zap.Error(err))
	}
	return ErrUnavailable
}

// together calls f for all the items at once, so that their commands share round trips.
// Unlike the client's own batches, it lets none fail because of another's cluster node.
func together[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	var calls sync.WaitGroup
	for i, item := range items {
		calls.Go(func() { results[i] = f(item) })
	}
	calls.Wait()
	return results
}

// client returns nil while Valkey is down.
func (c *connection) client() valkey.Client {
	if client := c.connected.Load(); client != nil && !c.down.Load() {
		return *client
	}
	return nil
}

// warn logs a warning, but at most one a second: in an outage every call has one.
func (c *connection) warn(message string, fields ...zap.Field) {
	if now := time.Now().Unix(); c.lastWarned.Swap(now) != now {
		c.log.Warn(message, fields...)
	}
}

func (c *connection) close() {
	c.down.Store(true)
	if client := c.connected.Load(); client != nil {
		(*client).Close()
	}
}
