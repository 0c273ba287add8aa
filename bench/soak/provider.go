package main

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	// callHeader tells the provider which call a request belongs to.
	callHeader = "X-Soak-Call"
	// generationPath is where the provider answers with the generation in the request's own path.
	generationPath = "/generation"
	// retryWait is the least time before a provider is asked again.
	retryWait = 250 * time.Millisecond
)

// An attempt is one request that a provider got, and its response.
type attempt struct {
	*response
	provider   string
	generation int // of the config that sent it
	arrived    time.Time
	continued  bool // it asked to carry the answer on
	done       <-chan struct{}
}

// An openCall is a call that has been sent and not yet judged.
type openCall struct {
	*plan
	sent    time.Time
	gate    <-chan struct{} // see [plan.respond]
	arrived chan struct{}   // closed at the first attempt

	mu       sync.Mutex
	attempts []*attempt
}

func (c *openCall) attemptsSoFar() []*attempt {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.attempts)
}

// providers plays every provider, and checks the requests that they get.
type providers struct {
	tally *tally
	open  sync.Map // a call's number, as text, to its *openCall
}

// expect lets a plan's requests in, until it is forgotten.
func (s *providers) expect(p *plan, gate <-chan struct{}) *openCall {
	call := &openCall{plan: p, sent: time.Now(), gate: gate, arrived: make(chan struct{})}
	s.open.Store(strconv.Itoa(p.number), call)
	return call
}

func (s *providers) forget(p *plan) { s.open.Delete(strconv.Itoa(p.number)) }

// answer returns the script for a request, whose URI is /PROVIDER/GENERATION and the API's path.
func (s *providers) answer(r *fakellm.Request) fakellm.Script {
	name, rest, _ := strings.Cut(strings.TrimPrefix(r.URI, "/"), "/")
	generation, path, _ := strings.Cut(rest, "/")
	path = "/" + path
	if path == generationPath {
		return fakellm.Script{Header: http.Header{"Connection": {"close"}}, Parts: [][]byte{[]byte(generation)}, Sized: true}
	}
	refusal := fakellm.Script{Status: http.StatusTeapot}
	entry, _ := s.open.Load(r.Header.Get(callHeader))
	call, ok := entry.(*openCall)
	if !ok {
		s.tally.add(violation{extraRequest, "a provider got a request for no open call"}, fmt.Sprintf("%s, call %q", r.URI, r.Header.Get(callHeader)))
		return refusal
	}
	a := &attempt{provider: name, arrived: time.Now(), done: r.Done()}
	a.generation, _ = strconv.Atoi(generation) // one that does not parse is 0, which no config has
	call.mu.Lock()
	defer call.mu.Unlock()
	n, soFar := len(call.attempts), textSoFar(call.plan, r.Body)
	a.continued = soFar != ""
	if v := judgeAttempt(call.plan, call.attempts, a); v.found() {
		s.tally.add(v, fmt.Sprintf("%v: attempt %d, to %s", call.plan, n+1, r.URI))
	}
	if n >= len(call.steps) {
		return refusal
	}
	if v := judgeRequest(call.plan, a, path, r); v.found() {
		s.tally.add(v, fmt.Sprintf("%v: %s %.600q", call.plan, r.URI, r.Body))
	}
	a.response = call.respond(n, soFar, call.gate)
	call.attempts = append(call.attempts, a)
	if n == 0 {
		close(call.arrived)
	}
	return a.script
}

// judgeAttempt checks that an attempt may follow the earlier ones.
func judgeAttempt(p *plan, earlier []*attempt, a *attempt) violation {
	tooSoon := func(e *attempt) bool { return e.provider == a.provider && a.arrived.Sub(e.arrived) < retryWait }
	switch {
	case len(earlier) >= len(p.steps):
		return violation{extraRequest, "a request followed an attempt that had to be the last"}
	case len(earlier) >= attemptsAllowed(p.provider, a.generation):
		return violation{extraRequest, "a call made more attempts than its config allows"}
	case slices.ContainsFunc(earlier, tooSoon):
		return violation{extraRequest, "a provider was asked again too soon"}
	case a.provider != p.provider && (p.provider != primary || a.provider != backup || len(earlier) == 0):
		return violation{extraRequest, "a request went to the wrong provider"}
	case len(earlier) > 0 && a.generation != earlier[0].generation:
		return other("a call changed its config midway")
	}
	return violation{}
}

// judgeRequest checks that a request is the caller's, changed only as a fallback or a continuation needs.
func judgeRequest(p *plan, a *attempt, path string, r *fakellm.Request) violation {
	body, wantPath, key := p.request, p.form.Path(p.stream), p.key
	if a.provider == backup {
		body, wantPath, key = bytes.Replace(body, []byte(fakellm.Model), []byte(backupModel), 1), strings.Replace(wantPath, fakellm.Model, backupModel, 1), ""
	}
	if rest, ok := strings.CutPrefix(wantPath, "/v1/"); ok {
		wantPath = "/" + rest // a base URL's own path takes the place of /v1
	}
	same := bytes.Equal(r.Body, body)
	if a.continued {
		same = isContinuation(p, r.Body)
	}
	switch {
	case hasForeignTag(r.Body, p.number):
		return violation{foreignByte, "a provider got another call's text"}
	case r.Header.Get("Authorization") != key:
		return violation{foreignByte, "a provider got a key that is not for it"}
	case !same || path != wantPath:
		return other("a request changed on its way")
	}
	return violation{}
}
