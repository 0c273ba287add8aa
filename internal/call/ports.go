package call

import (
	"errors"
	"iter"
	"time"

	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// Source sends a call's request to its provider.
type Source interface {
	// Send sends the request with this body, and gives up when [Signals.Err] says
	// so. An error means that none of it was sent. The exchange stays attached to the signals.
	Send(body []byte) (Exchange, error)
	// Forget says that the caller's body will not be sent again.
	Forget()
}

// Fallbacks are where a call's later attempts may go, besides its own provider.
type Fallbacks interface {
	// Targets is called at most once, when an attempt has failed.
	Targets() []*Target
}

// ErrNeverLeft is in an error of [Exchange.ReadHead] if none of the request was sent.
var ErrNeverLeft = errors.New("connect")

// Exchange is a request that has been sent, and the provider's response. A read
// that returns [os.ErrDeadlineExceeded] can be tried again. It does that at the
// given time, and sooner when a signal arrives.
type Exchange interface {
	// ReadHead waits for the status and headers.
	ReadHead(until time.Time) (ProviderHead, error)
	// Header returns a header's value, which is valid until the response to the caller
	// has begun, also after Close.
	Header(name string) string
	// Headers yields every header's name and value, which are valid for as long.
	Headers() iter.Seq2[string, string]
	Body
	// Close ends the exchange. Unless clean is set, its connection is not used again.
	Close(clean bool)
}

// HeadersOf yields each name and value in h, for [Exchange.Headers].
func HeadersOf(h map[string][]string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for name, values := range h {
			for _, value := range values {
				if !yield(name, value) {
					return
				}
			}
		}
	}
}

// Body is the body of a provider's response.
type Body interface {
	// Next returns the bytes of one read, which are valid until the next. It returns
	// [io.EOF], perhaps with bytes, only at the body's proper end.
	Next(until time.Time) ([]byte, error)
	// Buffered reports whether Next is sure not to wait.
	Buffered() bool
}

// ProviderHead is the start of a provider's response.
type ProviderHead struct {
	Status    int
	Length    int  // of the body, or negative if that is not known
	Delimited bool // the body says where it ends; if not, a cut looks like its end
}

// Sink takes a call's response: either Whole, or Open, any Writes, and End or
// Abort. It keeps none of its arguments.
type Sink interface {
	Whole(h *Head, body []byte)
	// Open starts a stream. The head may wait for the first Write, which may be empty.
	Open(h *Head)
	Write(p []byte) error
	// End sends the last bytes, and ends the stream properly.
	End(last []byte)
	// Abort sends the last bytes, and breaks the stream off.
	Abort(last []byte)
}

// Head is the status and headers for the caller.
type Head struct {
	Status  int
	From    Exchange // whose end-to-end headers pass on; nil for a response of the proxy's own
	Decoded bool     // its Content-Encoding no longer applies
	Fields  []Field  // to add
}

// Field is a header.
type Field struct{ Name, Value string }

// Record is a call's part in an invocation.
type Record interface {
	// Admit decides whether the call may reach the provider. An error means that the store is down.
	Admit(*Spec) (turn.Admission, error)
	// Publish says that the caller is about to learn the invocation's id.
	Publish()
	// Settle records the end of an admitted call.
	Settle(r *turn.Result, now time.Time) normalize.Outcome
	// Outcome returns the outcome to give the caller, once the call is settled or declined.
	Outcome() normalize.Outcome
	// Standing returns what the invocation had used when the call was admitted or settled.
	Standing() turn.Standing
	AppendID(dst []byte) []byte
	AppendJSON(dst []byte) []byte
}

// Alone is the [Record] and [Observer] of a call that is an invocation by itself,
// has no limits and is kept nowhere.
type Alone struct {
	Unobserved
	ID         string
	Invocation turn.Invocation
	began      time.Time
}

func (a *Alone) Admit(*Spec) (turn.Admission, error) {
	a.began = time.Now()
	return turn.Admission{}, nil
}

func (a *Alone) Settle(r *turn.Result, now time.Time) normalize.Outcome {
	a.Invocation = turn.Single(a.ID, a.began, now, *r)
	return a.Outcome()
}

func (a *Alone) Outcome() normalize.Outcome   { return a.Invocation.Outcome }
func (a *Alone) AppendID(dst []byte) []byte   { return append(dst, a.ID...) }
func (a *Alone) AppendJSON(dst []byte) []byte { return a.Invocation.AppendJSON(dst) }
func (a *Alone) Standing() turn.Standing      { return a.Invocation.Standing() }
func (*Alone) Publish()                       {}
