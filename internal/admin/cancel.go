package admin

import (
	"bytes"
	"errors"
	"time"

	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/normalize"
)

var errOnlyCallStopped = errors.New("the call was stopped, but the invocation store is unavailable, so the turn may go on; cancel it again")

func (h *Handler) serveCancel(ctx *fasthttp.RequestCtx, handle string) {
	ref, known := h.handles.parse(handle)
	if !known {
		refuse(ctx, fasthttp.StatusNotFound, "call_not_found", "no call has this handle; a handle works only on the replica that gave it, until that restarts")
		return
	}
	status, err := h.cancel(ref)
	if err == nil {
		h.Log.Info("an operator asked to cancel", zap.String("id", ref.id), zap.String("status", string(status)))
	} else {
		h.Log.Warn("an operator's cancel failed", zap.String("id", ref.id), zap.Error(err))
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		refuse(ctx, fasthttp.StatusNotFound, "invocation_not_found", "the call has ended, and its invocation has expired")
	case err != nil:
		refuse(ctx, fasthttp.StatusServiceUnavailable, call.CodeStoreDown, err.Error())
	case bytes.HasPrefix(ctx.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/html")):
		// The page's form, in a browser without scripts. The path is relative, for a gateway that adds a prefix.
		ctx.Response.Header.Set(fasthttp.HeaderLocation, "../../")
		ctx.SetStatusCode(fasthttp.StatusSeeOther)
	default:
		reply(ctx, struct {
			ID        string           `json:"id"`
			Status    normalize.Status `json:"status"`
			Generated bool             `json:"id_generated,omitempty"`
		}{ref.id, status, !ref.named})
	}
}

// cancel cancels a call's invocation, and returns its status after that.
func (h *Handler) cancel(ref callRef) (normalize.Status, error) {
	// The store learns of a call that sent no id only when its caller is told the generated one.
	// A named call is left to the store, which seals the turn before the caller can ask again.
	signalled := !ref.named && h.Board.signalCancel(ref.number)
	invocation, err := h.Ledger.ForceCancel(ref.owner, ref.id)
	switch {
	case err == nil:
		status := normalize.Status(gjson.GetBytes(invocation, "status").Str)
		h.Board.turns.noteCancelled(ref.invocationKey, status, time.Now())
		return status, nil
	case signalled:
		return normalize.Cancelled, nil
	case !h.Board.signalCancel(ref.number):
		return "", err
	case errors.Is(err, store.ErrNotFound): // the store has evicted the record of a running call
		return normalize.Cancelled, nil
	default:
		return "", errOnlyCallStopped
	}
}
