package sock

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"
)

// inbox is a Watcher.
type inbox chan Notice

func (i inbox) Notice(n Notice) { i <- n }

func watch(c *Caller) inbox {
	i := make(inbox, 8)
	c.Watch(i)
	return i
}

func (i inbox) want(t *testing.T, want Notice) {
	t.Helper()
	select {
	case got := <-i:
		if got != want {
			t.Errorf("notice %b, want %b", got, want)
		}
	case <-time.After(long):
		t.Fatalf("no notice %b", want)
	}
}

func (i inbox) wantNone(t *testing.T) {
	t.Helper()
	select {
	case got := <-i:
		t.Errorf("notice %b, want none", got)
	case <-time.After(short):
	}
}

func TestAHangUpReachesItsOwnWatcher(t *testing.T) {
	t.Parallel()
	l := listen(t)
	other, _ := connect(t, l)
	bystander := watch(other)
	for _, leave := range endings {
		for _, unread := range []string{"", "the next request"} {
			c, peer := connect(t, l)
			check(c.SetReadDeadline(time.Now())) // a call outlasts the deadline of its request
			notices := watch(c)
			must(peer.Write([]byte(unread)))
			leave(peer)
			notices.want(t, HungUp)

			c, peer = connect(t, l)
			leave(peer)
			watch(c).want(t, HungUp)
		}
	}
	bystander.wantNone(t)
}

func TestManyHangUpsAtOnceAreAllNoticed(t *testing.T) {
	t.Parallel()
	l := listen(t)
	watched := map[*net.TCPConn]inbox{}
	for range 150 {
		c, peer := connect(t, l)
		watched[peer] = watch(c)
	}
	for peer := range watched {
		check(peer.Close())
	}
	for _, notices := range watched {
		notices.want(t, HungUp)
	}
}

func TestBytesThatComeDuringAWatchAreKept(t *testing.T) {
	t.Parallel()
	c, peer := connect(t, listen(t))
	for _, unwatch := range []bool{true, false} {
		sent := strings.Repeat("next request ", 2<<10)
		notices := watch(c)
		must(peer.Write([]byte(sent)))
		notices.wantNone(t)
		if unwatch {
			c.Unwatch()
		}
		check(c.SetReadDeadline(time.Now().Add(long)))
		wantRead(t, c, sent)
	}
}

func TestANoticeStandsAndGoesOnlyToTheWatcherOfTheTime(t *testing.T) {
	t.Parallel()
	c, _ := connect(t, listen(t))
	first := watch(c)
	c.Notify(Shutdown)
	first.want(t, Shutdown)
	c.Unwatch()
	c.Notify(HungUp)
	watch(c).want(t, Shutdown|HungUp)
	first.wantNone(t)
}

func TestTheReadDeadlineIsExact(t *testing.T) {
	t.Parallel()
	c, peer := connect(t, listen(t))
	for name, later := range map[string]time.Time{"moved": time.Now().Add(long), "cleared": {}} {
		check(errors.Join(c.SetReadDeadline(time.Now().Add(short)), c.SetDeadline(later)))
		time.AfterFunc(2*short, func() { _, _ = peer.Write([]byte(name)) })
		wantRead(t, c, name)
		if c.Overdue() {
			t.Errorf("%s: overdue", name)
		}
	}
	check(c.SetReadDeadline(time.Now().Add(short)))
	watch(c)
	c.Unwatch()
	if err := readError(c); !IsTimeout(err) || !c.Overdue() {
		t.Errorf("after a watch: %v, overdue %t", err, c.Overdue())
	}
}

func TestCloseKeepsCallersAndReleaseEndsThem(t *testing.T) {
	t.Parallel()
	l := listen(t)
	gone, _ := connect(t, l)
	c, peer := connect(t, l)
	notices := watch(c)
	check(errors.Join(gone.Close(), l.Close()))
	if _, err := l.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept: %v", err)
	}
	if open := l.Callers(); len(open) != 1 || open[0] != c {
		t.Errorf("%d callers, want the open one", len(open))
	}
	must(c.Write([]byte("still here")))
	wantRead(t, peer, "still here")

	l.Release()
	notices.want(t, HungUp)
	if err := readError(peer); err == nil || IsTimeout(err) || len(l.Callers()) > 0 {
		t.Errorf("after Release: %v, with %d callers", err, len(l.Callers()))
	}
}
