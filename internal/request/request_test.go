package request

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/jsonscan"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func readRequest(read Reader, target string, body []byte) *Request {
	r := new(Request)
	path, query, _ := strings.Cut(target, "?")
	read(r, path, query, jsonscan.Of(body))
	return r
}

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
		equal(t, name, string(readRequest(ReadChat, "", body).LimitOutput(body, tt.left, CapField{Name: "max_tokens"})), tt.want)
	}
}

func TestACapOfZeroEscapesNoLimit(t *testing.T) {
	for _, tt := range []struct {
		api        Reader
		body, want string
	}{
		{ReadChat, `{"max_tokens":0}`, `{"max_tokens":50}`},
		{ReadChat, `{"max_completion_tokens":"0","n_predict":0.5}`, `{"max_completion_tokens":50,"n_predict":50,"max_tokens":50}`},
		{ReadOllama, `{"options":{"num_predict":0}}`, `{"options":{"num_predict":50}}`},
		{ReadGemini, `{"generationConfig":{"maxOutputTokens":0}}`, `{"generationConfig":{"maxOutputTokens":50}}`},
		{ReadCompletions, `{"max_tokens":0}`, `{"max_tokens":50}`},
		{ReadCompletions, `{"max_tokens":0,"echo":true}`, `{"max_tokens":0,"echo":true}`},
		{ReadAnthropic, `{"max_tokens":0}`, `{"max_tokens":0}`},
	} {
		body := []byte(tt.body)
		equal(t, tt.body, string(readRequest(tt.api, "", body).LimitOutput(body, 50, CapField{Name: "max_tokens"})), tt.want)
	}
}

func TestAskUsage(t *testing.T) {
	for name, tt := range map[string]struct {
		api        Reader
		body, want string // no want is no change
	}{
		"a stream":                  {ReadChat, `{"stream":true}`, `{"stream":true,"stream_options":{"include_usage":true}}`},
		"one that declines it":      {ReadCompletions, `{"stream":true,"stream_options":{"x":1,"include_usage":false}}`, `{"stream":true,"stream_options":{"x":1,"include_usage":true}}`},
		"one that asks already":     {ReadChat, `{"stream":true,"stream_options":{"include_usage":true}}`, ""},
		"a whole response":          {ReadChat, `{}`, ""},
		"an API that always has it": {ReadAnthropic, `{"stream":true}`, ""},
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
	readers := []Reader{ReadChat, ReadCompletions, ReadResponses, ReadAnthropic, ReadGemini, ReadInvoke, ReadInteractions, ReadCohere, ReadBedrock, ReadOllama}
	for n := range readers {
		for _, form := range fakellm.Forms {
			f.Add(uint8(n), form.Path(true), form.Request("Hi", true))
		}
	}
	f.Add(uint8(0), "", []byte(`{"max_tokens":1e3,"max_completion_tokens":"7","stream":true,"stream_options":null}`))
	f.Add(uint8(4), "/:", []byte(`{"generation_config":{"max_output_tokens":7},"generationConfig":null}`))
	f.Fuzz(func(t *testing.T, n uint8, target string, body []byte) {
		const left = 50
		api, before := readers[int(n)%len(readers)], string(body)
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
