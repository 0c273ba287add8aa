package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/sse"
)

const (
	idHeader      = "Finishline-Invocation-Id"
	sessionHeader = "Finishline-Session-Id"
)

// client reads chat completions as an SDK would.
type client struct {
	http.Client
	ctx context.Context
}

// chatCall describes one chat completion to ask for.
type chatCall struct {
	url, model string
	stream     bool
	history    string // messages after the user's, each with a comma before it
	header     http.Header
	onText     func(soFar string)
}

// received is what a client learns from a response.
type received struct {
	id, text, failure       string
	tool, toolID, arguments string
	reasons                 []string
}

func (c *client) send(method, url, body string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	return c.Do(request)
}

// fetch returns the body of a request that must succeed.
func (c *client) fetch(method, url string) ([]byte, error) {
	response, err := c.send(method, url, "", nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (call chatCall) body() string {
	var tools string
	if call.offersTool() {
		tools = `,"tools":[{"type":"function","function":{"name":"get_weather","parameters":{"type":"object","properties":{"city":{"type":"string"}}}}}]`
	}
	return fmt.Sprintf(`{"model":%q,"stream":%t,"messages":[{"role":"user","content":"Hi"}%s]%s}`, call.model, call.stream, call.history, tools)
}

func (c *client) ask(call chatCall) (got received, err error) {
	response, err := c.send(http.MethodPost, call.url, call.body(), call.header)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	got.id = response.Header.Get(idHeader)
	if !call.stream || response.StatusCode != http.StatusOK {
		body, err := io.ReadAll(response.Body)
		got.add(body, "message")
		return got, err
	}
	for event, err := range sse.Events(response.Body, 1<<20) {
		got.add(event.Data, "delta")
		if err != nil || got.failure != "" {
			return got, err
		}
		if call.onText != nil {
			call.onText(got.text)
		}
	}
	return got, nil
}

// add reads a whole body, whose part is "message", or a chunk, whose part is "delta".
func (got *received) add(data []byte, part string) {
	choice := gjson.GetBytes(data, "choices.0")
	got.text += choice.Get(part + ".content").String()
	toolCall := choice.Get(part + ".tool_calls.0")
	got.tool += toolCall.Get("function.name").String()
	got.toolID += toolCall.Get("id").String()
	got.arguments += toolCall.Get("function.arguments").String()
	got.failure += gjson.GetBytes(data, "error.message").String()
	if reason := choice.Get("finish_reason"); reason.Type == gjson.String {
		got.reasons = append(got.reasons, reason.Raw)
	}
}

func (got received) String() string {
	output := fmt.Sprintf("%q", got.text)
	if got.tool != "" {
		output = "a call of " + got.tool
	}
	switch {
	case got.failure != "":
		return output + ", then an error: " + got.failure
	case len(got.reasons) == 0:
		return output + ", then no finish_reason and no error"
	}
	return output + ", finish_reason " + strings.Join(got.reasons, ", then ")
}

// offersTool reports whether the model's fault shows only beside a tool that was offered.
func (call chatCall) offersTool() bool {
	return call.model == leakModel || call.model == wrongToolModel
}
