package demo

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/proxy"
)

// start runs the demo until the test ends, and returns the tour's text and a client.
func start(t *testing.T, keepCalling bool) (string, *client) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	reader, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer writer.Close()
		ended <- Run(ctx, writer, proxy.Options{Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0"}, keepCalling)
	}()
	c := &client{Client: http.Client{Transport: new(http.Transport)}, ctx: ctx}
	t.Cleanup(func() {
		c.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	var out strings.Builder
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		out.WriteString(lines.Text() + "\n")
		if strings.HasPrefix(lines.Text(), "Serving on") {
			return out.String(), c
		}
	}
	t.Fatalf("the tour stopped:\n%s", &out)
	return "", nil
}

// find returns the groups of a pattern that must be in the text.
func find(t *testing.T, pattern, text string) []string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[1:]
}

func TestTourLeadsWithRecovery(t *testing.T) {
	const want = `With --recover, a turn finishes although its provider fails.

A stream cut in mid-sentence: it is carried on, and arrives whole
  direct      "You may delete the backups", then no finish_reason and no error
  finishline  "You may delete the backups once the copy is checked.", finish_reason "stop"
  attempt 1   cut, then continue
  outcome     completed, end_turn

An empty turn: it is asked for again, and answered
  direct      "", finish_reason "stop"
  finishline  "Hello from the demo.", finish_reason "stop"
  attempt 1   empty_output, then retry
  outcome     completed, end_turn

A tool call that leaked as text: it becomes a real one, and runs
  direct      "<tool_call> {\"name\": \"get_weather\", \"arguments\": {\"city\": \"Paris\"}} </tool_call>", finish_reason "stop"
  finishline  a call of get_weather, finish_reason "tool_calls"
  tool        get_weather({"city": "Paris"}) returns "sunny in Paris"
  next call   "It is sunny in Paris.", finish_reason "stop"
  outcome     completed, end_turn

A call of a tool that was not offered: the model is told, and calls the right one
  direct      a call of forecast, finish_reason "tool_calls"
  finishline  a call of get_weather, finish_reason "tool_calls"
  attempt 1   unknown_tool, then correct
  outcome     waiting

`
	out, _ := start(t, false)
	if !strings.HasPrefix(out, want) {
		t.Errorf("the tour is:\n%s\nIt should begin:\n%s", out, want)
	}
	find(t, `finishline_recoveries_total\{action="continue",detail="cut",.*\} 1\n`, out)
	find(t, `finishline_recoveries_total\{action="retry",detail="empty_output",.*\} 1\n`, out)
	find(t, `finishline_repairs_total\{.*repair="lifted"\} 1\n`, out)
}

func TestPrintedCurlShowsRecovery(t *testing.T) {
	out, c := start(t, false)
	curl := find(t, `with recovery:\s+curl -i (\S+) -d '(.*)'`, out)
	response, err := c.send(http.MethodPost, curl[0], curl[1], nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	find(t, `(?s)" backups".* checked\.".*"finish_reason":"stop"`, string(body))

	// A model that fails once does so at each call, and not only in the tour.
	for range 2 {
		response, err := c.send(http.MethodPost, curl[0], chatCall{model: emptyModel}.body(), nil)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if attempts := response.Header.Get("Finishline-Attempts"); response.StatusCode != http.StatusOK || attempts != "2" {
			t.Errorf("%s after %q attempts", response.Status, attempts)
		}
	}
}

func TestTrafficKeepsRecovering(t *testing.T) {
	out, c := start(t, true)
	metrics := find(t, `metrics at (\S+)\. `, out)[0]
	const some, moreThanTheTour = `.*\} [1-9]`, `.*\} ([2-9]|\d\d)`
	for _, series := range []string{
		`finishline_recoveries_total\{action="continue",detail="cut",.*model="cut-then-restarts"` + some,
		`finishline_recoveries_total\{action="continue",detail="unjoined",` + some,
		`finishline_recoveries_total\{action="retry",detail="empty_output",.*model="empty-once"` + moreThanTheTour,
		`finishline_repairs_total\{.*repair="lifted"` + moreThanTheTour,
	} {
		want := regexp.MustCompile(series)
		for page := []byte(nil); !want.Match(page); time.Sleep(100 * time.Millisecond) {
			var err error
			page, err = c.fetch(http.MethodGet, metrics)
			if err != nil {
				t.Fatalf("waiting for %s: %v", want, err)
			}
		}
	}
}

func TestTrafficFillsTheAdminPage(t *testing.T) {
	out, c := start(t, true)
	address := find(t, `admin page is at (\S+)`, out)[0]
	for _, part := range []string{
		`<h3>native `,
		`(?s)id="turns".*runaway-1.*id="running"`,
		`(?s)id="running".*story-\d.*req_[0-9a-f]{16}.*id="recent"`,
		`(?s)id="recent".*>recovered<.*req_[0-9a-f]{16}`,
	} {
		want := regexp.MustCompile(part)
		for page := []byte(nil); !want.Match(page); time.Sleep(100 * time.Millisecond) {
			var err error
			page, err = c.fetch(http.MethodGet, address)
			if err != nil {
				t.Fatalf("waiting for %s: %v", want, err)
			}
		}
	}
}
