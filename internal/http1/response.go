package http1

import (
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/sock"
)

// Response writes a provider's response straight to the caller's connection. It is
// a [call.Sink]. fasthttp would write nothing until the handler has returned, which
// would split a call in two at its head.
type Response struct {
	request *Request
	unsent  *buffer.Buffer // the head, until the first write
	chunks  bool           // the body is sent in chunks
}

// headSource is an exchange that can append its reason phrase and its headers.
type headSource interface {
	AppendHead(dst []byte, h *call.Head) []byte
}

func (w *Response) Whole(h *call.Head, body []byte) {
	w.Begin(h, len(body))
	w.End(body)
}

func (w *Response) Open(h *call.Head) { w.Begin(h, Chunked) }

// Begin makes the head for a body of this length, which may be [Chunked] or [NoLength].
func (w *Response) Begin(h *call.Head, length int) {
	r := w.request
	r.conn.answered, w.unsent = true, buffer.Get(0)
	dst := append(strconv.AppendInt(append(w.unsent.B, "HTTP/1.1 "...), int64(h.Status), 10), ' ')
	if from, ok := h.From.(headSource); ok {
		dst = from.AppendHead(dst, h)
	} else {
		dst = append(append(dst, fasthttp.StatusMessage(h.Status)...), "\r\n"...)
	}
	for _, f := range h.Fields {
		dst = AppendField(dst, f.Name, f.Value)
	}
	// An HTTP/1.0 caller, such as nginx by default, takes no chunks: the body ends with the connection.
	modern := r.Ctx.Request.Header.IsHTTP11()
	w.chunks = length == Chunked && modern
	switch {
	case h.Status == fasthttp.StatusNoContent, h.Status == fasthttp.StatusNotModified && length == 0:
	case length >= 0, w.chunks:
		dst = AppendLength(dst, length)
	}
	switch {
	case length == Chunked && !modern, r.Body.pending(), r.Ctx.Request.Header.ConnectionClose(), r.server.Draining.Load():
		r.Ctx.SetConnectionClose()
		dst = AppendField(dst, "Connection", "close")
	case !modern:
		dst = AppendField(dst, "Connection", "keep-alive")
	}
	dst = append(dst, "\r\n"...)
	w.unsent.B = dst
}

func (w *Response) Write(p []byte) error { return w.send(p, false) }

func (w *Response) send(p []byte, last bool) error {
	head := w.unsent
	w.unsent = nil
	return writePiece(w.request.conn.Conn, head, p, w.chunks, last)
}

func (w *Response) End(last []byte) {
	switch r := w.request; {
	case w.send(last, true) != nil:
		w.breakOff()
	case r.Body.pending():
		r.Body.discard(r.server.Waits.Discard)
	}
}

// EndAs sends the last bytes of a body that passes untouched, and ends it as the provider's
// ended: properly after [io.EOF], and else by breaking it off.
func (w *Response) EndAs(last []byte, providerEnd error) {
	if errors.Is(providerEnd, io.EOF) {
		w.End(last)
		return
	}
	_ = w.Write(last) // the connection is broken off either way
	w.breakOff()
}

// Abort gives the caller time to read the last bytes: some clients lose what they
// have buffered when the connection breaks.
func (w *Response) Abort(last []byte) {
	defer w.breakOff()
	if w.Write(last) != nil {
		return
	}
	signals, alarm, linger := &w.request.Signals, call.NewAlarm(), time.After(w.request.server.Waits.Linger)
	signals.Attach(alarm)
	for !signals.HungUp() {
		select {
		case <-alarm:
		case <-linger:
			return
		}
	}
}

// breakOff ends the connection with the body unfinished. Where there is no last
// chunk to leave out, only a reset shows the cut.
func (w *Response) breakOff() {
	r := w.request
	r.Ctx.SetConnectionClose()
	if !r.Ctx.Request.Header.IsHTTP11() {
		_ = r.conn.Socket.SetLinger(0)
		_ = r.conn.Socket.Close() // before TLS can announce a proper end
	}
}

// SendEarly sends the response that fasthttp holds, if much of the body is still to
// come, and then waits for the rest of the body.
func (w *Response) SendEarly(wait time.Duration) {
	if r := w.request; r.Body.pending() {
		r.Ctx.SetConnectionClose()
		if _, err := r.Ctx.Response.WriteTo(r.conn); err == nil {
			r.Body.discard(wait)
		}
		r.conn.answered = true
	}
}

// writePiece writes a part of a body, after a head if there is one, and gives the head back.
// All leaves in one write, unless the piece is large: a copy of it would not be counted.
func writePiece(w io.Writer, head *buffer.Buffer, piece []byte, asChunk, last bool) error {
	const chunkFraming, maxCopied = 32, sock.ReadSize * 9 / 8
	if head == nil && !asChunk {
		return write(w, piece)
	}
	var uncopied []byte
	size := len(piece)
	if size > maxCopied {
		piece, uncopied = nil, piece
	}
	out := buffer.Grow(head, len(piece)+chunkFraming)
	defer buffer.Put(out)
	dst := out.B
	if asChunk && size > 0 {
		dst = append(strconv.AppendInt(dst, int64(size), 16), "\r\n"...)
	}
	dst = append(dst, piece...)
	if uncopied != nil {
		if err := write(w, dst, uncopied); err != nil {
			return err
		}
		dst = dst[:0]
	}
	if asChunk && size > 0 {
		dst = append(dst, "\r\n"...)
	}
	if asChunk && last {
		dst = append(dst, "0\r\n\r\n"...)
	}
	return write(w, dst)
}

// write writes each piece that is not empty, up to the first error.
func write(w io.Writer, pieces ...[]byte) (err error) {
	for _, piece := range pieces {
		if err == nil && len(piece) > 0 {
			_, err = w.Write(piece)
		}
	}
	return err
}
