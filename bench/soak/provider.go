package main

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/finishline/finishline/internal/fakellm"
)

// callHeader tells the provider which call a request belongs to.
const callHeader = "X-Soak-Call"

// A flight is a call that has been sent and not yet judged.
type flight struct {
	*plan
	arrived chan struct{} // closed once seen is set
	seen    *fakellm.Request
}

// answer is the provider: it checks a request and returns its call's script.
func (s *soak) answer(r *fakellm.Request) fakellm.Script {
	id := r.Header.Get(callHeader)
	entry, ok := s.flights.LoadAndDelete(id)
	f, _ := entry.(*flight)
	if !ok {
		s.tally.violation("the provider got a request twice, or one never sent", fmt.Sprintf("%q", id))
		return fakellm.Script{Status: http.StatusTeapot}
	}
	if !bytes.Equal(r.Body, f.request) || r.URI != f.form.Path(f.stream) || r.Header.Get("Authorization") != f.key() {
		s.tally.violation("a request changed on its way", fmt.Sprintf("%v: %s %.300q", f.plan, r.URI, r.Body))
	}
	f.seen = r
	close(f.arrived)
	return f.script
}
