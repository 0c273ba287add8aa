package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/genai"
	"google.golang.org/genai/interactions/models/apierrors"
	"google.golang.org/genai/interactions/models/interactions"
	"google.golang.org/genai/interactions/models/operations"
	"google.golang.org/genai/interactions/retry"
)

func geminiClient(ctx context.Context, q question) (*genai.Client, error) {
	return genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: q.Key,
		HTTPClient: q.httpClient(), HTTPOptions: genai.HTTPOptions{BaseURL: q.URL},
	})
}

func askGemini(ctx context.Context, q question, a *answer) error {
	client, err := geminiClient(ctx, q)
	if err != nil {
		return err
	}
	read := func(response *genai.GenerateContentResponse, err error) error {
		if err != nil {
			return geminiError(err)
		}
		for _, call := range response.FunctionCalls() {
			a.Call += call.Name + jsonText(call.Args)
		}
		if a.Call == "" { // beside a call, Text logs a warning
			q.addText(a, response.Text())
		}
		for _, candidate := range response.Candidates {
			a.Ending += string(candidate.FinishReason)
		}
		return nil
	}
	if !q.Stream {
		return read(client.Models.GenerateContent(ctx, q.Model, genai.Text(q.Prompt), nil))
	}
	for response, err := range client.Models.GenerateContentStream(ctx, q.Model, genai.Text(q.Prompt), nil) {
		if err := read(response, err); err != nil {
			return err
		}
	}
	return nil
}

func askInteractions(ctx context.Context, q question, a *answer) error {
	client, err := geminiClient(ctx, q)
	if err != nil {
		return err
	}
	body := operations.NewCreateInteractionRequestBody(interactions.CreateModelInteraction{
		Model: interactions.Model(q.Model), Input: new(interactions.NewInteractionsInput(q.Prompt)), Stream: &q.Stream,
	})
	response, err := client.Interactions.Create(ctx, operations.CreateInteractionRequest{Body: body},
		operations.WithRetries(retry.Config{Strategy: "none"}))
	if err != nil {
		return geminiError(err)
	}
	if whole := response.Interaction; whole != nil {
		a.Text, a.Ending = valueOf(whole.OutputText), string(whole.Status)
		for _, step := range whole.Steps {
			if call := step.FunctionCallStep; call != nil {
				a.Call += call.Name + jsonText(call.Arguments)
			}
		}
		return nil
	}
	stream := response.InteractionSSEStreamEvent
	defer stream.Close()
	for stream.Next() {
		if err := readInteractionEvent(q, stream.Value().Data, a); err != nil {
			return err
		}
	}
	return stream.Err()
}

func readInteractionEvent(q question, event interactions.InteractionSSEEvent, a *answer) error {
	switch {
	case event.UnknownRaw != nil:
		return fmt.Errorf("the SDK does not know the event %s", event.UnknownRaw)
	case event.ErrorEvent != nil:
		a.Notice = valueOf(event.ErrorEvent.GetError().GetMessage())
	case event.InteractionCompletedEvent != nil:
		a.Ending = string(event.InteractionCompletedEvent.Interaction.Status)
	case event.StepStart != nil:
		a.Call += event.StepStart.Step.FunctionCallStep.GetName()
	case event.StepDelta != nil:
		q.addText(a, event.StepDelta.Delta.TextDelta.GetText())
		a.Call += valueOf(event.StepDelta.Delta.ArgumentsDelta.GetArguments())
	}
	return nil
}

func geminiError(err error) error {
	if refusal, ok := errors.AsType[genai.APIError](err); ok {
		return &apiError{Status: refusal.Code, Message: refusal.Message}
	}
	if refusal, ok := errors.AsType[*apierrors.CreateInteractionClientError](err); ok {
		return &apiError{Status: refusal.HTTPMeta.Response.StatusCode, Message: valueOf(refusal.Error_.Message)}
	}
	if refusal, ok := errors.AsType[*apierrors.CreateInteractionServerError](err); ok {
		return &apiError{Status: refusal.HTTPMeta.Response.StatusCode, Message: valueOf(refusal.Error_.Message)}
	}
	return err
}

func valueOf(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func jsonText(arguments map[string]any) string {
	text, _ := json.Marshal(arguments) // they were decoded from JSON
	return string(text)
}
