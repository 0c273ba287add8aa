package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/finishline/finishline/internal/sock"
)

var (
	errNoFirstByte = errors.New("no answer within timeouts.first_byte")
	errIdle        = errors.New("nothing more within timeouts.idle")
)

// connect finds or makes a connection to the provider.
func (c *call) connect() error {
	pool := c.settings.pools[c.target.Origin]
	up := pool.Idle()
	if up == nil {
		ctx, cancel := context.WithTimeout(context.Background(), min(c.settings.Timeouts.Connect, c.deadline-clock()))
		defer cancel()
		c.attach(nil, func() {
			if c.unwanted() != nil {
				cancel()
			}
		})
		err := c.unwanted()
		if err == nil {
			up, err = pool.Dial(ctx)
		}
		if err != nil {
			if c.attach(nil, nil); errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("no connection to %s within timeouts.connect", c.target.Host)
			}
			return cmp.Or(c.unwanted(), c.blame(fmt.Errorf("connect: %w", err)))
		}
	}
	c.attach(up, nil)
	return c.unwanted()
}

// unwanted returns why a call that has no response yet needs none, or nil.
func (c *call) unwanted() error {
	err := c.stopped()
	if err == nil && c.request.Stream && c.isInterrupted() {
		return errInterrupted
	}
	return err
}

// send writes request bytes to the provider. They are never sent again: the
// provider may have read them, and would bill twice.
func (c *call) send(p []byte) error {
	var by time.Time
	if c.deadline != never {
		by = epoch.Add(c.deadline)
	}
	if err := c.up.Write(p, c.settings.Timeouts.FirstByte, by); err != nil {
		c.cause = err
		return c.blame(err)
	}
	return nil
}

// blame returns why the call was stopped, if it was, in place of the error that
// stopping it caused.
func (c *call) blame(err error) error {
	if c.deadline != never && clock() >= c.deadline {
		err = errDeadline
	}
	return cmp.Or(c.stopped(), err)
}

// readHead waits for the provider's status and headers, and makes them the
// response's. It also follows a failed send: the provider may have answered early.
func (c *call) readHead() (answered, error) {
	h := &c.ctx.Response.Header
	h.DisableNormalizing()
	wait := c.settings.Timeouts.FirstByte
	if sock.IsTimeout(c.cause) {
		wait = min(wait, 50*time.Millisecond) // the send has used it up
	}
	for due := clock() + wait; ; {
		c.up.Until(epoch.Add(min(due, c.deadline)))
		if err := c.unwanted(); err != nil {
			return answered{}, err
		}
		err := c.up.ReadHead(h, c.ctx.IsHead())
		if err == nil {
			c.status = h.StatusCode()
			return c.cleanResponse(), nil
		}
		if errors.Is(err, io.EOF) {
			err = errors.New("the connection was closed before an answer")
		}
		if err = c.blame(err); !sock.IsTimeout(err) {
			return answered{}, err
		}
		if clock() >= due {
			return answered{}, errNoFirstByte
		}
	}
}

// next returns the next bytes of a body that needs no attention while it waits.
func (c *call) next() ([]byte, error) {
	for due := time.Duration(0); ; {
		if !c.up.Buffered() {
			due = cmp.Or(due, clock()+c.settings.Timeouts.Idle)
			c.up.Until(epoch.Add(min(due, c.deadline)))
		}
		data, err := c.up.Next()
		if err == nil || errors.Is(err, io.EOF) {
			return data, err
		}
		if err = c.blame(err); !sock.IsTimeout(err) {
			return data, err
		}
		if clock() >= due {
			return nil, errIdle
		}
	}
}
