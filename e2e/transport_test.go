package e2e

import (
	"context"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
	"github.com/finishline/finishline/transport"
)

// The official Go SDK talks to the provider through the transport, with no proxy.
func TestTheGoSDKOverTheTransport(t *testing.T) {
	t.Parallel()
	toolCall := fakellm.Reply{Call: &fakellm.Call{Name: "weather", Arguments: []string{`{"city":`, `"Oslo"}`}}}
	cut := fakellm.Chat.Script(fakellm.Reply{Text: []string{"Half", " an answer"}}, true)
	cut.Parts = cut.Parts[:2]
	for name, tt := range map[string]struct {
		script fakellm.Script
		stream bool
		reason string // "" if the SDK must raise
		status normalize.Status
	}{
		"stop beside a call":           {fakellm.Chat.Script(toolCall, false), false, "tool_calls", normalize.Waiting},
		"stop beside a streamed call":  {fakellm.Chat.Script(toolCall, true), true, "tool_calls", normalize.Waiting},
		"a foreign word":               {fakellm.Chat.Script(fakellm.Reply{Text: []string{"Hi"}, Ending: "MAX_TOKENS"}, true), true, "length", normalize.Incomplete},
		"a stream that stops half-way": {cut, true, "", normalize.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			var scripts fakellm.Registry
			scripts.Set("", tt.script)
			provider, err := fakellm.Start(scripts.Choose)
			if err != nil {
				t.Fatal(err)
			}
			defer provider.Close()
			var response *http.Response
			client := openai.NewClient(option.WithBaseURL(provider.URL+"/v1"), option.WithAPIKey("key"), option.WithMaxRetries(0),
				option.WithHTTPClient(&http.Client{Transport: &transport.Transport{}}), option.WithResponseInto(&response))
			reason, err := finishReason(t.Context(), &client, tt.stream)
			result, _ := transport.ResultOf(response)
			if reason != tt.reason || (err != nil) != (tt.reason == "") || result.Status != tt.status {
				t.Errorf("got %q, %v and %+v; want %q and %s", reason, err, result, tt.reason, tt.status)
			}
		})
	}
}

func finishReason(ctx context.Context, client *openai.Client, stream bool) (string, error) {
	params := openai.ChatCompletionNewParams{Model: "m", Messages: chatMessages{openai.UserMessage("Hi")}}
	if !stream {
		completion, err := client.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		return completion.Choices[0].FinishReason, nil
	}
	chunks := client.Chat.Completions.NewStreaming(ctx, params)
	defer chunks.Close()
	var sum openai.ChatCompletionAccumulator
	for chunks.Next() {
		sum.AddChunk(chunks.Current())
	}
	return sum.Choices[0].FinishReason, chunks.Err()
}
