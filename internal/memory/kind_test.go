package memory

import "testing"

// claimOf returns an empty claim of a kind, and a size for it.
func claimOf(b *Budget, k kind) (c *Claim, size int) {
	share, size := &Share{Budget: b}, mib
	if k == largeRequest || k == largeResponse {
		size = 2 * mib
	}
	if k == smallRequest || k == largeRequest {
		return new(share.NewRequestClaim(size)), size
	}
	return new(share.NewClaim()), size
}

// fill takes all that a kind may have, and leaves one more claim waiting.
func fill(t *testing.T, b *Budget, k kind) (taken []*Claim, next <-chan error) {
	for {
		c, size := claimOf(b, k)
		if !c.Try(size) {
			return taken, queue(t, c, size)
		}
		taken = append(taken, c)
	}
}

func TestNoKindTakesTheRoomThatIsKeptForAnother(t *testing.T) {
	for filler := range kinds {
		b := newBudget(64 * mib)
		_, next := fill(t, b, filler)
		for k := range largeRequest {
			for taken := 0; k != filler && taken < 8*mib; {
				c, size := claimOf(b, k)
				if !c.Try(size) {
					t.Fatalf("beside kind %d, kind %d got only %d bytes", filler, k, taken)
				}
				taken += size
			}
		}
		wantUsed(t, b, 64*mib)
		b.SetLimit(128 * mib)
		wantGranted(t, next)
	}
}

func TestAResponseIsServedBeforeAnEarlierRequest(t *testing.T) {
	b := newBudget(64 * mib)
	kept, request := fill(t, b, smallRequest)
	_, response := fill(t, b, smallResponse)
	kept[0].Release()
	wantGranted(t, response)
	kept[1].Release()
	wantGranted(t, request)
}

func TestARequestIsAsLargeAsItDeclares(t *testing.T) {
	b := newBudget(64 * mib)
	take(t, b, 100*mib)
	for declared, fits := range map[int]bool{mib: true, 20 * mib: false} {
		for _, size := range []int{2 * Free, mib + mib/2} {
			c := (&Share{Budget: b}).NewRequestClaim(declared)
			if c.Try(size) != fits {
				t.Errorf("%d bytes for a request of %d: want %t", size, declared, fits)
			}
		}
	}
}
