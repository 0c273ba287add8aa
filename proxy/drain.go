package proxy

import (
	"context"
	"time"

	"github.com/finishline/finishline/internal/sock"
)

// drain stops accepting, and waits for the open calls until ctx is done or the
// config's shutdown time is up. The calls that are left end as cuts.
//
// fasthttp's own shutdown is not used: it closes an idle connection at once, when the
// caller's next request may already be on its way.
func (s *Server) drain(ctx context.Context) {
	_ = s.listener.Close()
	ctx, cancel := context.WithTimeout(ctx, s.settings.Load().Timeouts.Shutdown)
	defer cancel()
	s.awaitCallers(ctx, s.wire.Waits.NextRequest)
	for _, caller := range s.listener.Callers() {
		caller.Notify(sock.Shutdown)
	}
	ctx, cancel = context.WithTimeout(context.Background(), s.wire.Waits.Linger*5/4)
	defer cancel()
	s.awaitCallers(ctx, 0)
}

// awaitCallers returns when no caller is connected, or ctx is done. It closes each
// connection that has been without a request for grace.
func (s *Server) awaitCallers(ctx context.Context, grace time.Duration) {
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	idleSince := map[*sock.Caller]time.Time{}
	for callers := s.listener.Callers(); len(callers) > 0; callers = s.listener.Callers() {
		for _, caller := range callers {
			since, wasIdle := idleSince[caller]
			switch {
			case caller.Busy.Load():
				delete(idleSince, caller)
			case !wasIdle:
				idleSince[caller] = time.Now()
			case time.Since(since) > grace:
				_ = caller.Close()
			}
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return
		}
	}
}
