package call

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Observer is told what becomes of a call, on the call's goroutine. A call is either
// Refused, or has one Began and one Ended. Between those, each attempt has an Asking, an
// Answering if a head came, and then a Retried, unless it is the last and the caller gets it.
type Observer interface {
	// Began may keep the spec until Ended, but not its request's bytes.
	Began(*Spec)
	Asking(*Target)
	Answering(*Answer)
	// Retried reports a failed attempt that the caller does not get. action is what the
	// next one does, or "" if there is none and the caller gets an earlier one.
	Retried(r *Report, action string)
	Ended(*Summary)
	Refused(dialect.Problem)
	Panicked(value any)
}

// Tap is shown the body of each response that follows an [Observer.Answering], as far as the
// call reads it and with any compression undone. It must not keep the bytes.
type Tap interface{ Received(p []byte) }

// Answer is the head of a provider's response. It is valid only during [Observer.Answering],
// but for RequestID.
type Answer struct {
	Status    int
	RequestID string
	From      Exchange      // for its headers
	Encoded   bool          // its Content-Encoding is not known, so a [Tap] gets the body undecoded
	Framing   frame.Framing // nil unless it is a stream; it belongs to the call
}

// Report is an attempt that has ended. Its strings may be kept.
type Report struct {
	Provider, Model       string
	RequestID, ResponseID string // the provider's
	ResponseModel         string // as the response names it, with [Spec.ReadsModel]
	Outcome               normalize.Outcome
	// Failure is the outcome's error, or the one that the attempt had before its call was stopped.
	Failure    *normalize.Failure
	WrongCall  bool // Failure is a tool call's, which fails no call; it is reported once
	Status     int  // the provider's HTTP status, or 0
	Connection Connection
	Ended      time.Time // before any wait for the next attempt
	Cause      error     // of a failure on the connection to the provider
	Usage      usage.Tokens
	Cost       price.USD
	Priced     bool // Cost is known
}

// Summary is a finished call. It is valid only during [Observer.Ended].
type Summary struct {
	Outcome  normalize.Outcome // as the caller is told it
	Result   turn.Result       // the call's own, over all its attempts
	Answer   Report            // the attempt that the caller gets
	Attempts int               // 0 if the invocation did not let the call reach a provider
	// NotRecovered is why no attempt followed, for a call that failed although recovery was on.
	NotRecovered retry.Why
	// Endings is how many of the result's messages are of a choice. Any other only holds attempts.
	Endings int

	Duration    time.Duration
	FirstOutput time.Duration // 0 if there was no output
}

// Repairs returns the repairs of all the call's choices.
func (s *Summary) Repairs() (repairs normalize.Repairs) {
	for i := range s.Result.Messages {
		repairs |= s.Result.Messages[i].Repairs
	}
	return repairs
}

// Recovered reports whether a later attempt or a lift saved the call.
func (s *Summary) Recovered() bool {
	o := s.Outcome
	stopped := o.Status == normalize.Cancelled || o.StopReason == normalize.Interrupted || o.StopReason == normalize.Deadline
	return !stopped && o.Status != normalize.Failed && s.Answer.Failure == nil && (s.Attempts > 1 || s.Repairs()&normalize.Lifted != 0)
}

// Unobserved is an [Observer] that does nothing. Embed it to implement only some methods.
type Unobserved struct{}

func (Unobserved) Began(*Spec)             {}
func (Unobserved) Asking(*Target)          {}
func (Unobserved) Answering(*Answer)       {}
func (Unobserved) Retried(*Report, string) {}
func (Unobserved) Ended(*Summary)          {}
func (Unobserved) Refused(dialect.Problem) {}
func (Unobserved) Panicked(any)            {}

// Observers is an [Observer] that tells several, in order.
type Observers []Observer

func (all *Observers) Began(s *Spec) {
	for _, o := range *all {
		o.Began(s)
	}
}

func (all *Observers) Asking(t *Target) {
	for _, o := range *all {
		o.Asking(t)
	}
}

func (all *Observers) Answering(a *Answer) {
	for _, o := range *all {
		o.Answering(a)
	}
}

func (all *Observers) Retried(r *Report, action string) {
	for _, o := range *all {
		o.Retried(r, action)
	}
}

func (all *Observers) Ended(s *Summary) {
	for _, o := range *all {
		o.Ended(s)
	}
}

func (all *Observers) Refused(p dialect.Problem) {
	for _, o := range *all {
		o.Refused(p)
	}
}

func (all *Observers) Panicked(value any) {
	for _, o := range *all {
		o.Panicked(value)
	}
}
