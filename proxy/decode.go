package proxy

import (
	"errors"
	"io"
	"strings"

	"github.com/finishline/finishline/internal/upstream"
)

// A puller returns the next bytes of the provider's body.
type puller func(*call) ([]byte, error)

// undecodable reports whether the response is in an encoding that is not known.
func (c *call) undecodable() bool {
	encoding := view(c.ctx.Response.Header.ContentEncoding())
	return encoding != "" && !strings.EqualFold(encoding, "identity") && upstream.DecoderFor(encoding) == nil
}

// decoder undoes the compression of a provider that was asked for none.
type decoder struct {
	open    upstream.Decoder
	reader  io.ReadCloser
	decoded []byte

	call *call
	pull puller
	rest []byte
	err  error
}

// startDecoding gives the call a decoder if its response is compressed. The
// response's headers then describe the decoded body.
func (c *call) startDecoding(pull puller) {
	h := &c.ctx.Response.Header
	if open := upstream.DecoderFor(view(h.ContentEncoding())); open != nil {
		h.SetContentEncoding("")
		c.decoder = &decoder{open: open, decoded: make([]byte, 16<<10), call: c, pull: pull}
	}
}

// decode returns what pull does, decoded if need be.
func (c *call) decode(pull puller) (data []byte, err error) {
	d := c.decoder
	if d == nil {
		return pull(c)
	}
	if d.reader == nil {
		reader, err := d.open(d)
		if err != nil {
			return nil, err
		}
		d.reader = reader
	}
	n, err := d.reader.Read(d.decoded)
	if err != nil && d.err != nil && !errors.Is(d.err, io.EOF) {
		err = d.err
	}
	return d.decoded[:n], err
}

// Read gives the decompressor the provider's bytes.
func (d *decoder) Read(p []byte) (int, error) {
	for len(d.rest) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.rest, d.err = d.pull(d.call)
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

func (d *decoder) close() {
	if d != nil && d.reader != nil {
		_ = d.reader.Close() // its errors are those that Read has returned
	}
}
