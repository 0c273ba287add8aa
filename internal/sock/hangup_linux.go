//go:build !portable

package sock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hangUps learns of hang-ups from one epoll set that asks for nothing else. A
// connection joins it once, so a call costs no goroutine and no system call.
type hangUps struct {
	set  *os.File
	fd   int
	done chan struct{}
}

func (h *hangUps) start(l *Listener) (err error) {
	h.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return err
	}
	// Non-blocking, the set is itself polled by the runtime and takes no thread.
	err = unix.SetNonblock(h.fd, true)
	h.set, h.done = os.NewFile(uintptr(h.fd), "epoll"), make(chan struct{})
	raw, rawErr := h.set.SyscallConn()
	err = errors.Join(err, rawErr)
	if err != nil {
		_ = h.set.Close()
		return err
	}
	go func() {
		defer close(h.done)
		events := make([]unix.EpollEvent, 128)
		_ = raw.Read(func(fd uintptr) bool { // returns when the set is closed
			report(l, int(fd), events)
			return false
		})
	}()
	return nil
}

// report gives notice of every hang-up that is waiting.
func report(l *Listener, set int, events []unix.EpollEvent) {
	for {
		n, err := unix.EpollWait(set, events, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		for _, event := range events[:max(n, 0)] {
			l.mu.Lock()
			c := l.open[event.Fd]
			l.mu.Unlock()
			if c != nil {
				c.Notify(HungUp)
			}
		}
		if n < len(events) {
			return
		}
	}
}

// add joins c to the set, which it leaves when it is closed.
func (h *hangUps) add(c *Caller) (err error) {
	event := unix.EpollEvent{Events: unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: c.id}
	controlErr := c.raw.Control(func(fd uintptr) { err = unix.EpollCtl(h.fd, unix.EPOLL_CTL_ADD, int(fd), &event) })
	return errors.Join(controlErr, err)
}

func (h *hangUps) stop() {
	_ = h.set.Close()
	<-h.done
}

// hangUpReader is not needed beside an epoll set.
type hangUpReader struct{}

func (hangUpReader) start(*Caller)   {}
func (hangUpReader) stop(*Caller)    {}
func (hangUpReader) take([]byte) int { return 0 }
