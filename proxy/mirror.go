package proxy

import (
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/sock"
)

// mirror stands between an observed call and both of its connections. The caller gets
// each byte that the call reads, as it came, and what the call itself writes is dropped.
// It is the call's [call.Source], [call.Exchange] and [call.Sink].
//
// A read is passed on just before the next, so the last leaves once the call is recorded.
type mirror struct {
	*exchange // nil until the request is sent
	source    *source
	record    call.Record

	head     call.ProviderHead
	answered bool   // the provider's head has come
	begun    bool   // and has been passed on
	unsent   []byte // the last read
	end      error  // of the provider's body
}

func (m *mirror) Send(body []byte) (call.Exchange, error) {
	if _, err := m.source.Send(body); err != nil {
		return nil, err
	}
	m.exchange = m.source.exchange
	m.source.request.room.Patience = 0 // with no room to judge the response, it only passes
	return m, nil
}

func (m *mirror) Forget() { m.source.Forget() }

func (m *mirror) ReadHead(until time.Time) (_ call.ProviderHead, err error) {
	m.head, err = m.exchange.ReadHead(until)
	m.answered = err == nil
	return m.head, err
}

func (m *mirror) Next(until time.Time) ([]byte, error) {
	if m.end != nil {
		return nil, m.end
	}
	if (len(m.unsent) > 0 || !m.Buffered()) && m.response().Write(m.unsent) != nil {
		m.source.request.signals.HangUp()
	}
	data, err := m.exchange.Next(until)
	m.unsent = data
	if !sock.IsTimeout(err) {
		m.end = err
	}
	return data, err
}

// response returns the caller's response, once it has the provider's head.
func (m *mirror) response() *response {
	w := &m.source.request.response
	if !m.begun {
		m.begun = true
		m.record.Publish()
		id := call.Field{Name: call.HeaderInvocation, Value: string(m.record.AppendID(nil))}
		w.begin(&call.Head{Status: m.head.Status, From: m, Fields: []call.Field{id}}, m.lengthOf(m.head))
	}
	return w
}

// appendHead keeps the head, which the call may yet read.
func (m *mirror) appendHead(dst []byte, h *call.Head, inspected bool) []byte {
	return m.copyHead(dst, h, inspected)
}

// Close leaves the connection to finish if the provider has answered.
func (m *mirror) Close(clean bool) {
	if !m.answered {
		m.exchange.Close(clean)
	}
}

// Whole passes on the call's own answer if the provider gave none.
func (m *mirror) Whole(h *call.Head, body []byte) {
	if !m.answered {
		m.source.request.response.Whole(h, body)
	}
}

func (*mirror) Open(*call.Head)    {}
func (*mirror) Write([]byte) error { return nil }
func (*mirror) End([]byte)         {}
func (*mirror) Abort([]byte)       {}

// finish passes on what the call has left unread, and ends the response as the provider did.
func (m *mirror) finish() {
	if !m.answered {
		return
	}
	signals := &m.source.request.signals
	signals.Attach(m.conn)
	for m.end == nil && signals.Err() == nil {
		_, _ = m.Next(time.Now().Add(forever)) // it keeps both results
	}
	signals.Attach(nil)
	m.response().endAs(m.unsent, m.end)
	m.dropHead()
	m.exchange.Close(true)
}
