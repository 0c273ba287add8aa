package dialect

import (
	"cmp"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// Then returns a joiner that gives the second what the first makes of each frame. Either may be nil.
func Then(first, second Joiner) Joiner {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return chain{first, second}
}

type chain struct{ first, second Joiner }

func (c chain) Join(f *frame.Frame, doc jsonscan.Value) Joined {
	joined := c.through(c.first.Join(f, doc))
	if joined.Failed || joined.Skip || joined.Silent {
		return joined
	}
	edited := *f
	if joined.Data != nil {
		edited.Data = joined.Data
	}
	last := c.second.Join(&edited, jsonscan.Of(edited.Data))
	joined.add(last)
	joined.Skip, joined.Silent = last.Skip, last.Silent
	if last.Data != nil {
		joined.Data = last.Data
	}
	return joined
}

func (c chain) End() Joined {
	joined := c.through(c.first.End())
	joined.add(c.second.End())
	return joined
}

// through gives the second joiner the frames that the first has added.
func (c chain) through(joined Joined) Joined {
	added := joined.Before
	joined.Before = nil
	for _, f := range added {
		next := c.second.Join(&f, jsonscan.Of(f.Data))
		joined.add(next)
		if next.Data != nil {
			f.Data = next.Data
		}
		if !next.Skip && !next.Silent {
			joined.Before = append(joined.Before, f)
		}
	}
	return joined
}

// add takes all of another result but what it says of its own frame.
func (j *Joined) add(next Joined) {
	j.Failed, j.Refused, j.Looped = j.Failed || next.Failed, j.Refused || next.Refused, j.Looped || next.Looped
	j.Reshaped, j.Disordered = j.Reshaped || next.Reshaped, j.Disordered || next.Disordered
	j.Dropped, j.Before = j.Dropped+next.Dropped, append(j.Before, next.Before...)
}
