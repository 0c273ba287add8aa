package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

var errNotFound = errors.New("status 404")

type invocation struct {
	Status     string `json:"status"`
	StopReason string `json:"stop_reason"`
}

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
	switch {
	case response.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s %s: %w", method, url, errNotFound)
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("%s %s: status %d: %.200s", method, url, response.StatusCode, body)
	}
	return body, err
}

// control interrupts or cancels a plan's invocation.
func (s *soak) control(ctx context.Context, p *plan) error {
	action := "/interrupt"
	if p.fault == cancel {
		action = "/cancel"
	}
	_, err := fetch(ctx, s.client, http.MethodPost, "http://"+s.addr+"/v1/invocations/"+p.id()+action, p.key())
	if p.fault == interruptRace && errors.Is(err, errNotFound) && s.mayBeEvicted(p) {
		return nil
	}
	return err
}

// mayBeEvicted reports whether the store may have dropped the record of a call that
// has ended. Records of calls without an id are the first to go.
func (s *soak) mayBeEvicted(p *plan) bool {
	return !p.named || int(s.begun.Load())-p.number > s.storeSize()/2
}

// checkInvocation compares the proxy's record of a call with its plan.
func (s *soak) checkInvocation(ctx context.Context, p *plan, r result) error {
	if status := r.header.Get("Finishline-Status"); !p.stream && r.status != 0 && status != p.status {
		return fmt.Errorf("the status header is %q, want %s", status, p.status)
	}
	id := r.header.Get(idHeader)
	if p.named {
		id = p.id()
	} else if id == "" {
		return nil // the caller left before it learned the id
	}
	// The record must be current once the caller has read the response's end.
	// A caller that left has to wait until the proxy notices.
	deadline := time.Now()
	if !r.clean && r.err == nil {
		deadline = deadline.Add(hangUpLimit)
	}
	got, err := s.finishedInvocation(ctx, id, p.key(), deadline)
	switch {
	case errors.Is(err, errNotFound) && s.mayBeEvicted(p):
		return nil
	case err != nil:
		return err
	case got.Status != p.status && (p.orStatus == "" || got.Status != p.orStatus):
		return fmt.Errorf("the status is %q, want %s", got.Status, p.status)
	case p.fault == interrupt && got.StopReason != "interrupted":
		return fmt.Errorf("the stop reason is %q, want interrupted", got.StopReason)
	}
	s.tally.recordsRead.Add(1)
	return nil
}

// finishedInvocation reads an invocation, and retries until deadline while it is running.
func (s *soak) finishedInvocation(ctx context.Context, id, key string, deadline time.Time) (invocation, error) {
	for {
		var got invocation
		body, err := fetch(ctx, s.client, http.MethodGet, "http://"+s.addr+"/v1/invocations/"+id, key)
		if err == nil {
			err = json.Unmarshal(body, &got)
		}
		if err != nil || got.Status != "running" || time.Now().After(deadline) {
			return got, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
