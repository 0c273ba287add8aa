package memory

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"
)

const mib = 1 << 20

var errWaited = errors.New("it had to wait")

func giveUp(<-chan struct{}) error { return errWaited }

func patiently(granted <-chan struct{}) error {
	select {
	case <-granted:
		return nil
	case <-time.After(20 * time.Second):
		return errWaited
	}
}

func newBudget(limit int) *Budget {
	b := new(Budget)
	b.SetLimit(limit)
	return b
}

func newClaim(b *Budget) *Claim { return new((&Share{Budget: b}).NewClaim()) }

// take makes a claim that must need no wait.
func take(t *testing.T, b *Budget, n int) *Claim {
	t.Helper()
	c := newClaim(b)
	if err := c.Set(n, giveUp); err != nil {
		t.Fatalf("%d bytes beside %d: %v", n, b.Used(), err)
	}
	return c
}

// queue makes a claim that must wait, and returns once it does. The channel gets its result.
func queue(t *testing.T, c *Claim, n int) <-chan error {
	t.Helper()
	queued, result := make(chan struct{}), make(chan error, 1)
	go func() {
		result <- c.Set(n, func(granted <-chan struct{}) error {
			close(queued)
			return patiently(granted)
		})
	}()
	select {
	case <-queued:
	case err := <-result:
		t.Fatalf("a claim for %d bytes did not wait: %v", n, err)
	}
	return result
}

func wantGranted(t *testing.T, result <-chan error) {
	t.Helper()
	if err := <-result; err != nil {
		t.Fatal(err)
	}
}

func wantUsed(t *testing.T, b *Budget, n int) {
	t.Helper()
	if b.Used() != n {
		t.Fatalf("%d bytes are used, want %d", b.Used(), n)
	}
}

func TestLargeClaimsTakeTurnsAndSmallOnesPass(t *testing.T) {
	b := newBudget(40 * mib)
	first := take(t, b, 20*mib)
	second := queue(t, newClaim(b), 20*mib)
	third := queue(t, newClaim(b), 2*mib) // it would fit, but the second was first
	for range 15 {                        // all but the eighth that is kept for requests
		take(t, b, mib)
	}
	take(t, b, Free)
	wantUsed(t, b, 35*mib)
	small := queue(t, newClaim(b), mib)
	b.SetLimit(42 * mib)
	wantGranted(t, small)
	b.SetLimit(44 * mib)
	first.Release()
	wantGranted(t, second)
	wantGranted(t, third)
	wantUsed(t, b, 38*mib)
}

func TestOneShareAtATimeGoesOver(t *testing.T) {
	b := newBudget(8 * mib)
	if newClaim(b).Try(64 * mib) {
		t.Error("Try went over")
	}
	share := &Share{Budget: b}
	request, response := share.NewClaim(), share.NewClaim()
	if err := errors.Join(request.Set(64*mib, giveUp), response.Set(64*mib, giveUp)); err != nil {
		t.Fatal(err)
	}
	other := queue(t, newClaim(b), 64*mib)
	take(t, b, mib)
	request.Release()
	wantUsed(t, b, 65*mib)
	response.Release()
	wantGranted(t, other)
}

func TestAClaimThatGivesUpLetsTheNextGo(t *testing.T) {
	b := newBudget(40 * mib)
	take(t, b, 20*mib)
	var next <-chan error
	err := newClaim(b).Set(20*mib, func(<-chan struct{}) error {
		next = queue(t, newClaim(b), 2*mib)
		return errWaited
	})
	if !errors.Is(err, errWaited) {
		t.Fatal(err)
	}
	wantGranted(t, next)
	wantUsed(t, b, 22*mib)
}

func TestCallsThatGrowAllFinishWithinTheBound(t *testing.T) {
	const limit, mostPerClaim = 16 * mib, 24 * mib
	b := newBudget(limit)
	var calls sync.WaitGroup
	for seed := range uint64(200) {
		calls.Go(func() {
			random, share := rand.New(rand.NewPCG(seed, 13)), &Share{Budget: b}
			claims := [...]Claim{share.NewRequestClaim(random.IntN(3) * mib), share.NewClaim()}
			for range 30 {
				c, n := &claims[random.IntN(2)], random.IntN(mostPerClaim)>>random.IntN(10)
				if random.IntN(4) == 0 {
					_ = c.Set(n, giveUp)
				} else if err := c.Set(n, patiently); err != nil {
					t.Errorf("call %d: %v", seed, err)
					break
				}
				if used := b.Used(); used > limit+len(claims)*mostPerClaim {
					t.Errorf("%d bytes are used", used)
				}
				runtime.Gosched()
			}
			claims[0].Release()
			claims[1].Release()
		})
	}
	calls.Wait()
	wantUsed(t, b, 0)
	take(t, b, 2*limit)
}

func TestTheDefaultFollowsTheMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1<<63 - 1))
	unset := DefaultLimit()
	debug.SetMemoryLimit(400 * mib)
	if unset != 1<<30 || DefaultLimit() != 160*mib {
		t.Errorf("got %d with no limit, and %d with 400 MiB", unset, DefaultLimit())
	}
}

func TestAHigherLimitFreesTheRightToGoOver(t *testing.T) {
	const size = 8 << 20
	b := newBudget(size)
	take(t, b, 2*size)
	neverFits := queue(t, newClaim(b), 8*size)
	b.SetLimit(4 * size)
	wantGranted(t, neverFits)
}
