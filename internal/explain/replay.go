package explain

import (
	"bytes"
	"iter"
	"time"

	"github.com/finishline/finishline/internal/call"
)

// replayed is a provider that answers with a saved response, all in one read.
type replayed struct {
	*saved
	status int
}

func (r replayed) Send([]byte) (call.Exchange, error) { return r, nil }
func (replayed) Buffered() bool                       { return true }
func (replayed) Forget()                              {}
func (replayed) Close(bool)                           {}

func (r replayed) ReadHead(time.Time) (call.ProviderHead, error) {
	delimited, _ := r.bodyEnd()
	return call.ProviderHead{Status: r.status, Length: len(r.body), Delimited: delimited}, nil
}

func (r replayed) Next(time.Time) ([]byte, error) {
	_, err := r.bodyEnd()
	return r.body, err
}

// Header leaves out the encoding, which curl has undone.
func (r replayed) Header(name string) string {
	switch name {
	case "Content-Type":
		return r.contentType()
	case "Content-Encoding":
		return ""
	}
	return r.header.Get(name)
}

func (r replayed) Headers() iter.Seq2[string, string] { return call.HeadersOf(r.header) }

// received is what the caller would get.
type received struct {
	status            int
	body              []byte
	streamed, aborted bool
}

func (r *received) Whole(h *call.Head, body []byte) { r.status, r.body = h.Status, bytes.Clone(body) }
func (r *received) Open(h *call.Head)               { r.status, r.streamed = h.Status, true }
func (r *received) End(last []byte)                 { r.body = append(r.body, last...) }
func (r *received) Abort(last []byte)               { r.body, r.aborted = append(r.body, last...), true }

func (r *received) Write(p []byte) error {
	r.body = append(r.body, p...)
	return nil
}
