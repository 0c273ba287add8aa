package valkey

import (
	"context"
	"fmt"
	"hash/maphash"
)

// writers lines up this replica's writes that found an invocation changed since they had
// read it. Only one write wins each round, so if n parallel calls all tried again
// at once, they would take some n²/2 tries and run out of time.
type writers struct {
	seed  maphash.Seed
	locks [256]chan struct{} // an invocation's is chosen by a hash
}

func newWriters() *writers {
	w := &writers{seed: maphash.MakeSeed()}
	for i := range w.locks {
		w.locks[i] = make(chan struct{}, 1)
	}
	return w
}

// repeat waits for the writers of k that came before, then calls try until it is done or fails.
func (w *writers) repeat(ctx context.Context, k Key, try func() (done bool, err error)) error {
	lock := w.locks[maphash.Comparable(w.seed, k)%uint64(len(w.locks))]
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
	case <-ctx.Done():
		return fmt.Errorf("wait to write invocation %s: %w", k.ID, ctx.Err())
	}
	for {
		if done, err := try(); done || err != nil {
			return err
		}
	}
}
