package metrics

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

func answered(model, word string) *Call {
	return &Call{
		API: "chat", Model: model, Accepted: true,
		Outcome:  normalize.Outcome{Status: normalize.Completed, StopReason: normalize.EndTurn},
		Messages: []turn.Message{{Reason: normalize.Parse(word), Native: word}},
		Usage:    usage.Tokens{Input: 12, CachedInput: 4, Output: 5, Reasoning: 2},
		Cost:     price.Dollar / 10, Priced: true,
		Duration: 2 * time.Second, FirstOutput: 300 * time.Millisecond,
	}
}

func count(p *Provider, calls ...*Call) {
	for _, c := range calls {
		p.Begin()
		p.End(c)
		p.Leave()
	}
}

func scrape(t *testing.T, m *Metrics) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	server := fasthttp.Server{Handler: m.Handler(), DisableKeepalive: true}
	go func() { _ = server.Serve(listener) }()
	response, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("scrape: status %d, %v: %s", response.StatusCode, err, page)
	}
	return string(page)
}

// expect looks for each line, which is given without the finishline_ prefix.
func expect(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(page, "\nfinishline_"+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
}

func TestEverySeries(t *testing.T) {
	m := New("1.2.3")
	p := m.Provider("up")
	two := answered("m", "stop")
	two.Messages = append(two.Messages, turn.Message{
		Reason: normalize.Parse("tool_calls"), Native: "end_turn", Repairs: normalize.Respelled | normalize.Upgraded,
	})
	count(p, answered("m", "stop"), answered("m", "Odd"), two,
		&Call{API: "chat", Model: "m", Outcome: normalize.Cut.Outcome(), Messages: []turn.Message{{}}, Duration: time.Hour})
	p.Begin()

	page := scrape(t, m)
	expect(t, page,
		`calls_in_flight{provider="up"} 1`,
		`finish_reasons_total{api="chat",model="m",native_reason="stop",provider="up",reason="stop"} 2`,
		`finish_reasons_total{api="chat",model="m",native_reason="Odd",provider="up",reason="other"} 1`,
		`finish_reasons_total{api="chat",model="m",native_reason="end_turn",provider="up",reason="tool_calls"} 1`,
		`finish_reasons_total{api="chat",model="m",native_reason="",provider="up",reason="none"} 1`,
		`repairs_total{model="m",provider="up",repair="respelled"} 1`,
		`repairs_total{model="m",provider="up",repair="upgraded"} 1`,
		`repairs_total{model="m",provider="up",repair="moved"} 0`,
		`outcomes_total{detail="",error="",failure_class="",model="m",provider="up",status="completed",stop_reason="end_turn"} 3`,
		`outcomes_total{detail="cut",error="provider_error",failure_class="upstream_unavailable",model="m",provider="up",status="failed",stop_reason=""} 1`,
		`outcomes_total{detail="empty_output",error="provider_error",failure_class="invalid_response",model="m",provider="up",status="failed",stop_reason=""} 0`,
		`tokens_total{model="m",provider="up",type="input"} 36`,
		`tokens_total{model="m",provider="up",type="cached_input"} 12`,
		`tokens_total{model="m",provider="up",type="output"} 15`,
		`tokens_total{model="m",provider="up",type="reasoning"} 6`,
		`estimated_cost_usd_total{model="m",provider="up"} 0.3`, // in floats, 0.30000000000000004
		`call_duration_seconds_bucket{model="m",provider="up",le="1"} 0`,
		`call_duration_seconds_bucket{model="m",provider="up",le="2"} 3`,
		`call_duration_seconds_bucket{model="m",provider="up",le="1800"} 3`,
		`call_duration_seconds_bucket{model="m",provider="up",le="+Inf"} 4`,
		`call_duration_seconds_sum{model="m",provider="up"} 3606`,
		`time_to_first_output_seconds_bucket{model="m",provider="up",le="0.5"} 3`,
		`time_to_first_output_seconds_count{model="m",provider="up"} 3`,
		`config_last_reload_successful 1`,
	)
	for _, part := range []string{`version="1.2.3"} 1`, "\ngo_goroutines "} {
		if !strings.Contains(page, part) {
			t.Errorf("no %q", part)
		}
	}
	if problems, err := testutil.GatherAndLint(m.gatherer); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

// failed returns an attempt that the provider answered with 2xx, and that failed.
func failed(model string, cause normalize.Cause) *Call {
	c := answered(model, "stop")
	c.Outcome = cause.Outcome()
	return c
}

func TestRecoveredCountsAnAttemptAndNoCall(t *testing.T) {
	m := New("dev")
	p := m.Provider("up")
	unpriced := failed("m", normalize.Unjoined)
	unpriced.Priced = false
	p.Recovered(failed("m", normalize.Cut), turn.ActionContinue)
	p.Recovered(failed("m", normalize.Cut), turn.ActionContinue)
	p.Recovered(failed("m", normalize.EmptyOutput), turn.ActionRetry)
	p.Recovered(unpriced, turn.ActionContinue)
	count(m.Provider("fallback"), answered("other", "stop"))

	page := scrape(t, m)
	expect(t, page,
		`recoveries_total{action="continue",detail="cut",error="provider_error",model="m",provider="up"} 2`,
		`recoveries_total{action="retry",detail="empty_output",error="provider_error",model="m",provider="up"} 1`,
		`recoveries_total{action="continue",detail="unjoined",error="provider_error",model="m",provider="up"} 1`,
		`tokens_total{model="m",provider="up",type="input"} 48`,
		`tokens_total{model="m",provider="up",type="cached_input"} 16`,
		`tokens_total{model="m",provider="up",type="output"} 20`,
		`tokens_total{model="m",provider="up",type="reasoning"} 8`,
		`estimated_cost_usd_total{model="m",provider="up"} 0.3`,
		`tokens_total{model="other",provider="fallback",type="input"} 12`,
		`estimated_cost_usd_total{model="other",provider="fallback"} 0.1`,
	)
	ofCalls := regexp.MustCompile(`finishline_(outcomes|finish_reasons|calls?|time)_.*provider="up".*\} [^0].*`)
	if lines := ofCalls.FindAllString(page, -1); lines != nil {
		t.Errorf("an attempt was counted as a call: %q", lines)
	}
}

func TestAlertedSeriesStartAtZero(t *testing.T) {
	m := New("dev")
	count(m.Provider("sound"), answered("m", "stop"))
	m.Provider("failing").Recovered(failed("m", normalize.BrokenCall), turn.ActionRetry)
	page := scrape(t, m)
	for _, provider := range []string{"sound", "failing"} {
		labels := `model="m",provider="` + provider + `"`
		expect(t, page,
			`recoveries_total{action="retry",detail="cut",error="provider_error",`+labels+`} 0`,
			`recoveries_total{action="continue",detail="cut",error="provider_error",`+labels+`} 0`,
			`recoveries_total{action="retry",detail="empty_output",error="provider_error",`+labels+`} 0`,
			`outcomes_total{detail="cut",error="provider_error",failure_class="upstream_unavailable",`+labels+`,status="failed",stop_reason=""} 0`,
			`repairs_total{`+labels+`,repair="lifted"} 0`,
		)
	}
}

func TestSavedAndLostCallsAreCountedFromZero(t *testing.T) {
	m := New("dev")
	p := m.Provider("up")
	count(p, answered("m", "stop"), failed("m", normalize.Cut))
	page := scrape(t, m)
	expect(t, page, `recovered_calls_total{model="m",provider="up"} 0`)
	for cause := range strings.FieldsSeq("not_retryable attempts_spent committed may_act stored_state repeat_bound wait_too_long limit stopped") {
		expect(t, page, `unrecovered_calls_total{cause="`+cause+`",model="m",provider="up"} 0`)
	}

	saved, lost := answered("m", "stop"), failed("m", normalize.Cut)
	saved.Recovered, lost.NotRecovered = true, "committed"
	count(p, saved, lost, lost)
	expect(t, scrape(t, m),
		`recovered_calls_total{model="m",provider="up"} 1`,
		`unrecovered_calls_total{cause="committed",model="m",provider="up"} 2`,
		`unrecovered_calls_total{cause="may_act",model="m",provider="up"} 0`,
	)
}

func TestRecoveredLabelsAreBounded(t *testing.T) {
	m := New("dev")
	p := m.Provider("up")
	p.Recovered(&Call{Model: "typo", Outcome: normalize.Throttled.Outcome()}, turn.ActionRetry)
	for i := range maxModels + 50 {
		p.Recovered(failed(fmt.Sprint("m", i), normalize.Cut), turn.ActionRetry)
	}

	page := scrape(t, m)
	expect(t, page,
		`recoveries_total{action="retry",detail="cut",error="provider_error",model="m199",provider="up"} 1`,
		`recoveries_total{action="retry",detail="cut",error="provider_error",model="_other",provider="up"} 50`,
		`recoveries_total{action="retry",detail="",error="provider_error",model="_other",provider="up"} 1`,
		`estimated_cost_usd_total{model="_other",provider="up"} 5`,
	)
	for _, model := range []string{"typo", "m200"} {
		if strings.Contains(page, `"`+model+`"`) {
			t.Errorf("%s has a label", model)
		}
	}
}

func TestReload(t *testing.T) {
	m := New("dev")
	count(m.Provider("up"), answered("m", "stop"))
	m.SetReloaded(false)
	count(m.Provider("up"), answered("m", "stop"))
	expect(t, scrape(t, m), `config_last_reload_successful 0`, `call_duration_seconds_count{model="m",provider="up"} 2`)
}

func TestLabelsAreBounded(t *testing.T) {
	m := New("dev")
	p := m.Provider("up")
	count(p, &Call{Model: "typo", Outcome: normalize.Rejected.Outcome()}, answered("m0", ""))
	for i := range 400 {
		count(p, answered(fmt.Sprint("m", i), fmt.Sprint("word", i)))
	}
	count(p, &Call{Model: "m1", Outcome: normalize.Throttled.Outcome()}, answered("_other", "_other"))
	count(m.Provider("next"), answered("m399", "word399"))

	page := scrape(t, m)
	expect(t, page,
		`finish_reasons_total{api="chat",model="m49",native_reason="word49",provider="up",reason="other"} 1`,
		`finish_reasons_total{api="chat",model="m50",native_reason="_other",provider="up",reason="other"} 1`,
		`finish_reasons_total{api="chat",model="m199",native_reason="_other",provider="up",reason="other"} 1`,
		`finish_reasons_total{api="chat",model="_other",native_reason="_other",provider="up",reason="other"} 201`,
		`finish_reasons_total{api="chat",model="m399",native_reason="word399",provider="next",reason="other"} 1`,
		`call_duration_seconds_count{model="_other",provider="up"} 202`,
		`call_duration_seconds_count{model="m1",provider="up"} 2`,
	)
	if strings.Contains(page, "typo") {
		t.Error("a model that the provider refused has a label")
	}
}

func TestHostileValues(t *testing.T) {
	m := New("dev")
	long := strings.Repeat("x", maxLabelBytes-1)
	absurd := answered("absurd", "stop")
	absurd.Usage, absurd.Cost = usage.Tokens{Input: -5, Output: 1 << 40}, price.MaxUSD // the most that a dialect reports
	count(m.Provider("up"), answered("\xff", "a\"\r\nb"), answered("\xfe", "a\"\x00\nb"),
		answered(long+"é1", "stop"), answered(long+"é"+strings.Repeat("2", 1<<20), "stop"), absurd, absurd, absurd)
	expect(t, scrape(t, m),
		"finish_reasons_total{api=\"chat\",model=\"\ufffd\",native_reason=\"a\\\"\ufffd\ufffdb\",provider=\"up\",reason=\"other\"} 2",
		"call_duration_seconds_count{model=\""+long+"\ufffd\",provider=\"up\"} 2",
		`tokens_total{model="absurd",provider="up",type="input"} 0`,
		`tokens_total{model="absurd",provider="up",type="output"} 3.298534883328e+12`,
		`estimated_cost_usd_total{model="absurd",provider="up"} 9.223372036854776e+09`,
	)
}

func TestUnpricedModelHasNoCost(t *testing.T) {
	m := New("dev")
	c := answered("m", "stop")
	c.Priced = false
	count(m.Provider("up"), c)
	if strings.Contains(scrape(t, m), "estimated_cost") {
		t.Error("an unknown cost is reported")
	}
}

func TestEndKeepsNothingOfTheCall(t *testing.T) {
	m := New("dev")
	for range 2 { // once to make the series, once to find them
		buffer := []byte("chat mini eos waiting")
		words := strings.Fields(unsafe.String(&buffer[0], len(buffer)))
		c := answered(words[1], words[2])
		c.API, c.Outcome = words[0], normalize.Outcome{Status: normalize.Status(words[3])}
		count(m.Provider("up"), c)
		clear(buffer)
	}
	expect(t, scrape(t, m),
		`finish_reasons_total{api="chat",model="mini",native_reason="eos",provider="up",reason="stop"} 2`,
		`outcomes_total{detail="",error="",failure_class="",model="mini",provider="up",status="waiting",stop_reason=""} 2`,
	)
}

func TestCallsDuringScrapes(t *testing.T) {
	m := New("dev")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 1000 {
				count(m.Provider("up"), answered(fmt.Sprint("m", i%10), "stop"))
			}
		})
	}
	scrape(t, m)
	group.Wait()
	expect(t, scrape(t, m), `calls_in_flight{provider="up"} 0`, `call_duration_seconds_count{model="m3",provider="up"} 400`)
}

func TestEndDoesNotAllocate(t *testing.T) {
	p := New("dev").Provider("up")
	sound, refused := answered("m", "stop"), &Call{Model: "typo", Outcome: normalize.Rejected.Outcome()}
	if allocations := testing.AllocsPerRun(100, func() { count(p, sound, refused) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkCall(b *testing.B) {
	p := New("dev").Provider("openai")
	for i := range 40 {
		count(p, answered(fmt.Sprint("model-", i), fmt.Sprint("word-", i)))
	}
	c := answered("gpt-4o-mini-2024-07-18", "stop")
	b.ReportAllocs()
	for b.Loop() {
		p.Begin()
		p.End(c)
		p.Leave()
	}
}
