//go:build !portable

package sock

import (
	"strings"
	"testing"
)

func TestArrivedCountsWhatIsReadAheadAndWhatTheKernelHas(t *testing.T) {
	c, peer := connect(t, listen(t))
	const sent = readAhead + 1000 // in one segment
	must(peer.Write([]byte(strings.Repeat("x", sent))))
	wantRead(t, c, "x")
	if got := c.Arrived(); got != sent-1 {
		t.Errorf("got %d, want %d", got, sent-1)
	}
}
