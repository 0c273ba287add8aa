package memory

import "cmp"

// Share is one call's part of a [Budget]. The zero value has no bound. It and its claims
// belong to one goroutine.
type Share struct {
	Budget *Budget
	size   int // of its claims together
}

// Claim is room for one thing that a call keeps. The zero value has no bound.
type Claim struct {
	share    *Share
	size     int
	request  bool
	declared int // a request's length, if it is known
}

// NewClaim returns an empty claim for a response, or for what a call needs to get one.
func (s *Share) NewClaim() Claim {
	if s.Budget == nil {
		return Claim{}
	}
	return Claim{share: s}
}

// NewRequestClaim returns an empty claim for a request. If the request declares a length, that
// says whether the claim is small, so the start of a large one takes no room from small ones.
func (s *Share) NewRequestClaim(declared int) Claim {
	c := s.NewClaim()
	c.request, c.declared = true, max(declared, 0)
	return c
}

// kindAt returns the claim's kind when it has this size.
func (c *Claim) kindAt(size int) kind {
	large := cmp.Or(c.declared, size) > maxSmall
	switch {
	case c.request && large:
		return largeRequest
	case c.request:
		return smallRequest
	case large:
		return largeResponse
	}
	return smallResponse
}

// counted returns the size at which a claim for n bytes is counted. That of a response is
// rounded up, so that one that grows with each event seldom takes the lock.
func (c *Claim) counted(n int) int {
	switch {
	case n <= Free || c.share == nil:
		return 0
	case c.request:
		return n
	}
	return (n + Free - 1) / Free * Free
}

// Has reports whether the claim already has the size for n bytes.
func (c *Claim) Has(n int) bool { return c.counted(n) == c.size }

// Try sets the claim to n bytes if they fit now, and reports whether they did. It is
// for what a call can do without.
func (c *Claim) Try(n int) bool {
	if c.Has(n) {
		return true
	}
	b := c.share.Budget
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.try(c, c.counted(n), false)
}

// Release empties the claim.
func (c *Claim) Release() { c.Try(0) }

// Set sets the claim to n bytes. If that has to wait, it calls wait, which returns nil once
// the channel is closed, or an error to give up. Set then leaves the claim as it was.
func (c *Claim) Set(n int, wait func(granted <-chan struct{}) error) error {
	if c.Has(n) {
		return nil
	}
	b, size := c.share.Budget, c.counted(n)
	b.mu.Lock()
	if b.try(c, size, true) {
		b.mu.Unlock()
		return nil
	}
	w, queue := &waiter{c, size, make(chan struct{})}, &b.queues[queueOf(c, size)]
	place := queue.PushBack(w)
	b.mu.Unlock()

	err := wait(w.granted)
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.size == size { // it was granted, if only as the wait ended
		return nil
	}
	queue.Remove(place)
	b.serve()
	return err
}
