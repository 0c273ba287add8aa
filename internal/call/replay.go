package call

import (
	"bytes"
	"iter"
	"net/http"
	"time"
)

// Replay is a [Source] that answers with a response that is at hand, all in one read.
type Replay struct {
	Head        ProviderHead
	ContentType string
	Fields      map[string][]string // its other headers
	Body        []byte              // with any encoding undone
	End         error               // that follows the body
}

func (r *Replay) Send([]byte) (Exchange, error)            { return r, nil }
func (r *Replay) ReadHead(time.Time) (ProviderHead, error) { return r.Head, nil }
func (r *Replay) Next(time.Time) ([]byte, error)           { return r.Body, r.End }
func (r *Replay) Headers() iter.Seq2[string, string]       { return HeadersOf(r.Fields) }
func (*Replay) Buffered() bool                             { return true }
func (*Replay) Forget()                                    {}
func (*Replay) Close(bool)                                 {}

func (r *Replay) Header(name string) string {
	switch name {
	case "Content-Type":
		return r.ContentType
	case "Content-Encoding":
		return ""
	}
	return http.Header(r.Fields).Get(name)
}

// Received is a [Sink] that keeps the response.
type Received struct {
	Status            int
	Body              []byte
	Streamed, Aborted bool
}

func (r *Received) Whole(h *Head, body []byte) { r.Status, r.Body = h.Status, bytes.Clone(body) }
func (r *Received) Open(h *Head)               { r.Status, r.Streamed = h.Status, true }
func (r *Received) End(last []byte)            { r.Body = append(r.Body, last...) }
func (r *Received) Abort(last []byte)          { r.Body, r.Aborted = append(r.Body, last...), true }

func (r *Received) Write(p []byte) error {
	r.Body = append(r.Body, p...)
	return nil
}
