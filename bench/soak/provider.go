package main

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/finishline/finishline/internal/fakellm"
)

// callHeader tells the provider which call a request belongs to.
const callHeader = "X-Soak-Call"

// An openCall is a call that has been sent and not yet judged.
type openCall struct {
	*plan
	arrived chan struct{} // closed once seen is set
	seen    *fakellm.Request
}

// answer is the provider: it checks a request and returns its call's script.
func (s *soak) answer(r *fakellm.Request) fakellm.Script {
	id := r.Header.Get(callHeader)
	entry, ok := s.pending.LoadAndDelete(id)
	call, _ := entry.(*openCall)
	if !ok {
		s.tally.violation("the provider got a request twice, or one never sent", fmt.Sprintf("%q", id))
		return fakellm.Script{Status: http.StatusTeapot}
	}
	if !bytes.Equal(r.Body, call.request) || r.URI != call.form.Path(call.stream) || r.Header.Get("Authorization") != call.key() {
		s.tally.violation("a request changed on its way", fmt.Sprintf("%v: %s %.300q", call.plan, r.URI, r.Body))
	}
	call.seen = r
	close(call.arrived)
	return call.script
}
