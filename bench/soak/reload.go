package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

const (
	reloadEvery = time.Second
	reloadLimit = 30 * time.Second
)

// reloadRound is the order of a replica's reloads. One that succeeds comes before each
// that is refused, so that the gauge of the last reload has to change.
var reloadRound = []kind{reloaded, badConfig, reloaded, needsRestart, moved}

// keepReloading reloads a replica until stop is closed.
func (s *soak) keepReloading(ctx context.Context, r *replica, stop <-chan struct{}) error {
	for !await(ctx, stop, reloadEvery) && ctx.Err() == nil {
		if err := s.reload(ctx, r, reloadRound[r.reloads%len(reloadRound)]); err != nil {
			return err
		}
		r.reloads++
	}
	return nil
}

// reload gives a replica the next generation of its config, and waits until that is applied or refused.
func (s *soak) reload(ctx context.Context, r *replica, k kind) error {
	next, fault := r.config, ""
	next.generation++
	switch k {
	case moved:
		next.providerURL = s.providerURLs[0]
		if r.config.providerURL == next.providerURL {
			next.providerURL = s.providerURLs[1]
		}
	case badConfig:
		fault = "no_such_key: true\n"
	case needsRestart:
		next.storeSize++
	default:
	}
	valid := k.is(reloaded, moved)
	if valid {
		r.config = next
		r.offered.Store(int64(next.generation))
	}
	if err := r.writeConfig(next.text() + fault); err != nil {
		return err
	}
	if err := r.Signal(syscall.SIGHUP); err != nil {
		return fmt.Errorf("reloading %s: %w", r.name, err)
	}
	if err := r.awaitReload(ctx, valid); err != nil {
		return fmt.Errorf("%s, after a reload (%s): %w", r.name, k, err)
	}
	r.applied.Store(int64(r.config.generation))
	s.tally.note(k)
	if k == moved {
		s.tally.note(reloaded)
	}
	return nil
}

// awaitReload waits until the gauge shows how the reload went, and requests go where r.config says.
func (r *replica) awaitReload(ctx context.Context, valid bool) error {
	for deadline := time.Now().Add(reloadLimit); ; {
		time.Sleep(50 * time.Millisecond)
		v, err := r.scrape(ctx)
		if err != nil {
			return err
		}
		generation, err := fetch(ctx, r.client, http.MethodGet, "http://"+r.addr+"/"+plain+generationPath, "")
		switch {
		case err != nil:
			return err
		case (v.reloadSucceeded == 1) == valid && string(generation) == strconv.Itoa(r.config.generation):
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("it has generation %s and not %d, or the wrong gauge, %d", generation, r.config.generation, v.reloadSucceeded)
		}
	}
}
