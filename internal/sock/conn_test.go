package sock

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/buffer"
)

// flood is more than a connection can hold.
const flood = 16 << 20

func TestBytesArriveWholeAndInOrder(t *testing.T) {
	t.Parallel()
	c, peer := pair(t)
	sent := make([]byte, flood)
	must(rand.NewChaCha8([32]byte{}).Read(sent))
	go func() {
		_, _ = peer.Write(must(io.ReadAll(io.LimitReader(peer, flood))))
		_ = peer.Close()
	}()
	if n, err := c.Write(sent); n != flood || err != nil {
		t.Fatalf("wrote %d, %v", n, err)
	}
	wantRead(t, c, string(sent[:100]))
	for rest := sent[100:]; len(rest) > 0; {
		b := must(c.Receive(ReadSize))
		if len(b.B) == 0 || len(b.B) > ReadSize || !bytes.HasPrefix(rest, b.B) {
			t.Fatalf("%d wrong bytes, %d before the end", len(b.B), len(rest))
		}
		rest = rest[len(b.B):]
		buffer.Put(b)
	}
	if b, err := c.Receive(ReadSize); b != nil || !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v, %v", b, err)
	}
}

func TestAResetIsNotAnEnd(t *testing.T) {
	t.Parallel()
	c, peer := pair(t)
	endings["reset"](peer)
	if _, err := c.Receive(ReadSize); err == nil || errors.Is(err, io.EOF) || IsTimeout(err) {
		t.Errorf("Receive: %v", err)
	}
	if _, err := c.Write([]byte("x")); err == nil || IsTimeout(err) {
		t.Errorf("Write: %v", err)
	}
}

func TestAReadCanGoOnAfterItIsStopped(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*Conn){
		"an earlier deadline": func(c *Conn) { c.Until(time.Now().Add(short)) },
		"a Wake before":       (*Conn).Wake,
		"a Wake during":       func(c *Conn) { time.AfterFunc(short, c.Wake) },
	} {
		c, peer := pair(t)
		began := time.Now()
		stop(c)
		if _, err := c.Receive(ReadSize); !IsTimeout(err) || time.Since(began) > long/2 {
			t.Errorf("%s: %v after %v", name, err, time.Since(began))
		}
		c.Until(time.Now().Add(long))
		must(peer.Write([]byte("more")))
		wantRead(t, c, "more")
	}
}

func TestCloseEndsAReadAndAWrite(t *testing.T) {
	t.Parallel()
	for name, wait := range map[string]func(*Conn) error{
		"read": func(c *Conn) error { return readError(c) },
		"write": func(c *Conn) error {
			_, err := c.Write(make([]byte, flood))
			return err
		},
	} {
		c, _ := pair(t)
		time.AfterFunc(short, func() { _ = c.Close() })
		if err := wait(c); !errors.Is(err, net.ErrClosed) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhenAWriteGivesUp(t *testing.T) {
	t.Parallel()
	const stall = 800 * time.Millisecond
	for name, c := range map[string]struct {
		reads    bool
		writeBy  time.Duration
		timesOut bool
	}{
		"the peer takes nothing":      {timesOut: true},
		"the peer is slow":            {reads: true},
		"it is slow, and time is out": {reads: true, writeBy: 5 * short, timesOut: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, peer := pair(t)
			check(errors.Join(conn.SetWriteBuffer(64<<10), peer.SetReadBuffer(64<<10)))
			conn.Stall = stall
			if c.writeBy > 0 {
				conn.WriteBy = time.Now().Add(c.writeBy)
			}
			go func() {
				for err := error(nil); c.reads && err == nil; time.Sleep(short) {
					_, err = io.CopyN(io.Discard, peer, 100<<10)
				}
			}()
			began := time.Now()
			_, err := conn.Write(make([]byte, 4<<20))
			if IsTimeout(err) != c.timesOut || c.writeBy == 0 && time.Since(began) < stall {
				t.Errorf("got %v after %v", err, time.Since(began))
			}
		})
	}
}

func TestQuietMeansOpenWithNothingToRead(t *testing.T) {
	t.Parallel()
	changes := map[string]func(*net.TCPConn){"bytes": func(peer *net.TCPConn) { must(peer.Write([]byte("x"))) }}
	maps.Copy(changes, endings)
	for name, change := range changes {
		c, peer := pair(t)
		c.Wake()
		if !c.Quiet() {
			t.Fatal("a new connection is not quiet")
		}
		change(peer)
		for limit := time.Now().Add(long); c.Quiet(); {
			if time.Now().After(limit) {
				t.Fatalf("still quiet after %s", name)
			}
		}
	}
}
