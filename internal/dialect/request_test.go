package dialect

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestLimitOutputLeavesWhatItNeedNotOrCannotChange(t *testing.T) {
	for name, tt := range map[string]struct {
		body string
		left int64
		want string
	}{
		"no cap, and much left":    {`{}`, 4096, `{}`},
		"no cap, and less left":    {`{}`, 4095, `{"max_tokens":4095}`},
		"a high cap is lowered":    {`{"max_tokens":9000}`, 5000, `{"max_tokens":5000}`},
		"an unlimited one is left": {`{"max_tokens":-1}`, 5000, `{"max_tokens":-1}`},
		"not an object":            {`[]`, 5, `[]`},
		"half an object":           {`{"model":"m"`, 5, `{"model":"m"`},
	} {
		body := []byte(tt.body)
		equal(t, name, string(readRequest(Chat, "", body).LimitOutput(body, tt.left, CapField{Name: "max_tokens"})), tt.want)
	}
}

func TestACapOfZeroEscapesNoLimit(t *testing.T) {
	for _, tt := range []struct {
		api        *API
		body, want string
	}{
		{Chat, `{"max_tokens":0}`, `{"max_tokens":50}`},
		{Chat, `{"max_completion_tokens":"0","n_predict":0.5}`, `{"max_completion_tokens":50,"n_predict":50,"max_tokens":50}`},
		{ollamaAPI, `{"options":{"num_predict":0}}`, `{"options":{"num_predict":50}}`},
		{geminiAPI, `{"generationConfig":{"maxOutputTokens":0}}`, `{"generationConfig":{"maxOutputTokens":50}}`},
		{completionsAPI, `{"max_tokens":0}`, `{"max_tokens":50}`},
		{completionsAPI, `{"max_tokens":0,"echo":true}`, `{"max_tokens":0,"echo":true}`},
		{anthropicAPI, `{"max_tokens":0}`, `{"max_tokens":0}`},
	} {
		body := []byte(tt.body)
		equal(t, tt.api.Name, string(readRequest(tt.api, "", body).LimitOutput(body, 50, CapField{Name: "max_tokens"})), tt.want)
	}
}

func TestAskUsage(t *testing.T) {
	for name, tt := range map[string]struct {
		api        *API
		body, want string // no want is no change
	}{
		"a stream":                  {Chat, `{"stream":true}`, `{"stream":true,"stream_options":{"include_usage":true}}`},
		"one that declines it":      {completionsAPI, `{"stream":true,"stream_options":{"x":1,"include_usage":false}}`, `{"stream":true,"stream_options":{"x":1,"include_usage":true}}`},
		"one that asks already":     {Chat, `{"stream":true,"stream_options":{"include_usage":true}}`, ""},
		"a whole response":          {Chat, `{}`, ""},
		"an API that always has it": {anthropicAPI, `{"stream":true}`, ""},
	} {
		body := []byte(tt.body)
		got, changed := readRequest(tt.api, "", body).AskUsage(body)
		equal(t, name+" is changed", changed, tt.want != "")
		if tt.want == "" {
			tt.want = tt.body
		}
		equal(t, name, string(got), tt.want)
	}
}

func FuzzRequest(f *testing.F) {
	for _, form := range fakellm.Forms {
		f.Add(uint8(slices.Index(APIs, Named(form.API))), form.Path(true), form.Request("Hi", true))
	}
	f.Add(uint8(0), "", []byte(`{"max_tokens":1e3,"max_completion_tokens":"7","stream":true,"stream_options":null}`))
	f.Add(uint8(4), "/:", []byte(`{"generation_config":{"max_output_tokens":7},"generationConfig":null}`))
	f.Fuzz(func(t *testing.T, n uint8, target string, body []byte) {
		const left = 50
		api, before := APIs[int(n)%len(APIs)], string(body)
		r := readRequest(api, target, body)
		equal(t, "iterations are within the body", r.Iterations() <= int64(len(body)), true)
		edited, _ := r.AskUsage(r.LimitOutput(body, left, CapField{Name: "max_tokens"}))
		equal(t, "the caller's bytes", string(body), before)
		if !json.Valid(body) {
			return
		}
		equal(t, "still JSON: "+string(edited), json.Valid(edited), true)
		again := readRequest(api, target, edited)
		equal(t, "model", again.Model, r.Model)
		equal(t, "capped: "+string(edited), again.Cap <= left, true)
	})
}
