package demo

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// A behaviour is how one of the built-in provider's models answers.
type behaviour func(form *fakellm.Form, reply fakellm.Reply, stream bool) fakellm.Script

var (
	greeting = []string{"Hello", " from", " the", " demo."}
	weather  = &fakellm.Call{Name: "get_weather", Arguments: []string{`{"city":`, `"Paris"}`}}
)

// models are the provider's models. Any other name answers without a fault.
var models = map[string]behaviour{
	"tool-call-stop": replies(fakellm.Reply{Call: weather}),
	"foreign-word":   replies(fakellm.Reply{Text: []string{"Once", " upon", " a"}, Ending: "MAX_TOKENS"}),
	"unknown-word":   replies(fakellm.Reply{Text: greeting, Ending: "gpu_preempted"}),
	"filtered":       replies(fakellm.Reply{Ending: "content_filtered"}),
	"empty":          replies(fakellm.Reply{}),
	"doubled-reason": doubled,
	"cut":            cut,
	"long-story":     longStory,
	"endless-tools": func(form *fakellm.Form, reply fakellm.Reply, stream bool) fakellm.Script {
		reply.Call, reply.Ending = weather, form.ToolWord
		return form.Script(reply, stream)
	},
	"rate-limited": refuses(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests this minute."),
	"out-of-quota": refuses(http.StatusTooManyRequests, "insufficient_quota", "The account has no credit left."),
	"overloaded":   refuses(http.StatusServiceUnavailable, "overloaded", "No capacity is free."),
	"too-long":     refuses(http.StatusBadRequest, "context_length_exceeded", "The prompt does not fit the context window."),
}

// answer picks the script for a request by its path and its model.
func answer(r *fakellm.Request) fakellm.Script {
	form := fakellm.Chat
	if strings.HasSuffix(r.URI, "/messages") {
		form = fakellm.Anthropic
	}
	model := gjson.GetBytes(r.Body, "model").String()
	behave, known := models[model]
	if !known {
		behave = replies(fakellm.Reply{Text: greeting})
	}
	script := behave(form, fakellm.Reply{Model: model}, gjson.GetBytes(r.Body, "stream").Bool())
	if pause, err := time.ParseDuration(r.Header.Get(paceHeader)); err == nil {
		script.Delay, script.Pause = 4*pause, pause
	}
	script.Parts = withTokenDetails(script.Parts)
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

func replies(what fakellm.Reply) behaviour {
	return func(form *fakellm.Form, reply fakellm.Reply, stream bool) fakellm.Script {
		reply.Text, reply.Call, reply.Ending = what.Text, what.Call, what.Ending
		return form.Script(reply, stream)
	}
}

// doubled follows the true reason with a stop, which most clients let win.
func doubled(form *fakellm.Form, reply fakellm.Reply, stream bool) fakellm.Script {
	reply.Text = []string{"Once", " upon", " a"}
	stop := form.Stream(reply)
	reply.Ending = form.LengthWord
	script := form.Script(reply, stream)
	if stream {
		script.Parts = slices.Insert(script.Parts, stop.Ending+1, stop.Frames[stop.Ending])
	}
	return script
}

// cut stops a stream half-way but ends its HTTP body properly, as a gateway
// does when its own upstream dies. SDKs take that for the end.
func cut(form *fakellm.Form, reply fakellm.Reply, stream bool) fakellm.Script {
	reply.Text = []string{"You", " may", " delete", " the", " backups", " once", " the", " copy", " is", " checked."}
	script := form.Script(reply, stream)
	if stream {
		script.Parts = script.Parts[:form.Stream(reply).Ending-5]
	} else {
		script.Parts[0], script.End = script.Parts[0][:len(script.Parts[0])/2], fakellm.FIN
	}
	return script
}

func longStory(form *fakellm.Form, reply fakellm.Reply, stream bool) fakellm.Script {
	reply.Text = append([]string{"It", " rained"}, slices.Repeat([]string{" and", " rained"}, 150)...)
	script := form.Script(reply, stream)
	script.Pause = 100 * time.Millisecond
	return script
}

func refuses(status int, code, message string) behaviour {
	return func(*fakellm.Form, fakellm.Reply, bool) fakellm.Script {
		body := fmt.Appendf(nil, `{"error":{"message":%q,"type":%q,"code":%q}}`, message, code, code)
		return fakellm.Script{Status: status, ContentType: fakellm.JSON, Parts: [][]byte{body}, Sized: true}
	}
}
