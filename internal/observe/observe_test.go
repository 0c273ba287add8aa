package observe

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

func logTo(text *strings.Builder) *zap.Logger {
	return zap.New(zapcore.NewCore(newEncoder("json"), zapcore.AddSync(text), zap.DebugLevel))
}

func TestAPanicIsLoggedWithoutItsText(t *testing.T) {
	var text strings.Builder
	LogPanic(logTo(&text), "a private prompt")
	if got := text.String(); strings.Contains(got, "private prompt") || !strings.Contains(got, `"value":"string"`) {
		t.Errorf("logged %s", got)
	}
}

func TestASampledLogWritesEachMessageOnce(t *testing.T) {
	var text strings.Builder
	log := Sampled(logTo(&text))
	for range 3 {
		log().Warn("first")
		log().Warn("second")
	}
	if got := text.String(); strings.Count(got, "first") != 1 || strings.Count(got, "second") != 1 {
		t.Errorf("logged %s", got)
	}
}

func TestTraceStateIsSentOnOnlyWithItsTrace(t *testing.T) {
	for parent, want := range map[string]http1.Kind{
		"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01": http1.TraceState,
		"malformed": http1.HopByHop,
	} {
		var fields http1.Fields
		fields.Add([]byte("tracestate"), []byte("a=1"))
		fields.Add([]byte("traceparent"), []byte(parent))
		traceParent(fields)
		if fields[0].Kind != want {
			t.Errorf("after %s, tracestate is of kind %d, want %d", parent, fields[0].Kind, want)
		}
	}
}

func TestTheLogAndTheCountersSayWhatRecoveryDid(t *testing.T) {
	const saved = `recovered_calls_total{model="m",provider="p"} 1`
	completed, cut := normalize.Outcome{Status: normalize.Completed}, normalize.Cut.Outcome()
	lifted := turn.Result{Messages: []turn.Message{{Repairs: normalize.Lifted}}}
	counted := regexp.MustCompile(`(un)?recovered_calls_total\{.*\} [^0].*`)
	for name, c := range map[string]struct {
		summary call.Summary
		want    string
	}{
		"sound":        {call.Summary{Outcome: completed, Attempts: 1}, ""},
		"retried":      {call.Summary{Outcome: completed, Attempts: 3}, saved},
		"lifted":       {call.Summary{Outcome: normalize.Outcome{Status: normalize.Waiting}, Attempts: 1, Result: lifted, Endings: 1}, saved},
		"cancelled":    {call.Summary{Outcome: normalize.Outcome{Status: normalize.Cancelled}, Attempts: 2}, ""},
		"recovery off": {call.Summary{Outcome: cut, Attempts: 1}, ""},
		"lost":         {call.Summary{Outcome: cut, Attempts: 2, NotRecovered: retry.Committed}, `unrecovered_calls_total{cause="committed",model="m",provider="p"} 1`},
	} {
		t.Run(name, func(t *testing.T) {
			spec := new(call.Spec)
			spec.API, spec.Provider, spec.Record = dialect.APIs[0], &call.Provider{Name: "p"}, new(call.Alone)
			c.summary.Answer = call.Report{Provider: "p", Model: "m", Status: 200}

			var line strings.Builder
			log := callLog{Subject: Subject{Spec: spec, Asked: new(store.Request)}, log: logTo(&line)}
			log.Ended(&c.summary)
			cause := gjson.Get(line.String(), "not_recovered")
			if cause.Str != string(c.summary.NotRecovered) || cause.Exists() != (cause.Str != "") {
				t.Errorf("logged %s", &line)
			}

			m, scrape := metrics.New("test"), new(fasthttp.RequestCtx)
			(&counter{spec: spec, metrics: m, provider: m.Provider("p")}).Ended(&c.summary)
			scrape.Init(new(fasthttp.Request), nil, nil)
			m.Handler()(scrape)
			got := strings.Join(counted.FindAllString(string(scrape.Response.Body()), -1), "\n")
			if got != c.want {
				t.Errorf("counted %q, want %q", got, c.want)
			}
		})
	}
}
