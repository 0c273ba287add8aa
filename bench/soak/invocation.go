package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
)

// recordLimit is how long a record may take to be right, once its store is up.
const recordLimit = 20 * time.Second

var (
	errNotFound    = errors.New("status 404")
	errUnavailable = errors.New("status 503")
)

// fetch returns the body of a 200 response.
func fetch(ctx context.Context, client *http.Client, method, url, key string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return nil, err
	}
	if key != "" {
		request.Header.Set("Authorization", key)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	switch response.StatusCode {
	case http.StatusOK:
		return body, err
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s %s: %w", method, url, errNotFound)
	case http.StatusServiceUnavailable:
		return nil, fmt.Errorf("%s %s: %w", method, url, errUnavailable)
	}
	return nil, fmt.Errorf("%s %s: status %d: %.200s", method, url, response.StatusCode, body)
}

// ask sends a request about an invocation. One that the caller named may go to any replica of its store.
func (t *turn) ask(ctx context.Context, method, id, action string) ([]byte, error) {
	p, r := t.calls[0], t.home
	if id == p.turn {
		r = t.soak.replicas[peerOf(p.replica, p.random)]
	}
	return fetch(ctx, r.client, method, "http://"+r.addr+"/v1/invocations/"+id+action, p.key)
}

// control interrupts or cancels the turn, and tries again while the store is down.
func (t *turn) control(ctx context.Context) {
	p, action := t.calls[0], "/interrupt"
	if t.stop == cancel {
		action = "/cancel"
	}
	_, err := t.ask(ctx, http.MethodPost, p.turn, action)
	for deadline := time.Now().Add(callTimeout); errors.Is(err, errUnavailable) && t.home.shared && time.Now().Before(deadline); {
		time.Sleep(resendWait)
		_, err = t.ask(ctx, http.MethodPost, p.turn, action)
	}
	if err != nil && (t.stop != interruptRace || !t.evicted(p.turn, err)) {
		t.soak.tally.add(other("an interrupt or a cancel failed"), fmt.Sprintf("%v: %v", p, err))
	}
}

// evicted reports whether an error is for a record that was only in memory, and may have made way for newer ones.
// A full store may give nine tenths of its room to turns that were stopped.
func (t *turn) evicted(id string, err error) bool {
	inMemory := !t.home.shared || id != t.calls[0].turn
	missing := errors.Is(err, errNotFound) || errors.Is(err, errUnavailable)
	return inMemory && missing && t.home.begun.Load()-t.ordinal > int64(t.soak.storeSize()/10)
}

// checkRecord compares the turn's record with what the providers did. The record must be right
// once the callers have read their ends. It may be late if one left, or if the store was out of reach.
func (t *turn) checkRecord(ctx context.Context) {
	s, first := t.soak, t.expected.calls[0]
	id := first.header.Get(idHeader)
	if id == "" {
		id = first.turn
	}
	if id == "" {
		return // the caller left before it learned the id
	}
	left := slices.ContainsFunc(t.expected.calls, func(c servedCall) bool { return c.left() })
	deadline := time.Now().Add(recordLimit)
	for pause := time.Millisecond; ; pause = min(2*pause, resendWait) {
		body, err := t.ask(ctx, http.MethodGet, id, "")
		v := violation{missingAttempt, "a record could not be read"}
		if err == nil {
			v = judgeRecord(t.expected, parseRecord(body))
		}
		if t.home.shared && s.valkey.downSince(s.valkey.mark()) {
			deadline = time.Now().Add(recordLimit)
		}
		switch {
		case !v.found():
			s.tally.recordRead(t.expected)
			if pause > time.Millisecond && !left && !t.expected.mayLapse {
				t.noteLateRecord()
			}
			return
		case t.evicted(id, err):
			s.tally.note(recordEvicted)
			return
		case !left && !t.home.shared, time.Now().After(deadline), ctx.Err() != nil:
			s.tally.add(v, fmt.Sprintf("%v, of %d in its turn, in an outage %t: %v %s", first.plan, len(t.calls), t.disturbed(), err, body))
			return
		}
		time.Sleep(pause)
	}
}

func (t *turn) noteLateRecord() {
	if t.disturbed() {
		t.soak.tally.note(recordedLater)
	} else {
		t.soak.tally.note(slowStore)
	}
}
