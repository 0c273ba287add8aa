package transport

import (
	"log"
	"net/http"
	"runtime/debug"
	"sync/atomic"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/normalize"
)

// Result is how a call ended.
type Result struct {
	// Outcome says what to do next. Its Error, if it failed, is also a Go error.
	normalize.Outcome
	// Choices has each choice's ending, after repair.
	Choices []Choice
	// InputTokens and OutputTokens are zero if the provider reported no usage. They
	// cover every attempt, with an estimate for one that was cut.
	InputTokens, OutputTokens int64
	// Recovered has the failure of each attempt that was followed by another.
	Recovered []*normalize.Failure
	// NotRecovered is why no attempt followed, such as "committed", if the call failed with recovery on.
	NotRecovered string
}

// Choice is how one choice of a response ended.
type Choice struct {
	Reason  normalize.Reason
	Native  string // the provider's own word
	Repairs normalize.Repairs
}

type recordKey struct{}

// ResultOf returns the result of the call that a [Transport] answered with
// response. It reports false for any other response, and for a stream whose end
// has not come yet.
func ResultOf(response *http.Response) (Result, bool) {
	if response != nil && response.Request != nil {
		if r, ok := response.Request.Context().Value(recordKey{}).(*record); ok && r.result.Load() != nil {
			return *r.result.Load(), true
		}
	}
	return Result{}, false
}

// record keeps a call's result, and reports it.
type record struct {
	call.Alone
	request   *http.Request
	onResult  func(*http.Request, Result)
	recovered []*normalize.Failure
	result    atomic.Pointer[Result]
}

func (r *record) Retried(failed *call.Report, action string) {
	if action != "" {
		r.recovered = append(r.recovered, failed.Outcome.Error)
	}
}

func (r *record) Ended(s *call.Summary) {
	result := Result{Outcome: s.Outcome, InputTokens: s.Result.Usage.Input, OutputTokens: s.Result.Usage.Output, Recovered: r.recovered}
	result.NotRecovered = string(s.NotRecovered)
	for _, m := range s.Result.Messages[:s.Endings] {
		result.Choices = append(result.Choices, Choice{Reason: m.Reason, Native: m.Native, Repairs: m.Repairs})
	}
	r.result.Store(&result)
	if r.onResult != nil {
		r.onResult(r.request, result)
	}
}

// Panicked reports a bug as net/http does. The call itself fails as internal.
func (*record) Panicked(value any) { log.Printf("finishline: panic (%T)\n%s", value, debug.Stack()) }
