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

const idHeader = "Finishline-Invocation-Id"

// client reads chat completions as an SDK would.
type client struct {
	http.Client
	ctx context.Context
}

// question is one call.
type question struct {
	url, model string
	stream     bool
	header     http.Header
	onText     func(soFar string)
}

// heard is what a client learns from a response.
type heard struct {
	id, text, tool, failure string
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

func requestBody(model string, stream bool) string {
	return fmt.Sprintf(`{"model":%q,"stream":%t,"messages":[{"role":"user","content":"Hi"}]}`, model, stream)
}

func (c *client) ask(q question) (h heard, err error) {
	response, err := c.send(http.MethodPost, q.url, requestBody(q.model, q.stream), q.header)
	if err != nil {
		return h, err
	}
	defer response.Body.Close()
	h.id = response.Header.Get(idHeader)
	if !q.stream || response.StatusCode != http.StatusOK {
		body, err := io.ReadAll(response.Body)
		h.add(body, "message")
		return h, err
	}
	for event, err := range sse.Events(response.Body, 1<<20) {
		h.add(event.Data, "delta")
		if err != nil || h.failure != "" {
			return h, err
		}
		if q.onText != nil {
			q.onText(h.text)
		}
	}
	return h, nil
}

// add takes in a body or a chunk, whose content is in the member part.
func (h *heard) add(data []byte, part string) {
	choice := gjson.GetBytes(data, "choices.0")
	h.text += choice.Get(part + ".content").String()
	h.tool += choice.Get(part + ".tool_calls.0.function.name").String()
	h.failure += gjson.GetBytes(data, "error.message").String()
	if reason := choice.Get("finish_reason"); reason.Type == gjson.String {
		h.reasons = append(h.reasons, reason.Raw)
	}
}

func (h heard) String() string {
	output := fmt.Sprintf("%q", h.text)
	if h.tool != "" {
		output = "a call of " + h.tool
	}
	switch {
	case h.failure != "":
		return output + ", then an error: " + h.failure
	case len(h.reasons) == 0:
		return output + ", then no finish_reason and no error"
	}
	return output + ", finish_reason " + strings.Join(h.reasons, ", then ")
}
