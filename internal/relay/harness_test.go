package relay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/schema"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

const (
	idle       = 10 * time.Minute
	settleTime = 10 * time.Second
	invocation = `{"id":"inv"}`
	inlined    = `"finishline":` + invocation
)

var errReset = errors.New("connection reset")

// record is what is settled. Its outcome reads "status word", with the stop
// reason or the most exact word of the error. Its endings read
// "word<native+repair", with "-" for no word and only the parts that apply.
type record struct {
	outcome, endings string
	usage            usage.Tokens
	answered         bool
}

func (o *record) settle(report *End) {
	word := string(report.Outcome.StopReason)
	if failure := report.Outcome.Error; failure != nil {
		word = cmp.Or(failure.Details.Reason, failure.Details.FailureClass, failure.Code)
	}
	var endings []string
	for _, end := range report.Endings {
		text := cmp.Or(end.Word, end.Reason.String(), "-")
		if end.Native != "" && end.Native != end.Word {
			text += "<" + end.Native
		}
		endings = append(endings, strings.Join(slices.AppendSeq([]string{text}, end.Repairs.Names()), "+"))
	}
	*o = record{
		strings.TrimSpace(string(report.Outcome.Status) + " " + word), strings.Join(endings, " "),
		report.Usage, report.Answered,
	}
}

// testOptions are the relay's options, and those of the call around it.
type testOptions struct {
	API                                                                        *dialect.API
	Vocabulary                                                                 normalize.Vocabulary
	FailMissing, Strict, StopSequences, DropUsage, Estimate, Inline, AsksUsage bool
	TrustStop, InferMissing                                                    bool
	Request                                                                    string // a body whose tools are on offer
	Cap, RequestSize                                                           int64
	Promise                                                                    request.Promise
	MaxEvent                                                                   int
	Hold                                                                       normalize.Hold
	Lift, Retries                                                              bool
	Heartbeat, Stall                                                           time.Duration
}

// phase is how far a stream has come.
type phase uint8

const (
	Open phase = iota
	Trailing
	Done
	Aborted
)

// driver plays the call's part, on a clock of its own.
type driver struct {
	Attempt
	record
	Options testOptions
	Out     []byte
	Phase   phase

	form    *fakellm.Form
	stream  *Stream
	trailer *Trailer
	output  Output
	clock   time.Duration
}

func newDriver(form *fakellm.Form, o testOptions) *driver {
	d := new(driver)
	d.reset(form, o)
	return d
}

func (d *driver) reset(form *fakellm.Form, o testOptions) {
	o.API = dialect.Named(form.API)
	*d = driver{Attempt: d.Attempt, Options: o}
	d.prepare(nil, nil)
}

func (d *driver) prepare(earlier []byte, join *seam.Seam) {
	o := d.Options
	var asked request.Request
	var offer request.Offer
	o.API.ReadRequest(&asked, "", "", jsonscan.Of([]byte(o.Request)))
	offer.Read(&asked, true)
	d.Reset(&Options{
		Rules: Rules{Reasons: o.Vocabulary, FailMissing: o.FailMissing, InferMissing: o.InferMissing, Strict: o.Strict, TrustStop: o.TrustStop},
		Offer: &offer, Completes: asked.Completes,
		API: o.API, StopSequences: o.StopSequences,
		DropUsage: o.DropUsage, Estimate: o.Estimate, Cap: o.Cap, RequestSize: o.RequestSize, Promise: o.Promise,
		MaxEvent: cmp.Or(o.MaxEvent, 8<<20), Idle: idle, Settle: settleTime, Stall: o.Stall,
		Hold: o.Hold, Lift: o.Lift && o.API.Lifts, Continues: o.Retries, CutTorn: o.Retries, Earlier: earlier, Seam: join, Unstored: true,
	})
}

func (d *driver) start(form *fakellm.Form) *driver {
	framing := frame.For(form.StreamType, true)
	d.output.Start(d.Options.API, framing, dialect.Caller{}, Pace{d.Options.Heartbeat, d.Options.Heartbeat}, 0)
	if d.Options.Retries {
		d.output.AllowRetries(true)
	}
	d.form, d.stream = form, d.Stream(framing, &d.output, 0, 0)
	return d
}

// again is a step that drops the attempt and begins another, which is asked to go on from any text that has left.
type again struct{}

func (d *driver) again() {
	text, _ := d.output.Unfinished()
	var join *seam.Seam
	if len(text) > 0 {
		join = seam.Ask(text, false)
	} else if d.output.Committed() {
		join = seam.Fresh()
	}
	d.prepare(text, join)
	d.stream = d.Stream(frame.For(d.form.StreamType, true), &d.output, d.clock, d.clock)
}

// play streams the steps. Text is fed, a duration passes, an error ends the
// provider's response (io.EOF properly), and a function is called.
func play(form *fakellm.Form, options testOptions, steps ...any) *driver {
	return newDriver(form, options).start(form).then(steps...)
}

type stage interface {
	Feed([]byte, time.Duration)
	Close(error, time.Duration)
	Signal(ending.Signal, string)
	Due() time.Duration
	Tick(time.Duration)
}

func (d *driver) stage() stage {
	if d.trailer != nil {
		return d.trailer
	}
	return d.stream
}

func (d *driver) then(steps ...any) *driver {
	for _, step := range steps {
		if d.Phase >= Done {
			break
		}
		switch step := step.(type) {
		case string:
			d.stage().Feed([]byte(step), d.clock)
		case []byte:
			d.stage().Feed(step, d.clock)
		case again:
			if d.Phase == Open {
				d.again()
			}
		case time.Duration:
			d.wait(d.clock + step)
		case ending.Signal:
			d.stage().Signal(step, "")
		case error:
			if errors.Is(step, io.EOF) {
				step = nil
			}
			d.stage().Close(step, d.clock)
			d.flush()
			if d.Phase == Trailing {
				d.trailer.Close(step, d.clock)
			}
		default:
			step.(func(*Stream))(d.stream)
		}
		d.flush()
	}
	return d
}

func (d *driver) wait(until time.Duration) {
	for d.Phase < Done {
		due, pingDue := d.stage().Due(), d.output.PingDue()
		if d.Phase != Open {
			pingDue = Never
		}
		if min(due, pingDue) > until {
			break
		}
		d.clock = max(d.clock, min(due, pingDue))
		if due <= pingDue {
			d.stage().Tick(d.clock)
		} else {
			d.output.Ping()
		}
		d.flush()
	}
	d.clock = until
}

func (d *driver) inline() []byte {
	if d.Options.Inline {
		return []byte(invocation)
	}
	return nil
}

func problemOf(end *End) dialect.Problem {
	p := dialect.Problem{Status: http.StatusBadGateway, Code: "cancelled", Message: end.Detail, Invocation: []byte(invocation)}
	if failure := end.Outcome.Error; failure != nil {
		p.Code, p.Message = failure.Code, failure.Message+": "+end.Detail
	}
	return p
}

func (d *driver) check() {
	if p := d.Options.Promise; p.Schema != "" {
		d.CheckAnswers(func(answer []byte) bool { return schema.Satisfied(answer, p.Schema, p.OpenAPI) })
	}
}

// flush settles and ends a stream whose attempt has ended, and takes what is ready.
func (d *driver) flush() {
	if d.stream.Ended() {
		d.check()
	}
	end := d.stream.End()
	if end != nil && d.Phase == Open {
		d.settle(end)
		d.Phase = Trailing
		switch end.Kind {
		case ProviderEnding:
			d.trailer = d.stream.WriteEnding(d.inline())
		case ProxyEnding, EndingWithoutCalls:
			d.stream.WriteClosing(dialect.Closing{
				Length: end.Outcome.Status != normalize.Completed, ID: "own", Model: "m", Unix: 2,
				WithUsage: d.Options.AsksUsage, Invocation: []byte(invocation),
			})
		default:
			d.trailer = d.stream.WriteError(problemOf(end))
		}
	}
	if d.Phase == Trailing && (d.trailer == nil || d.trailer.Ended()) {
		d.Phase = Done
		if end.Kind == ProviderError || end.Kind == ProxyError {
			d.Phase = Aborted
		}
	}
	d.Out = append(d.Out, d.output.Ready()...)
	d.output.Flushed(d.clock)
}

// answer is what the caller gets for a whole response.
type answer struct {
	Status  int
	Body    []byte
	Problem *dialect.Problem
}

func (d *driver) Whole(status int, body []byte) answer {
	d.ReadWhole(body)
	d.check()
	end := d.EndWhole(body)
	d.settle(end)
	switch end.Kind {
	case ProviderEnding, EndingWithoutCalls:
		return answer{Status: status, Body: d.Repair(body, d.inline())}
	case ProviderError:
		return answer{Status: cmp.Or(end.Status, http.StatusBadGateway), Body: body}
	default:
		return answer{Status: cmp.Or(end.Status, http.StatusBadGateway), Problem: new(problemOf(end))}
	}
}

// ownError stands for the proxy's own error event in what a chat caller gets.
const ownError = "<error>"

var ownErrorEvent = regexp.MustCompile(`data: \{"error":\{"message":.*` + regexp.QuoteMeta(inlined) + `\}\}\n\n`)

func (d *driver) sent() string { return ownErrorEvent.ReplaceAllString(string(d.Out), ownError) }

func equal[T comparable](t interface {
	Helper()
	Errorf(string, ...any)
}, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.3000s\nwant %.3000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

type steps = []any

// streamCase is a chat stream, which ends properly after its steps.
type streamCase struct {
	options          testOptions
	in               steps
	out              string // "" is the input, unchanged
	outcome, endings string
	aborted          bool // implied by ownError in out
}

func runStreams(t *testing.T, cases map[string]streamCase) {
	for name, tt := range cases {
		t.Run(name, func(t *testing.T) {
			d := play(fakellm.Chat, tt.options, tt.in...).then(io.EOF)
			var fed string
			for _, step := range tt.in {
				text, _ := step.(string)
				fed += text
			}
			equal(t, "sent", d.sent(), cmp.Or(tt.out, fed))
			equal(t, "aborted", d.Phase == Aborted, tt.aborted || strings.Contains(tt.out, ownError))
			d.expect(t, tt.outcome, tt.endings)
		})
	}
}

func (o *record) expect(t *testing.T, outcome, endings string) {
	t.Helper()
	equal(t, "outcome", o.outcome, outcome)
	equal(t, "endings", o.endings, endings)
}

// eachForm runs a test for every wire form.
func eachForm(t *testing.T, test func(*testing.T, *fakellm.Form)) {
	for _, form := range fakellm.Forms {
		t.Run(form.Name, func(t *testing.T) { test(t, form) })
	}
}

// Outcomes that many tests expect.
const (
	completed = "completed end_turn"
	capped    = "incomplete max_output_tokens"
	waiting   = "waiting"
	wasCut    = "failed cut"
)
