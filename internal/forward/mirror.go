package forward

import (
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/tracing"
)

// Forever is a wait that no call outlasts.
const Forever = 365 * 24 * time.Hour

// Tee gives the caller a provider's response as it came, while someone else reads it. The bytes
// of a read are passed on just before the next read, so the reader sees the last before the caller does.
type Tee struct {
	*Exchange
	Record call.Record // nil if the request is not inspected

	begun  bool   // the head has been passed on
	unsent []byte // the last read
	end    error  // of the provider's body
}

// Flush passes on the last read. The head waits for the first read, unless that read would block.
func (t *Tee) Flush() {
	if t.end != nil || len(t.unsent) == 0 && (t.begun || t.Buffered()) {
		return
	}
	if t.response().Write(t.unsent) != nil {
		t.source.Request.Signals.HangUp()
		t.end = call.ErrHungUp
	}
	t.unsent = nil
}

func (t *Tee) Next(until time.Time) (_ []byte, err error) {
	t.Flush()
	if t.end != nil {
		return nil, t.end
	}
	t.unsent, err = t.Exchange.Next(until)
	if !sock.IsTimeout(err) {
		t.end = err
	}
	return t.unsent, err
}

// response returns the caller's response, once it has the provider's head.
func (t *Tee) response() *http1.Response {
	w := &t.source.Request.Response
	if t.begun {
		return w
	}
	head, length := &call.Head{Status: t.answer.Status, From: t.Exchange}, max(t.answer.Length, http1.Chunked)
	if length == http1.Chunked && t.bodiless() {
		length = http1.NoLength
	}
	if t.Record != nil {
		t.Record.Publish()
		head.Fields = []call.Field{{Name: call.HeaderInvocation, Value: string(t.Record.AppendID(nil))}}
	}
	t.begun = true
	w.Begin(head, length)
	return w
}

// Finish passes on the last read, and ends the response as the provider's ended. If the
// provider's has not ended, the caller's is broken off.
func (t *Tee) Finish() { t.response().EndAs(t.unsent, t.end) }

// Mirror stands between an observed call and both of its connections. The caller gets
// each byte that the call reads, and what the call itself writes is dropped.
// It is the call's [call.Source], [call.Exchange] and [call.Sink].
type Mirror struct {
	Tee // its exchange is nil until the request is sent
	*Source
}

func (m *Mirror) Send(body []byte) (call.Exchange, error) {
	if _, err := m.Source.Send(body); err != nil {
		return nil, err
	}
	m.Exchange, m.exchange.keepsHead = m.exchange, true
	m.Request.Room.Patience = 0 // with no room to judge the response, it only passes
	return m, nil
}

func (m *Mirror) Route() tracing.Route { return tracing.Route{Origin: m.Target.Origin, Observed: true} }

func (m *Mirror) answered() bool { return m.Exchange != nil && m.answer.Status != 0 }

// Close leaves the connection to [Mirror.Finish] if the provider has answered.
func (m *Mirror) Close(clean bool) {
	if !m.answered() {
		m.Exchange.Close(clean)
	}
}

// Whole passes on the call's own answer if the provider gave none.
func (m *Mirror) Whole(h *call.Head, body []byte) {
	if !m.answered() {
		m.Request.Response.Whole(h, body)
	}
}

func (*Mirror) Open(*call.Head)    {}
func (*Mirror) Write([]byte) error { return nil }
func (*Mirror) End([]byte)         {}
func (*Mirror) Abort([]byte)       {}

// Finish passes on what the call has left unread, and ends the response as the provider did.
func (m *Mirror) Finish() {
	if !m.answered() {
		return
	}
	signals := &m.Request.Signals
	signals.Attach(m.conn)
	for m.end == nil && signals.Err() == nil {
		_, _ = m.Next(time.Now().Add(Forever)) // the tee keeps both results
	}
	signals.Attach(nil)
	m.Tee.Finish()
	m.dropHead()
	m.Exchange.Close(true)
}
