package demo

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// question is one request to the built-in provider.
type question struct {
	*fakellm.Request
	form   *fakellm.Form
	model  string
	stream bool
}

// script returns a reply in the form that was asked for.
func (q question) script(reply fakellm.Reply) fakellm.Script {
	reply.Model = q.model
	return q.form.Script(reply, q.stream)
}

// last returns the text of the last message that has this role.
func (q question) last(role string) (text string) {
	for _, message := range gjson.GetBytes(q.Body, "messages").Array() {
		if message.Get("role").Str == role {
			text = message.Get("content").Str
		}
	}
	return text
}

// A behaviour is how one of the built-in provider's models answers.
type behaviour func(question) fakellm.Script

var (
	greeting = words("Hello from the demo.")
	weather  = &fakellm.Call{Name: "get_weather", Arguments: []string{`{"city":`, `"Paris"}`}}
)

// models are the provider's models. Any other name answers without a fault.
type models map[string]behaviour

func newModels() models {
	return models{
		cutModel:         cutThenGoesOn,
		restartsModel:    cutThenRestarts,
		emptyModel:       emptyOnce(),
		leakModel:        leaks,
		wrongToolModel:   callsWrongTool,
		"tool-call-stop": replies(fakellm.Reply{Call: weather}),
		"foreign-word":   replies(fakellm.Reply{Text: words("Once upon a"), Ending: "MAX_TOKENS"}),
		"unknown-word":   replies(fakellm.Reply{Text: greeting, Ending: "gpu_preempted"}),
		"filtered":       replies(fakellm.Reply{Ending: "content_filtered"}),
		"empty":          replies(fakellm.Reply{}),
		"doubled-reason": doubled,
		"long-story":     longStory,
		"endless-tools": func(q question) fakellm.Script {
			return q.script(fakellm.Reply{Call: weather, Ending: q.form.ToolWord})
		},
		"rate-limited": refuses(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests this minute."),
		"out-of-quota": refuses(http.StatusTooManyRequests, "insufficient_quota", "The account has no credit left."),
		"overloaded":   refuses(http.StatusServiceUnavailable, "overloaded", "No capacity is free."),
		"too-long":     refuses(http.StatusBadRequest, "context_length_exceeded", "The prompt does not fit the context window."),
	}
}

func modelNames() []string { return slices.Sorted(maps.Keys(newModels())) }

// answer picks the script for a request by its path and its model.
func (m models) answer(r *fakellm.Request) fakellm.Script {
	q := question{Request: r, form: fakellm.Chat, model: gjson.GetBytes(r.Body, "model").String(), stream: gjson.GetBytes(r.Body, "stream").Bool()}
	if strings.HasSuffix(r.URI, "/messages") {
		q.form = fakellm.Anthropic
	}
	behave, known := m[q.model]
	if !known {
		behave = replies(fakellm.Reply{Text: greeting})
	}
	script := behave(q)
	if pause, err := time.ParseDuration(r.Header.Get(paceHeader)); err == nil {
		script.Delay, script.Pause = 4*pause, pause
	}
	script.Parts = withTokenDetails(script.Parts)
	script.Header = http.Header{"X-Request-Id": {fmt.Sprintf("req_%016x", rand.Uint64())}}
	return script
}

// paceHeader slows the provider down, so that a dashboard has latencies to show.
const paceHeader = "Demo-Pace"

// withTokenDetails marks part of chat usage as cached, and part as reasoning.
func withTokenDetails(parts [][]byte) [][]byte {
	const total, details = `"total_tokens"`, `"prompt_tokens_details":{"cached_tokens":8},"completion_tokens_details":{"reasoning_tokens":1},`
	for i, part := range parts {
		if !bytes.Contains(part, []byte(`"completion_tokens":0`)) {
			parts[i] = bytes.Replace(part, []byte(total), []byte(details+total), 1)
		}
	}
	return parts
}

func replies(reply fakellm.Reply) behaviour {
	return func(q question) fakellm.Script { return q.script(reply) }
}

// doubled follows the true reason with a stop, which most clients let win.
func doubled(q question) fakellm.Script {
	reply := fakellm.Reply{Model: q.model, Text: words("Once upon a")}
	stop := q.form.Stream(reply)
	reply.Ending = q.form.LengthWord
	script := q.script(reply)
	if q.stream {
		script.Parts = slices.Insert(script.Parts, stop.Ending+1, stop.Frames[stop.Ending])
	}
	return script
}

func longStory(q question) fakellm.Script {
	script := q.script(fakellm.Reply{Text: words("It rained" + strings.Repeat(" and rained", 150))})
	script.Pause = 100 * time.Millisecond
	return script
}

func refuses(status int, code, message string) behaviour {
	return func(question) fakellm.Script {
		body := fmt.Appendf(nil, `{"error":{"message":%q,"type":%q,"code":%q}}`, message, code, code)
		return fakellm.Script{Status: status, ContentType: fakellm.JSON, Parts: [][]byte{body}, Sized: true}
	}
}
