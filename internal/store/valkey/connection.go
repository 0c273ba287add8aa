package valkey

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

	"github.com/finishline/finishline/internal/logqueue"
)

var (
	// ErrUnavailable is the error of any operation that fails. Its text is fit to show to a caller.
	ErrUnavailable = errors.New("the invocation store is unavailable")
	// ErrUnconfirmed is an [ErrUnavailable] after which the change may have been saved.
	ErrUnconfirmed = fmt.Errorf("%w", ErrUnavailable)
)

// Client is a client of Valkey, which may not have been reached yet. It is safe for concurrent use.
type Client struct {
	options             valkey.ClientOption
	ttl, lease, timeout time.Duration
	log                 *zap.Logger
	warnings            *zap.Logger // at most one of a kind each second: in an outage every call has one
	writers             *writers

	connected atomic.Pointer[valkey.Client] // once made, a client redials by itself
	health
}

// New returns a client that connects at its first [Client.Probe]. The timeout is for one operation.
func New(address string, ttl, lease, timeout time.Duration, log *zap.Logger) (*Client, error) {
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
	return &Client{
		options: options, ttl: ttl, lease: lease, timeout: timeout,
		log: log, warnings: logqueue.Limit(log, time.Second), writers: newWriters(),
	}, nil
}

// do runs one operation under the time-out. Any failure is [ErrUnavailable];
// its cause, which may name the server, goes only to the log.
func (c *Client) do(operation func(context.Context, valkey.Client) error) error {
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
		c.warnings.Warn("a store operation failed", zap.Error(err))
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
func (c *Client) client() valkey.Client {
	if client := c.connected.Load(); client != nil && !c.down.Load() {
		return *client
	}
	return nil
}

// Close disconnects, and makes every later operation fail.
func (c *Client) Close() {
	c.down.Store(true)
	if client := c.connected.Load(); client != nil {
		(*client).Close()
	}
}
