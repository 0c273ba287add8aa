package e2e

import (
	"cmp"
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

func openaiClient(q question) *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(q.URL+"/v1"), option.WithAPIKey(q.Key),
		option.WithHTTPClient(q.httpClient()), option.WithMaxRetries(0)))
}

func openaiError(err error) error {
	if refusal, ok := errors.AsType[*openai.Error](err); ok {
		return &apiError{Status: refusal.StatusCode, Message: refusal.Message}
	}
	return err
}

type chatMessages = []openai.ChatCompletionMessageParamUnion

func chatOpening(q question) chatMessages { return chatMessages{openai.UserMessage(q.Prompt)} }

func chatParams(q question, messages chatMessages) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: q.Model, Messages: messages}
}

// chatTurn makes one call, and returns its one choice.
func chatTurn(ctx context.Context, q question, a *answer, messages chatMessages) (*openai.ChatCompletionChoice, error) {
	chat := openaiClient(q).Chat.Completions
	params := chatParams(q, messages)
	if !q.Stream {
		completion, err := chat.New(ctx, params)
		if err != nil {
			return nil, openaiError(err)
		}
		for _, choice := range completion.Choices {
			q.addText(a, choice.Message.Content)
		}
		return onlyChoice(completion)
	}
	stream := chat.NewStreaming(ctx, params)
	defer stream.Close()
	var sum openai.ChatCompletionAccumulator
	for stream.Next() {
		if !sum.AddChunk(stream.Current()) {
			return nil, errors.New("the accumulator refused " + stream.Current().RawJSON())
		}
		for _, choice := range stream.Current().Choices {
			q.addText(a, choice.Delta.Content)
		}
	}
	if err := stream.Err(); err != nil {
		return nil, openaiError(err)
	}
	return onlyChoice(&sum.ChatCompletion)
}

func onlyChoice(completion *openai.ChatCompletion) (*openai.ChatCompletionChoice, error) {
	if len(completion.Choices) != 1 {
		return nil, errors.New("the completion does not have one choice")
	}
	return &completion.Choices[0], nil
}

func askChat(ctx context.Context, q question, a *answer) error {
	choice, err := chatTurn(ctx, q, a, chatOpening(q))
	if err != nil {
		return err
	}
	a.Ending = choice.FinishReason
	for _, call := range choice.Message.ToolCalls {
		a.Call += call.Function.Name + call.Function.Arguments
	}
	return nil
}

// runChatAgent is the loop that people write by hand: it runs tools for as long
// as finish_reason says to.
func runChatAgent(ctx context.Context, q question, a *answer) error {
	messages := chatOpening(q)
	for {
		choice, err := chatTurn(ctx, q, a, messages)
		if err != nil {
			return err
		}
		a.Ending = choice.FinishReason
		if a.Ending != "tool_calls" {
			return nil
		}
		messages = append(messages, choice.Message.ToParam())
		for _, call := range choice.Message.ToolCalls {
			a.Ran, a.Call = a.Ran+1, call.Function.Name+call.Function.Arguments
			messages = append(messages, openai.ToolMessage("sunny", call.ID))
		}
	}
}

func askCompletions(ctx context.Context, q question, a *answer) error {
	completions := openaiClient(q).Completions
	params := openai.CompletionNewParams{
		Model:  openai.CompletionNewParamsModel(q.Model),
		Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String(q.Prompt)},
	}
	read := func(completion openai.Completion) {
		for _, choice := range completion.Choices {
			q.addText(a, choice.Text)
			a.Ending += string(choice.FinishReason)
		}
	}
	if !q.Stream {
		completion, err := completions.New(ctx, params)
		if err == nil {
			read(*completion)
		}
		return openaiError(err)
	}
	stream := completions.NewStreaming(ctx, params)
	defer stream.Close()
	for stream.Next() {
		read(stream.Current())
	}
	return openaiError(stream.Err())
}

func askResponses(ctx context.Context, q question, a *answer) error {
	service := openaiClient(q).Responses
	params := responses.ResponseNewParams{Model: q.Model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(q.Prompt)}}
	if !q.Stream {
		response, err := service.New(ctx, params)
		if err == nil {
			readResponse(*response, a)
		}
		return openaiError(err)
	}
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			q.addText(a, event.Delta)
		case responses.ResponseCompletedEvent:
			readResponse(event.Response, a)
		case responses.ResponseIncompleteEvent:
			readResponse(event.Response, a)
		}
	}
	return openaiError(stream.Err())
}

// readResponse replaces any streamed text, since the closing event must repeat it.
func readResponse(response responses.Response, a *answer) {
	a.Text, a.Ending = response.OutputText(), cmp.Or(response.IncompleteDetails.Reason, string(response.Status))
	for _, item := range response.Output {
		if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
			a.Call += call.Name + call.Arguments
		}
	}
}
