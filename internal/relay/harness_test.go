package relay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/usage"
)

const (
	idle       = 10 * time.Minute
	settleTime = 10 * time.Second
	invocation = `{"id":"inv"}`
	inlined    = `"finishline":` + invocation
)

var errReset = errors.New("connection reset")

// record is what an owner learns. Its outcome reads "status word", with the stop
// reason or the most exact word of the error. Its endings read
// "word<native+repair", with "-" for no word and only the parts that apply.
type record struct {
	settles          int
	outcome, endings string
	usage            usage.Tokens
	answered         bool
}

func (o *record) Settle(report *Report) {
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
		o.settles + 1, strings.TrimSpace(string(report.Outcome.Status) + " " + word), strings.Join(endings, " "),
		report.Usage, report.Answered,
	}
}

func (*record) Invocation() []byte { return []byte(invocation) }

func (*record) Identify(c *dialect.Closing) { c.ID, c.Model, c.Unix = "own", "m", 2 }

// driver plays the proxy's part, on a clock of its own.
type driver struct {
	Relay
	record
	clock time.Duration
}

func newDriver(form *fakellm.Form, options Options) *driver {
	options.API = dialect.Named(form.API)
	options.MaxEvent, options.Idle, options.Settle = cmp.Or(options.MaxEvent, 8<<20), idle, settleTime
	d := new(driver)
	d.Reset(&options, &d.record)
	return d
}

// play streams the steps. Text is fed, a duration passes, an error ends the
// provider's response (io.EOF properly), and a function is called.
func play(form *fakellm.Form, options Options, steps ...any) *driver {
	d := newDriver(form, options)
	d.Start(frame.For(form.StreamType, true), 0)
	return d.then(steps...)
}

func (d *driver) then(steps ...any) *driver {
	for _, step := range steps {
		if d.Phase >= Done {
			break
		}
		switch step := step.(type) {
		case string:
			d.Feed([]byte(step), d.clock)
		case []byte:
			d.Feed(step, d.clock)
		case time.Duration:
			for d.clock += step; d.Phase < Done && d.Due() <= d.clock; {
				d.Tick(d.Due())
			}
		case error:
			if errors.Is(step, io.EOF) {
				step = nil
			}
			d.End(step)
		default:
			step.(func(*Relay))(&d.Relay)
		}
	}
	return d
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
	options          Options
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
	equal(t, "times settled", o.settles, 1)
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
