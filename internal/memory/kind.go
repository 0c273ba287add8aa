package memory

// maxSmall is the size of the largest claim that is small.
const maxSmall = 1 << 20

// kind sorts claims, so that those of one kind cannot take all the room from the others.
// Waiting claims are served in this order: an answer that has begun is being paid for.
type kind int

const (
	smallResponse kind = iota
	largeResponse
	smallRequest
	largeRequest
	kinds
)

// totals are the bytes in the claims of each kind.
type totals [kinds]int

// keptFor returns the part of a limit that only this kind may use.
func keptFor(k kind, limit int) int {
	if k == largeRequest {
		return 0
	}
	return limit / 8
}

// within reports whether the totals, and what is kept for each kind, fit a limit.
func (t totals) within(limit int) bool {
	needed := 0
	for k := range kinds {
		needed += max(t[k], keptFor(k, limit))
	}
	return needed <= limit
}
