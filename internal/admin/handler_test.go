package admin

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/normalize"
)

// failingLedger answers every cancel with its error.
type failingLedger struct{ err error }

func (l failingLedger) ForceCancel(store.Owner, string) ([]byte, error) { return nil, l.err }
func (l failingLedger) Up() bool                                        { return false }

// serve starts a handler, and returns a function that sends it a request.
func serve(t *testing.T, b *Board, ledger Ledger, providers ...Provider) func(method, path string) (status int, body string) {
	t.Helper()
	h := NewHandler(Options{
		Board: b, Ledger: ledger, Log: zap.NewNop(), Loopback: true,
		Keys: func() []string { return nil }, Providers: func() []Provider { return providers },
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	server := &fasthttp.Server{Handler: func(ctx *fasthttp.RequestCtx) { h.Serve(ctx) }, DisableKeepalive: true}
	go func() { _ = server.Serve(listener) }()
	return func(method, path string) (int, string) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), method, "http://"+listener.Addr().String()+path, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
}

func TestCancelWhenTheStoreCannotHelp(t *testing.T) {
	for name, c := range map[string]struct {
		id     string
		ended  bool
		err    error
		status int
		says   string
	}{
		"down, no id":      {"", false, store.ErrUnavailable, 200, `"status":"cancelled"`},
		"down, running":    {"x", false, store.ErrUnavailable, 503, "the call was stopped, but"},
		"down, ended":      {"x", true, store.ErrUnavailable, 503, `"message":"the invocation store is unavailable"`},
		"evicted, running": {"x", false, store.ErrNotFound, 200, `"status":"cancelled"`},
		"expired":          {"x", true, store.ErrNotFound, 404, "invocation_not_found"},
	} {
		t.Run(name, func(t *testing.T) {
			b := new(Board)
			send, running := serve(t, b, failingLedger{c.err}), new(testCall).begin(b, c.id, 0)
			_, calls := send(http.MethodGet, "/calls")
			if c.ended {
				running.end(waiting)
				running.begin(b, "the next to use the entry", 0)
			}
			status, body := send(http.MethodPost, "/calls/"+gjson.Get(calls, "running.0.call").Str+"/cancel")
			if status != c.status || !strings.Contains(body, c.says) {
				t.Errorf("%d %s, want %d with %s", status, body, c.status, c.says)
			}
			if stopped := errors.Is(running.signals.Err(), call.ErrCancelled); stopped == c.ended {
				t.Errorf("the entry's call is stopped: %t", stopped)
			}
		})
	}
}

func TestThePageDrawsABoundedPartOfABusyBoard(t *testing.T) {
	b, counts := new(Board), metrics.New("test")
	for i := range 1100 {
		new(testCall).begin(b, fmt.Sprint("running-", i), 2)
		new(testCall).begin(b, "", 0).end(normalize.Cut.Outcome())
	}
	busy := counts.Provider("busy")
	for i, outcome := range []normalize.Outcome{
		completed, completed, completed, waiting, normalize.Cut.Outcome(), normalize.Cut.Outcome(), normalize.Throttled.Outcome(), normalize.PromiseMissing.Outcome(),
	} {
		busy.End(&metrics.Call{Model: fmt.Sprint(i % 2), Accepted: true, Outcome: outcome})
	}
	send := serve(t, b, failingLedger{}, Provider{"p", true, busy}, Provider{"idle", true, counts.Provider("idle")})

	_, page := send(http.MethodGet, "/")
	for part, want := range map[string]int{
		"<form id=": maxTurnRows + maxRunningRows, "<time": maxRecentRows, "1,090 more": 1, "1,050 more": 1, ">150 more": 1,
		"The store is down": 1, "every provider": 1, "<article": 1, "1,100 of 1,100 requests failed": 1,
		`class="completed" x="0.00%" width="37.50%"`: 1, `class="failed" x="50.00%" width="50.00%"`: 1,
		`>cut</span><svg aria-hidden="true"><rect class="failed" width="100.00%"`: 1,
	} {
		if got := strings.Count(page, part); got != want {
			t.Errorf("%s is on the page %d times, want %d", part, got, want)
		}
	}
	if _, calls := send(http.MethodGet, "/calls"); gjson.Get(calls, "[running.#,recent.#]").Raw != "[1100,200]" {
		t.Errorf("/calls leaves some out: %.200s", calls)
	}
}

func TestTheFilterReachesRowsThatThePageOmits(t *testing.T) {
	b, c := new(Board), new(testCall)
	c.begin(b, "Oldest", 0).Retried(&call.Report{RequestID: "req_1"}, "correct")
	c.end(waiting)
	for range 2 * maxRecentRows {
		c.begin(b, "", 0).end(normalize.Cut.Outcome())
	}
	send := serve(t, b, failingLedger{})
	for query, want := range map[string]int{"oLDEST": 1, "req_1+correct": 1, "recovered": 1, "req_1+cut": 0, "cut": maxRecentRows, "+": maxRecentRows, "%22%3E%3Ctime": 0} {
		if _, page := send(http.MethodGet, "/?filter="+query); strings.Count(page, "<time") != want {
			t.Errorf("%s finds %d rows, want %d", query, strings.Count(page, "<time"), want)
		}
	}
}

func TestALostCallSaysWhy(t *testing.T) {
	b, c := new(Board), new(testCall)
	for _, why := range []retry.Why{retry.StoredState, ""} {
		c.summary.NotRecovered = why
		c.begin(b, "", 0).end(normalize.Cut.Outcome())
	}
	c.begin(b, "", 0)
	send := serve(t, b, failingLedger{})

	_, calls := send(http.MethodGet, "/calls")
	if gjson.Get(calls, "[running.#.not_recovered,recent.#.not_recovered]").Raw != `[[null],[null,"stored_state"]]` {
		t.Errorf("/calls gives %s", calls)
	}
	_, page := send(http.MethodGet, "/")
	if strings.Count(page, "not recovered") != 1 || !strings.Contains(page, "not recovered: stored_state") {
		t.Errorf("the page is %s", page)
	}
}

func TestNumbersOnThePage(t *testing.T) {
	for got, want := range map[string]string{
		formatCount(999): "999", formatCount(1_002_030): "1,002,030",
		formatDollars(nil): "–", formatDollars(new(price.Dollar / 400)): "$0.0025", formatDollars(new(price.Dollar * 25 / 2)): "$12.50",
		formatSeconds(0.2): "200 ms", formatSeconds(12.34): "12.3 s", formatSeconds(125): "2 min 5 s", formatSeconds(90_300): "25 h 5 min",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
