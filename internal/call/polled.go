package call

import (
	"io"
	"iter"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// JudgePolled returns the result that a call would have had, if its answer had been
// this polled response. Such a response repeats its request's cap, tools and format,
// so it also stands in for the request.
func JudgePolled(api *dialect.API, p Provider, model string, response []byte) *turn.Result {
	polled := &polled{body: response}
	p.Strict, p.MissingKey, p.MaxBodyBytes = false, "", len(response) // nothing is sent, or refused
	c := Call{Spec: Spec{Target: Target{Source: polled}, Sink: nowhere{}, Record: polled, Observer: polled, Signals: new(Signals)}}
	c.ReadRequest(api, "", "", response)
	c.Request.Model = model
	c.Apply(&p, Caller{Began: time.Now(), NoRecovery: true})
	c.Run()
	return &polled.result
}

// polled is a provider that answers with one body, and the record of that call.
type polled struct {
	Alone
	body   []byte
	result turn.Result
}

func (p *polled) Send([]byte) (Exchange, error)  { return p, nil }
func (p *polled) Next(time.Time) ([]byte, error) { return p.body, io.EOF }
func (*polled) Buffered() bool                   { return true }
func (*polled) Forget()                          {}
func (*polled) Close(bool)                       {}

func (p *polled) ReadHead(time.Time) (ProviderHead, error) {
	return ProviderHead{Status: http.StatusOK, Length: len(p.body), Delimited: true}, nil
}

func (*polled) Header(name string) string {
	if name == "Content-Type" {
		return frame.TypeJSON
	}
	return ""
}

func (*polled) Headers() iter.Seq2[string, string] {
	return maps.All(map[string]string{"Content-Type": frame.TypeJSON})
}

func (p *polled) Settle(r *turn.Result, now time.Time) normalize.Outcome {
	p.result = *r
	p.result.Messages = slices.Clone(r.Messages)
	return p.Alone.Settle(r, now)
}

// nowhere is a [Sink] that drops the response.
type nowhere struct{}

func (nowhere) Whole(*Head, []byte) {}
func (nowhere) Open(*Head)          {}
func (nowhere) Write([]byte) error  { return nil }
func (nowhere) End([]byte)          {}
func (nowhere) Abort([]byte)        {}
