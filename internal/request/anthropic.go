package request

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// ReadAnthropic is the [Reader] of Anthropic's Messages.
func ReadAnthropic(r *Request, path, _ string, body jsonscan.Value) {
	r.capPath, r.speaker, r.addsTools = "max_tokens", byRole, true
	r.zeroIsCap = true // it only fills the prompt cache
	r.readMembers(body, "messages", func(key string, v jsonscan.Value) {
		switch key {
		case "max_tokens":
			r.noteCaps(body, v)
		case "stop_sequences":
			r.StopSequences = v.Filled()
		case "thinking":
			r.MinCap = thinkingCap(v)
		case "output_format":
			r.Promise = cmp.Or(r.Promise, formatPromise(v, "schema"))
		case "output_config":
			r.Promise = cmp.Or(formatPromise(v.Get("format"), "schema"), r.Promise)
		default:
			r.noteTools(key, v)
		}
	})
	if strings.HasSuffix(path, "/messages") {
		r.KeyHeader = "x-api-key"
	} else if model := modelInPath(path, "/models/", ":"); model != "" {
		r.Model = model
	}
}

// thinkingCap returns the lowest cap that goes with an Anthropic thinking setting.
func thinkingCap(thinking jsonscan.Value) int64 {
	if thinking.Get("type").Text() == "disabled" {
		return 0
	}
	return capAbove(thinking.Get("budget_tokens"))
}

// ReadInvoke is the [Reader] of Anthropic's Messages on Bedrock.
func ReadInvoke(r *Request, path, query string, body jsonscan.Value) {
	ReadAnthropic(r, path, query, body)
	r.Model, r.Stream = InvokedModel(path), strings.HasSuffix(path, "-stream")
}

// InvokedModel returns the model in one of Bedrock's paths.
func InvokedModel(path string) string { return modelInPath(path, "/model/", "/") }

// ReadBedrock is the [Reader] of Bedrock's Converse.
func ReadBedrock(r *Request, path, _ string, body jsonscan.Value) {
	r.Model, r.Stream = InvokedModel(path), strings.HasSuffix(path, "-stream")
	r.capPath, r.speaker = "inferenceConfig.maxTokens", byRole
	r.readTranscript(body, "messages", func(key string, v jsonscan.Value) {
		switch key {
		case "inferenceConfig":
			r.noteCaps(v, v.Member("maxTokens"))
			r.StopSequences = v.Get("stopSequences").Filled()
		case "additionalModelRequestFields":
			r.MinCap = max(thinkingCap(v.Get("thinking")), thinkingCap(v.Get("reasoning_config")))
			r.Promise = cmp.Or(r.Promise, formatPromise(v.Get("output_config.format"), "schema"))
		case "toolConfig":
			r.forcesCall = v.Get("toolChoice.any").Exists() || v.Get("toolChoice.tool").Exists()
		case "outputConfig":
			if format := v.Get("textFormat"); format.Get("type").Text() == "json_schema" {
				r.Promise = Promise{Asked: true, Schema: format.Get("structure.jsonSchema.schema").Text()}
			}
		}
	})
}
