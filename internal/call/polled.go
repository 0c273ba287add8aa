package call

import (
	"io"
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
	record := new(polled)
	source := &Replay{Head: ProviderHead{http.StatusOK, len(response), true}, ContentType: frame.TypeJSON, Body: response, End: io.EOF}
	p.Strict, p.MissingKey, p.MaxBodyBytes = false, "", len(response) // nothing is sent, or refused
	c := Call{Spec: Spec{Target: Target{Source: source}, Sink: new(Received), Record: record, Observer: record, Signals: new(Signals)}}
	c.ReadRequest(api, "", "", response)
	c.Request.Model = model
	c.Apply(&p, Caller{Began: time.Now(), NoRecovery: true})
	c.Run()
	return &record.result
}

// polled is the record of that call.
type polled struct {
	Alone
	result turn.Result
}

func (p *polled) Settle(r *turn.Result, now time.Time) normalize.Outcome {
	p.result = *r
	p.result.Messages = slices.Clone(r.Messages)
	return p.Alone.Settle(r, now)
}
