//go:build !portable

package sock

import (
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/finishline/finishline/internal/buffer"
)

// driver makes the socket's system calls directly. They cannot block, so they need
// not tell the scheduler; package net does, which wakes the runtime's monitor
// thread for every event of an otherwise idle proxy. The callbacks are bound
// once, so that a call allocates nothing.
type driver struct {
	raw                syscall.RawConn
	tryRead, tryWrite  func(fd uintptr) bool
	tryPeek, askQueue  func(fd uintptr)
	in, out            []byte
	borrowed           *buffer.Buffer
	size, got, put     int
	readErrno, peekErr syscall.Errno
	inQueue            int32
}

func (c *Conn) initIO() (err error) {
	c.tryRead, c.tryWrite, c.tryPeek, c.askQueue = c.readOnce, c.writeOnce, c.peekOnce, c.askQueueOnce
	c.raw, err = c.SyscallConn()
	return err
}

// transfer calls recvfrom or sendto, which skip the file layer of read and write.
func transfer(trap, fd uintptr, p []byte, flags uintptr) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags, 0, 0)
		if errno == 0 {
			return int(n), 0
		}
		if errno != syscall.EINTR {
			return 0, errno
		}
	}
}

// readOnce reads into c.in or, if that is nil, into a buffer that it borrows.
func (c *driver) readOnce(fd uintptr) bool {
	p := c.in
	if p == nil {
		c.borrowed = buffer.Get(c.size)
		p = c.borrowed.B[:c.size]
	}
	c.got, c.readErrno = transfer(unix.SYS_RECVFROM, fd, p, 0)
	if c.got == 0 {
		buffer.Put(c.borrowed)
		c.borrowed = nil
	}
	return c.readErrno != syscall.EAGAIN
}

func (c *driver) await() error {
	switch err := c.raw.Read(c.tryRead); {
	case err != nil:
		return err
	case c.readErrno != 0:
		return os.NewSyscallError("read", c.readErrno)
	case c.got == 0:
		return io.EOF
	}
	return nil
}

func (c *Conn) read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	c.in, c.got = p, 0
	err := c.await()
	c.in = nil
	return c.got, err
}

func (c *Conn) receive(size int) (*buffer.Buffer, error) {
	c.size = size
	if err := c.await(); err != nil {
		return nil, err
	}
	b := c.borrowed
	b.B, c.borrowed = b.B[:c.got], nil
	return b, nil
}

func (c *driver) writeOnce(fd uintptr) bool {
	c.put, _ = transfer(unix.SYS_SENDTO, fd, c.out, unix.MSG_NOSIGNAL)
	return true
}

// writeNow writes what the socket takes at once. An error shows as a short
// count, and is reported by the write that follows.
func (c *Conn) writeNow(p []byte) int {
	c.out, c.put = p, 0
	_ = c.raw.Write(c.tryWrite)
	c.out = nil
	return c.put
}

func (c *driver) peekOnce(fd uintptr) {
	var one [1]byte
	_, c.peekErr = transfer(unix.SYS_RECVFROM, fd, one[:], unix.MSG_PEEK)
}

// Quiet reports whether an idle connection is still open and has nothing to read.
func (c *Conn) Quiet() bool {
	return c.raw.Control(c.tryPeek) == nil && c.peekErr == syscall.EAGAIN
}

// queued returns how many bytes the kernel has received that have not been read.
func (c *Conn) queued() int {
	c.inQueue = 0
	_ = c.raw.Control(c.askQueue) // fails only if closed, which the next read reports
	return int(c.inQueue)
}

func (c *driver) askQueueOnce(fd uintptr) {
	_, _, _ = syscall.RawSyscall(unix.SYS_IOCTL, fd, unix.SIOCINQ, uintptr(unsafe.Pointer(&c.inQueue)))
}
