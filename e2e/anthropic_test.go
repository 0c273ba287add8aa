package e2e

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

func askAnthropic(ctx context.Context, q question, a *answer) error {
	// Unlike NewClient, this looks for no credentials of the developer's.
	messages := anthropic.NewMessageService(option.WithBaseURL(q.URL), option.WithAPIKey(q.Key),
		option.WithHTTPClient(q.httpClient()), option.WithMaxRetries(0))
	params := anthropic.MessageNewParams{
		Model: q.Model, MaxTokens: 1024,
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(q.Prompt))},
	}
	if !q.Stream {
		message, err := messages.New(ctx, params)
		if err == nil {
			readMessage(message, a)
		}
		return anthropicError(err)
	}
	stream := messages.NewStreaming(ctx, params)
	defer stream.Close()
	var message anthropic.Message
	for stream.Next() {
		if err := message.Accumulate(stream.Current()); err != nil {
			return err
		}
		q.addText(a, stream.Current().Delta.Text)
	}
	readMessage(&message, a)
	return anthropicError(stream.Err())
}

func readMessage(message *anthropic.Message, a *answer) {
	a.Text, a.Ending = "", string(message.StopReason)
	for _, block := range message.Content {
		a.Text += block.Text
		a.Call += block.Name + string(block.Input)
	}
}

func anthropicError(err error) error {
	refusal, ok := errors.AsType[*anthropic.Error](err)
	if !ok {
		return err
	}
	var body anthropic.ErrorResponse
	if json.Unmarshal([]byte(refusal.RawJSON()), &body) != nil || body.Error.Type == "" {
		return err
	}
	return &apiError{Status: refusal.StatusCode, Message: body.Error.Message}
}
