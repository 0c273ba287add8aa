//go:build !linux || portable

package sock

import "time"

// hangUps is not needed where each connection has a hangUpReader.
type hangUps struct{}

func (hangUps) start(*Listener) error { return nil }
func (hangUps) add(*Caller) error     { return nil }
func (hangUps) stop()                 {}

// maxReadAhead bounds what a hangUpReader keeps. Behind more than that of pipelined
// requests, a hang-up shows only when a write fails.
const maxReadAhead = 16 << 10

// hangUpReader learns of a hang-up by reading ahead while a call is watched. What it
// reads is kept for the next request.
type hangUpReader struct {
	ahead []byte
	done  chan struct{}
}

func (l *hangUpReader) start(c *Caller) {
	if l.done != nil {
		return
	}
	l.done = make(chan struct{})
	_ = c.TCPConn.SetReadDeadline(time.Time{})
	go func() {
		defer close(l.done)
		var p [64]byte
		for len(l.ahead) < maxReadAhead {
			n, err := c.TCPConn.Read(p[:])
			l.ahead = append(l.ahead, p[:n]...)
			if err != nil {
				if !IsTimeout(err) {
					c.Notify(HungUp)
				}
				return
			}
		}
	}()
}

func (l *hangUpReader) stop(c *Caller) {
	if l.done != nil {
		c.Wake()
		<-l.done
		l.done = nil
		c.arm()
	}
}

func (l *hangUpReader) take(p []byte) int {
	n := copy(p, l.ahead)
	l.ahead = l.ahead[n:]
	return n
}
