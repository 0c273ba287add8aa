package tracing

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

const textCompletion = "text_completion"

// operations has the GenAI conventions' name for what an API does, where that is not chat.
var operations = map[string]string{"completions": textCompletion, "gemini": "generate_content", "gemini_interactions": "generate_content"}

// providerNames has the conventions' name for a preset, where that is not the preset's own.
var providerNames = map[string]string{
	"azure": "azure.ai.openai", "bedrock": "aws.bedrock", "gemini": "gcp.gemini", "vertex": "gcp.vertex_ai", "mistral": "mistral_ai", "xai": "x_ai",
	"moonshot": "moonshot_ai",
}

func operationOf(spec *call.Spec) string {
	if spec.Request.Completes {
		return textCompletion
	}
	return cmp.Or(operations[spec.API.Name], "chat")
}

func spanName(operation, model string) string {
	if model == "" {
		return operation
	}
	return operation + " " + validText(model)
}

// validText replaces invalid UTF-8, one byte of which would keep a whole batch from being encoded.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// attributes are those of a span. None holds content or a key, or points into a call's buffers.
type attributes []attribute.KeyValue

func (a *attributes) add(present bool, kv attribute.KeyValue) {
	if present {
		*a = append(*a, kv)
	}
}

func (a *attributes) addText(key, text string) {
	if text != "" {
		*a = append(*a, attribute.String(key, strings.Clone(validText(call.Clip(text)))))
	}
}

func (a *attributes) addCount(key string, n int64) { a.add(n > 0, attribute.Int64(key, n)) }

func (a *attributes) addRequest(operation string, spec *call.Spec) {
	*a = append(*a, attribute.String("gen_ai.operation.name", operation), attribute.Bool("gen_ai.request.stream", spec.Request.Stream))
	a.addCount("gen_ai.request.max_tokens", spec.Request.Cap)
	a.addText("gen_ai.conversation.id", spec.Record.Standing().SessionID)
	a.addText("finishline.invocation.id", string(spec.Record.AppendID(nil)))
}

func (a *attributes) addTarget(t *call.Target) {
	a.addText("gen_ai.provider.name", cmp.Or(providerNames[t.Provider.Preset], t.Provider.Preset, t.Provider.Name))
	a.addText("gen_ai.request.model", t.Model)
	a.addText("finishline.provider", t.Provider.Name)
}

func (a *attributes) addServer(origin string) {
	if u, err := url.Parse(origin); err == nil {
		port, _ := strconv.ParseInt(u.Port(), 10, 64)
		a.addText("server.address", u.Hostname())
		a.addCount("server.port", port)
	}
}

func (a *attributes) addIDs(r *call.Report) {
	a.addText("gen_ai.response.id", r.ResponseID)
	a.addText("gen_ai.response.model", r.ResponseModel)
	a.addText("finishline.request_id", r.RequestID)
}

func (a *attributes) addExchange(r *call.Report) {
	a.addCount("http.response.status_code", int64(r.Status))
	a.addText("finishline.connection", string(r.Connection))
}

func (a *attributes) addUsage(r *call.Report) {
	tokens := r.Usage
	if tokens == (usage.Tokens{}) {
		return // none was reported
	}
	*a = append(*a, attribute.Int64("gen_ai.usage.input_tokens", tokens.Input), attribute.Int64("gen_ai.usage.output_tokens", tokens.Output))
	a.addCount("gen_ai.usage.cache_read.input_tokens", tokens.CachedInput)
	a.addCount("gen_ai.usage.cache_write.input_tokens", tokens.CacheWrite)
	a.addCount("gen_ai.usage.reasoning.output_tokens", tokens.Reasoning)
	a.add(tokens.Estimated, attribute.Bool("finishline.usage.estimated", true))
	a.add(r.Priced, attribute.Float64("finishline.estimated_cost_usd", r.Cost.Float()))
}

// addEndings adds how each choice ended. The conventions' word for a reason that never came is error.
func (a *attributes) addEndings(s *call.Summary) {
	var reasons, natives []string
	for _, m := range s.Result.Messages[:s.Endings] {
		reasons, natives = append(reasons, validText(cmp.Or(m.Reason.String(), "error"))), append(natives, validText(m.Native))
	}
	if reasons == nil && s.Attempts > 0 && s.Outcome.Status == normalize.Failed {
		reasons = []string{"error"}
	}
	a.add(reasons != nil && s.Result.Outcome.Status != normalize.Running, attribute.StringSlice("gen_ai.response.finish_reasons", reasons))
	a.add(cmp.Or(natives...) != "", attribute.StringSlice("finishline.native_reasons", natives))
	a.add(s.Repairs() != 0, attribute.StringSlice("finishline.repairs", slices.Collect(s.Repairs().Names())))
}

func (a *attributes) addSummary(s *call.Summary, stream bool) {
	*a = append(*a, attribute.Int("finishline.attempts", s.Attempts))
	a.add(stream && s.FirstOutput > 0, attribute.Float64("gen_ai.response.time_to_first_chunk", s.FirstOutput.Seconds()))
}

func (a *attributes) addOutcome(o normalize.Outcome) {
	a.addText("finishline.status", string(o.Status))
	a.addText("finishline.stop_reason", string(o.StopReason))
	if o.Error != nil {
		a.addText("error.type", o.Error.Code)
		a.addText("finishline.failure_class", o.Error.Details.FailureClass)
		a.addText("finishline.detail", o.Error.Details.Reason)
	}
}
