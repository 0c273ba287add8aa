package relay

import (
	"testing"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
)

func TestAHeldFramesCostCountsAPayloadThatIsACopy(t *testing.T) {
	for raw, copied := range map[string]int{"data: [1,2]\n\n": 0, "data: [1,\ndata: 2]\n\n": len("[1,\n2]")} {
		f := incoming{Frame: frame.For(frame.TypeSSE, false).Parse([]byte(raw)), event: new(dialect.Event)}
		held := f
		held.own()
		want := new(incoming).cost() + len(raw) + copied
		if f.cost() != want || held.cost() != want {
			t.Errorf("%q costs %d, and %d once held; want %d", raw, f.cost(), held.cost(), want)
		}
	}
}
