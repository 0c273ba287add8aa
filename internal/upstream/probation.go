package upstream

import (
	"sync"
	"time"
)

const (
	// closingTime is how soon after a response a close is taken to be its result.
	closingTime = 250 * time.Millisecond
	// A provider's first stream is watched for less, since a call may be waiting.
	// The longer time is for one that sends a Keep-Alive header, as llama-server does.
	firstWatch, firstWatchIfAnnounced = 10 * time.Millisecond, 100 * time.Millisecond
	// proofsNeeded is how many connections in a row must stay open after one has not.
	proofsNeeded = 4
)

// probation learns whether a provider closes its connections just after one kind
// of response, without saying so. llama-server does after every stream. A request
// that meets such a close fails and cannot be sent again, since nothing shows
// whether the provider read it. So while there is doubt, a connection is watched
// for a while before it is used again.
//
// The zero value has no doubt.
type probation struct {
	mu       sync.Mutex
	untested bool          // no connection has been watched yet
	verdict  chan struct{} // open while the first are watched
	owed     int           // connections that must stay open before the doubt ends
	watching int
}

// begin returns how long to watch a connection whose response has just ended, or
// 0 to use it at once. After a watch, end must be called.
func (p *probation) begin(announced bool) (watch time.Duration, room bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.watching == maxIdle:
		return 0, false
	case p.owed > 0:
		watch = closingTime
	case !p.untested:
		return 0, true
	case announced:
		watch = firstWatchIfAnnounced
	default:
		watch = firstWatch
	}
	if p.untested && p.verdict == nil {
		p.verdict = make(chan struct{})
	}
	p.watching++
	return watch, true
}

// end takes the result of a watch.
func (p *probation) end(stayedOpen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watching--
	if stayedOpen {
		p.owed = max(0, p.owed-1)
	} else {
		p.owed = proofsNeeded
	}
	if p.verdict != nil {
		close(p.verdict)
	}
	p.untested, p.verdict = false, nil
}

// noteClose takes a close that was found outside a watch, so long after a response.
func (p *probation) noteClose(after time.Duration) {
	if after < closingTime {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.owed = proofsNeeded
	}
}

// awaitFirst waits for the first watch, and reports whether one was under way.
// Dialling instead would cost a sound provider a connection for each call in that time.
func (p *probation) awaitFirst() bool {
	p.mu.Lock()
	verdict := p.verdict
	p.mu.Unlock()
	if verdict != nil {
		<-verdict
	}
	return verdict != nil
}
