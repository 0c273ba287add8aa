package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"
)

// link is the connection to Valkey, which may never have been up.
type link struct {
	options valkey.ClientOption
	timeout time.Duration
	log     *zap.Logger

	connected atomic.Pointer[valkey.Client] // once made, a client redials by itself
	down      atomic.Bool                   // the last probe failed, so nobody need wait for a time-out
	lastNoted atomic.Int64
}

func newLink(address string, timeout time.Duration, log *zap.Logger) (*link, error) {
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
	return &link{options: options, timeout: timeout, log: log}, nil
}

// do runs one operation under the time-out. Any failure is [ErrUnavailable];
// its cause, which may name the server, goes only to the log.
func (k *link) do(operation func(context.Context, valkey.Client) error) error {
	client := k.client()
	if client == nil {
		return ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(context.Background(), k.timeout)
	defer cancel()
	if err := operation(ctx, client); err != nil {
		k.note("a store operation failed", zap.Error(err))
		return ErrUnavailable
	}
	return nil
}

// client returns nil while Valkey is down.
func (k *link) client() valkey.Client {
	if client := k.connected.Load(); client != nil && !k.down.Load() {
		return *client
	}
	return nil
}

// note logs a warning, but at most one a second: in an outage every call has one.
func (k *link) note(message string, fields ...zap.Field) {
	if now := time.Now().Unix(); k.lastNoted.Swap(now) != now {
		k.log.Warn(message, fields...)
	}
}

// probe checks the connection, and reports whether it has just come back.
// Only one goroutine may probe at a time.
func (k *link) probe() (recovered bool) {
	err := k.ping()
	switch wasDown := k.down.Swap(err != nil); {
	case err != nil && !wasDown:
		k.log.Error("the store is unreachable; calls that send an id get 503", zap.Error(err))
	case err == nil && wasDown:
		k.log.Info("the store is reachable again")
		return true
	}
	return false
}

func (k *link) ping() error {
	if k.connected.Load() == nil {
		client, err := valkey.NewClient(k.options)
		if err != nil {
			return fmt.Errorf("connect: %w", err)
		}
		k.connected.Store(&client)
	}
	ctx, cancel := context.WithTimeout(context.Background(), k.timeout)
	defer cancel()
	client := *k.connected.Load()
	return client.Do(ctx, client.B().Ping().Build()).Error()
}

func (k *link) close() {
	k.down.Store(true)
	if client := k.connected.Load(); client != nil {
		(*client).Close()
	}
}
