package e2e

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/auth/bearer"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/finishline/finishline/internal/fakellm"
)

func bedrockClient(q question) *bedrockruntime.Client {
	// Options alone, so that the SDK's search for credentials never runs.
	return bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: &q.URL, HTTPClient: q.httpClient(), Retryer: aws.NopRetryer{},
	}, func(o *bedrockruntime.Options) {
		o.BearerAuthTokenProvider = bearer.StaticTokenProvider{Token: bearer.Token{Value: q.Key}}
		o.AuthSchemePreference = []string{"httpBearerAuth"}
	})
}

func askBedrock(ctx context.Context, q question, a *answer) error {
	client := bedrockClient(q)
	messages := []types.Message{{
		Role: types.ConversationRoleUser, Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: q.Prompt}},
	}}
	if !q.Stream {
		output, err := client.Converse(ctx, &bedrockruntime.ConverseInput{ModelId: &q.Model, Messages: messages})
		if err != nil {
			return bedrockError(err)
		}
		return readConverse(output, a)
	}
	output, err := client.ConverseStream(ctx, &bedrockruntime.ConverseStreamInput{ModelId: &q.Model, Messages: messages})
	if err != nil {
		return bedrockError(err)
	}
	stream := output.GetStream()
	defer stream.Close()
	for event := range stream.Events() {
		readConverseEvent(q, event, a)
	}
	return stream.Err()
}

func readConverse(output *bedrockruntime.ConverseOutput, a *answer) error {
	message, ok := output.Output.(*types.ConverseOutputMemberMessage)
	if !ok || output.Usage == nil || output.Metrics == nil {
		return errors.New("the response lacks its message, usage or metrics")
	}
	a.Ending = string(output.StopReason)
	for _, block := range message.Value.Content {
		switch block := block.(type) {
		case *types.ContentBlockMemberText:
			a.Text += block.Value
		case *types.ContentBlockMemberToolUse:
			input, err := block.Value.Input.MarshalSmithyDocument()
			if err != nil {
				return err
			}
			a.Call += valueOf(block.Value.Name) + string(input)
		}
	}
	return nil
}

func readConverseEvent(q question, event types.ConverseStreamOutput, a *answer) {
	switch event := event.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		if call, ok := event.Value.Start.(*types.ContentBlockStartMemberToolUse); ok {
			a.Call += valueOf(call.Value.Name)
		}
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		switch delta := event.Value.Delta.(type) {
		case *types.ContentBlockDeltaMemberText:
			q.addText(a, delta.Value)
		case *types.ContentBlockDeltaMemberToolUse:
			a.Call += valueOf(delta.Value.Input)
		}
	case *types.ConverseStreamOutputMemberMessageStop:
		a.Ending += string(event.Value.StopReason)
	}
}

// askInvoke reads Bedrock's framing with AWS's SDK, and what that carries with Anthropic's.
func askInvoke(ctx context.Context, q question, a *answer) error {
	client, body := bedrockClient(q), fakellm.Invoke.Request(q.Prompt, q.Stream)
	var message anthropic.Message
	defer readMessage(&message, a)
	if !q.Stream {
		output, err := client.InvokeModel(ctx, &bedrockruntime.InvokeModelInput{ModelId: &q.Model, Body: body})
		if err != nil {
			return bedrockError(err)
		}
		return json.Unmarshal(output.Body, &message)
	}
	output, err := client.InvokeModelWithResponseStream(ctx, &bedrockruntime.InvokeModelWithResponseStreamInput{ModelId: &q.Model, Body: body})
	if err != nil {
		return bedrockError(err)
	}
	stream := output.GetStream()
	defer stream.Close()
	for part := range stream.Events() {
		chunk, ok := part.(*types.ResponseStreamMemberChunk)
		if !ok {
			return errors.New("an event is not a chunk")
		}
		var event anthropic.MessageStreamEventUnion
		if err := json.Unmarshal(chunk.Value.Bytes, &event); err != nil {
			return err
		}
		if err := message.Accumulate(event); err != nil {
			return err
		}
		q.addText(a, event.Delta.Text)
	}
	return stream.Err()
}

func bedrockError(err error) error {
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	refusal, parsed := errors.AsType[smithy.APIError](err)
	if !answered || !parsed || refusal.ErrorCode() == "UnknownError" {
		return err
	}
	return &apiError{Status: response.HTTPStatusCode(), Message: refusal.ErrorMessage()}
}
