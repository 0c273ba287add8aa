package valkey

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/turn"
)

// A message on this channel is "interrupt" or "cancel", a space, and a call's
// number. A lost message only delays the signal: it is also in the record, where
// the next renewal of the lease finds it.
const signalChannel = "finishline:signals"

// Broadcast tells every replica that these calls were interrupted or cancelled.
func (c *Client) Broadcast(calls []turn.CallID, seal turn.Seal) {
	_ = c.do(func(ctx context.Context, client valkey.Client) error {
		failures := together(calls, func(call turn.CallID) error {
			return client.Do(ctx, client.B().Publish().Channel(signalChannel).Message(sealNames[seal]+" "+callText(call)).Build()).Error()
		})
		if err := cmp.Or(failures...); err != nil { // the signal is in the record, so the store has not failed
			c.warnings.Warn("a signal could not be published, and will reach its call late", zap.Error(err))
		}
		return nil
	})
}

// Listen delivers signals until the connection breaks or ctx is done.
func (c *Client) Listen(ctx context.Context, deliver func(turn.CallID, turn.Seal)) {
	client := c.client()
	if client == nil {
		return
	}
	err := client.Receive(ctx, client.B().Subscribe().Channel(signalChannel).Build(), func(m valkey.PubSubMessage) {
		name, number, _ := strings.Cut(m.Message, " ")
		call, err := strconv.ParseUint(number, 10, 64)
		if seal := slices.Index(sealNames[:], name); err == nil && seal > 0 {
			deliver(turn.CallID(call), turn.Seal(seal))
		}
	})
	if ctx.Err() == nil {
		c.log.Debug("the subscription to signals ended", zap.Error(err))
	}
}
