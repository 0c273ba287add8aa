package proxy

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

// response writes a provider's response straight to the caller's connection. It is
// a [call.Sink]. fasthttp would write nothing until the handler has returned, which
// would split a call in two at its head.
type response struct {
	request *request
	unsent  *buffer.Buffer // the head, until the first write
	chunks  bool           // the body is sent in chunks
}

// headSource is an exchange whose head can be passed on.
type headSource interface {
	appendHead(dst []byte, h *call.Head, inspected bool) []byte
}

func (w *response) Whole(h *call.Head, body []byte) {
	w.begin(h, len(body))
	w.End(body)
}

func (w *response) Open(h *call.Head) { w.begin(h, chunked) }

// begin makes the head for a body of this length, which may be [chunked].
func (w *response) begin(h *call.Head, length int) {
	r := w.request
	r.conn.answered, w.unsent = true, buffer.Get(0)
	dst := append(strconv.AppendInt(append(w.unsent.B, "HTTP/1.1 "...), int64(h.Status), 10), ' ')
	if from, ok := h.From.(headSource); ok {
		dst = from.appendHead(dst, h, r.api != nil)
	} else {
		dst = append(append(dst, fasthttp.StatusMessage(h.Status)...), "\r\n"...)
	}
	for _, f := range h.Fields {
		dst = appendField(dst, f.Name, f.Value)
	}
	// An HTTP/1.0 caller, such as nginx by default, takes no chunks: the body ends with the connection.
	modern := r.ctx.Request.Header.IsHTTP11()
	w.chunks = length == chunked && modern
	switch {
	case h.Status == fasthttp.StatusNoContent, h.Status == fasthttp.StatusNotModified && length == 0:
	case length >= 0, w.chunks:
		dst = appendLength(dst, length)
	}
	switch {
	case length == chunked && !modern, r.body.pending(), r.ctx.Request.Header.ConnectionClose(), r.server.draining.Load():
		r.ctx.SetConnectionClose()
		dst = appendField(dst, "Connection", "close")
	case !modern:
		dst = appendField(dst, "Connection", "keep-alive")
	}
	dst = append(dst, "\r\n"...)
	w.unsent.B = dst
}

func (w *response) Write(p []byte) error { return w.send(p, false) }

// send writes p, with the head if that is unsent, in one write where it can.
func (w *response) send(p []byte, last bool) (err error) {
	const chunkFraming, maxCopied = 32, 2 * sock.ReadSize
	conn, out := w.request.conn.Conn, w.unsent
	w.unsent = nil
	if w.chunks && len(p) > maxCopied {
		out = buffer.Grow(out, chunkFraming)
		defer buffer.Put(out)
		return writeEach(conn, appendChunkSize(out.B, len(p)), p, appendPiece([]byte("\r\n"), nil, true, last))
	}
	if w.chunks || out != nil && len(p) <= sock.ReadSize {
		out = buffer.Grow(out, len(p)+chunkFraming)
		out.B, p = appendPiece(out.B, p, w.chunks, last), nil
	}
	if out != nil && len(out.B) > 0 {
		_, err = conn.Write(out.B)
	}
	buffer.Put(out)
	if err == nil && len(p) > 0 {
		_, err = conn.Write(p)
	}
	return err
}

func writeEach(w io.Writer, pieces ...[]byte) error {
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (w *response) End(last []byte) {
	switch r := w.request; {
	case w.send(last, true) != nil:
		w.breakOff()
	case r.body.pending():
		r.body.discard()
	}
}

// endAs sends the last bytes of a body that passes untouched, and ends it as the provider's
// ended: properly after [io.EOF], and else by breaking it off.
func (w *response) endAs(last []byte, providerEnd error) {
	if errors.Is(providerEnd, io.EOF) {
		w.End(last)
		return
	}
	_ = w.Write(last) // the connection is broken off either way
	w.breakOff()
}

// Abort gives the caller time to read the last bytes: some clients lose what they
// have buffered when the connection breaks.
func (w *response) Abort(last []byte) {
	defer w.breakOff()
	if w.Write(last) != nil {
		return
	}
	signals, alarm, linger := &w.request.signals, call.NewAlarm(), time.After(w.request.server.waits.linger)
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
// chunk to leave out, only a reset shows that.
func (w *response) breakOff() {
	r := w.request
	r.ctx.SetConnectionClose()
	if !r.ctx.Request.Header.IsHTTP11() {
		_ = r.conn.socket.SetLinger(0)
		_ = r.conn.socket.Close() // before TLS can announce a proper end
	}
}

func appendChunkSize(dst []byte, size int) []byte {
	return append(strconv.AppendInt(dst, int64(size), 16), "\r\n"...)
}

// appendPiece appends a part of a body, with its chunk framing if it has any.
func appendPiece(dst, piece []byte, asChunk, last bool) []byte {
	if !asChunk {
		return append(dst, piece...)
	}
	if len(piece) > 0 {
		dst = append(append(appendChunkSize(dst, len(piece)), piece...), "\r\n"...)
	}
	if last {
		dst = append(dst, "0\r\n\r\n"...)
	}
	return dst
}
