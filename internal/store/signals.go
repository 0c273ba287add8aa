package store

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

// broadcast does nothing with the memory store.
func (r *replica) broadcast(calls []turn.CallID, seal turn.Seal) {
	if r == nil {
		return
	}
	_ = r.valkey.conn.do(func(ctx context.Context, client valkey.Client) error {
		failures := together(calls, func(call turn.CallID) error {
			return client.Do(ctx, client.B().Publish().Channel(signalChannel).Message(sealNames[seal]+" "+callText(call)).Build()).Error()
		})
		if err := cmp.Or(failures...); err != nil { // the signal is in the record, so the store has not failed
			r.valkey.conn.warn("a signal could not be published, and will reach its call late", zap.Error(err))
		}
		return nil
	})
}

// listen delivers signals until the connection breaks or ctx is done.
func (r *replica) listen(ctx context.Context) {
	client := r.valkey.conn.client()
	if client == nil {
		return
	}
	err := client.Receive(ctx, client.B().Subscribe().Channel(signalChannel).Build(), func(m valkey.PubSubMessage) {
		name, number, _ := strings.Cut(m.Message, " ")
		call, err := strconv.ParseUint(number, 10, 64)
		if seal := slices.Index(sealNames[:], name); err == nil && seal > 0 {
			r.ledger.running.signal(turn.CallID(call), turn.Seal(seal), r.ledger.now())
		}
	})
	if ctx.Err() == nil {
		r.valkey.conn.log.Debug("the subscription to signals ended", zap.Error(err))
	}
}
