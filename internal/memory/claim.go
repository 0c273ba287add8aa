package memory

// Share is one call's part of a [Budget]. The zero value has no bound. It and its claims
// belong to one goroutine.
type Share struct {
	Budget *Budget
	size   int // of its claims together
}

// Claim is room for one thing that a call keeps. The zero value has no bound.
type Claim struct {
	share *Share
	size  int
}

// NewClaim returns an empty claim.
func (s *Share) NewClaim() Claim {
	if s.Budget == nil {
		return Claim{}
	}
	return Claim{share: s}
}

// counted returns the size at which a claim for n bytes is counted.
func (c *Claim) counted(n int) int {
	if n <= Free || c.share == nil {
		return 0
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
