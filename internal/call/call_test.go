package call

import (
	"bytes"
	"io"
	"iter"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// script is a provider whose stream comes in the given reads. A function among
// them runs in place of a read that times out.
type script struct{ reads []any }

func (s *script) Send([]byte) (Exchange, error)    { return s, nil }
func (*script) Forget()                            {}
func (*script) Buffered() bool                     { return false }
func (*script) Close(bool)                         {}
func (*script) Headers() iter.Seq2[string, string] { return HeadersOf(nil) }
func (*script) Header(string) string               { return "" }

func (*script) ReadHead(time.Time) (ProviderHead, error) {
	return ProviderHead{Status: http.StatusOK, Length: -1, Delimited: true}, nil
}

func (s *script) Next(time.Time) ([]byte, error) {
	if len(s.reads) == 0 {
		return nil, io.EOF
	}
	read := s.reads[0]
	s.reads = s.reads[1:]
	if action, ok := read.(func()); ok {
		action()
		return nil, os.ErrDeadlineExceeded
	}
	return read.([]byte), nil
}

// caller is a sink that notes what it got, and in what order.
type caller struct {
	body    []byte
	aborted bool
}

func (c *caller) Whole(_ *Head, body []byte) { c.End(body) }
func (*caller) Open(*Head)                   {}
func (c *caller) End(last []byte)            { c.body = append(c.body, last...) }
func (c *caller) Abort(last []byte)          { c.body, c.aborted = append(c.body, last...), true }

func (c *caller) Write(p []byte) error {
	c.body = append(c.body, p...)
	return nil
}

// watchedRecord notes what the caller had at each settling, and can have been
// cancelled without the call's knowledge.
type watchedRecord struct {
	Alone
	caller    *caller
	cancelled bool
	sawAt     []string
}

func (r *watchedRecord) Settle(result *turn.Result, now time.Time) normalize.Outcome {
	r.sawAt = append(r.sawAt, string(r.caller.body))
	if r.cancelled {
		result.Outcome = normalize.Outcome{Status: normalize.Cancelled}
	}
	return r.Alone.Settle(result, now)
}

func runChat(record *watchedRecord, signals *Signals, reads ...any) *caller {
	record.caller = new(caller)
	c := Call{Spec: Spec{
		API: dialect.Chat, Request: request.Request{Stream: true}, Began: time.Now(),
		Target: Target{Timeouts: &DefaultTimeouts, Provider: &Provider{Settings: DefaultSettings}, Source: &script{reads}}, Sink: record.caller, Record: record, Observer: record, Signals: signals,
	}}
	c.Run()
	return record.caller
}

var (
	hello  = fakellm.Chat.Stream(fakellm.Reply{Text: []string{"Hello"}})
	output = bytes.Join(hello.Frames[:hello.Ending], nil)
	theEnd = bytes.Join(hello.Frames[hello.Ending:], nil)
)

func TestACallIsSettledOnceBeforeItsEndLeaves(t *testing.T) {
	record := new(watchedRecord)
	got := runChat(record, new(Signals), output, theEnd)
	if !bytes.Equal(got.body, hello.Bytes()) || !slices.Equal(record.sawAt, []string{string(output)}) {
		t.Errorf("the caller got %q, and had %q when the call was settled", got.body, record.sawAt)
	}
}

func TestACancelThatOnlyTheStoreKnowsOfBeatsEveryEnding(t *testing.T) {
	for name, last := range map[string]func(*Signals) any{
		"the provider's": func(*Signals) any { return theEnd },
		"an interrupt's": func(s *Signals) any { return s.Interrupt },
		"a deadline's":   func(s *Signals) any { return func() { s.deadline = 1 } },
	} {
		signals := new(Signals)
		got := runChat(&watchedRecord{cancelled: true}, signals, output, last(signals))
		rest := string(bytes.TrimPrefix(got.body, output))
		if !got.aborted || !strings.Contains(rest, `"code":"cancelled"`) || strings.Contains(rest, `"choices":[{`) {
			t.Errorf("%s: aborted %t, with %s", name, got.aborted, rest)
		}
	}
}

func TestAPanicDropsWhatIsUnsent(t *testing.T) {
	record := new(watchedRecord)
	got := runChat(record, new(Signals), output, hello.Frames[hello.Ending], func() { panic("bug") })
	rest := string(bytes.TrimPrefix(got.body, output))
	if !got.aborted || !strings.Contains(rest, `"code":"internal"`) || strings.Count(rest, "data: ") != 1 || len(record.sawAt) != 1 {
		t.Errorf("aborted %t, settled %d times, with %s", got.aborted, len(record.sawAt), rest)
	}
}
