package request

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// ReadGemini is the [Reader] of generateContent.
func ReadGemini(r *Request, path, query string, body jsonscan.Value) {
	r.Model = cmp.Or(modelInPath(path, "/models/", ":"), modelInPath(path, "/", ":"))
	r.Stream = strings.HasSuffix(path, ":streamGenerateContent")
	r.Array = r.Stream && !strings.Contains(query, "alt=sse")
	r.KeyHeader = googleKeyHeader(path)
	const camelCap = "generationConfig.maxOutputTokens"
	r.capPath, r.speaker = camelCap, byGeminiRole
	r.appendTurns = appendContents
	r.readTranscript(body, "contents", func(key string, v jsonscan.Value) {
		switch key {
		case "generation_config":
			r.capPath = "generation_config.max_output_tokens"
			readGeminiConfig(r, v)
		case "generationConfig":
			r.capPath = camelCap
			readGeminiConfig(r, v)
		case "toolConfig", "tool_config":
			r.forcesCall = strings.EqualFold(cmp.Or(v.Get("functionCallingConfig.mode"), v.Get("function_calling_config.mode")).Text(), "any")
		}
	})
}

// googleKeyHeader tells the Gemini API, which takes a key, from a Vertex
// project, which takes an OAuth token.
func googleKeyHeader(path string) string {
	if strings.Contains(path, "/projects/") {
		return ""
	}
	return "x-goog-api-key"
}

func readGeminiConfig(r *Request, config jsonscan.Value) {
	var promise Promise
	asked := false
	r.noteCaps(config, config.Member("maxOutputTokens"), config.Member("max_output_tokens"))
	config.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "stopSequences", "stop_sequences":
			r.StopSequences = v.Filled()
		case "responseMimeType", "response_mime_type":
			asked = v.Text() == frame.TypeJSON
		case "responseJsonSchema", "response_json_schema", "responseSchema", "response_schema":
			if v.IsObject() {
				promise = Promise{Schema: v.Raw, OpenAPI: key == "responseSchema" || key == "response_schema"}
			}
		case "responseFormat", "response_format":
			if v.IsArray() {
				v = v.Get("#(text)")
			}
			if kind := cmp.Or(v.Get("text.mimeType"), v.Get("text.mime_type")).Text(); kind == frame.TypeJSON || kind == "APPLICATION_JSON" {
				asked, promise = true, promised(v.Get("text.schema"))
			}
		case "thinkingConfig", "thinking_config":
			r.MinCap = capAbove(cmp.Or(v.Member("thinkingBudget"), v.Member("thinking_budget")))
		}
	})
	promise.Asked = asked
	if asked {
		r.Promise = promise
	}
}

// byGeminiRole joins the model's neighbouring contents: the SDKs record each
// streamed chunk as one.
func byGeminiRole(content jsonscan.Value) speaker {
	if content.Get("role").Text() == "model" {
		return byModelPart
	}
	for _, part := range content.Member("parts").Items() {
		if part.Get("functionResponse").Exists() || part.Get("function_response").Exists() {
			return byOther
		}
	}
	return byUser
}

// ReadInteractions is the [Reader] of Gemini's Interactions.
func ReadInteractions(r *Request, path, _ string, body jsonscan.Value) {
	r.KeyHeader = googleKeyHeader(path)
	r.capPath, r.speaker = "generation_config.max_output_tokens", byStepType
	var format jsonscan.Value
	r.readMembers(body, "input", func(key string, v jsonscan.Value) {
		switch key {
		case "agent":
			r.Model = v.Text()
		case "generation_config":
			r.noteCaps(v, v.Member("max_output_tokens"))
			r.StopSequences = v.Get("stop_sequences").Filled()
		case "response_format":
			format = v
		case "response_mime_type":
			r.Promise.Asked = v.Text() == frame.TypeJSON
		}
	})
	if format.IsArray() {
		format = format.Get(`#(type=="text")`)
	}
	switch kind := format.Get("type").Text(); {
	case format.Get("mime_type").Text() == frame.TypeJSON, kind == "text" && r.Promise.Asked:
		r.Promise = promised(format.Get("schema"))
	case kind == "object", kind == "array", r.Promise.Asked && format.IsObject(): // the format is itself a schema
		r.Promise = promised(format)
		r.Promise.OpenAPI = kind != strings.ToLower(kind)
	}
}

func byStepType(step jsonscan.Value) speaker {
	switch kind := step.Get("type").Text(); {
	case kind == "user_input":
		return byUser
	case kind == "function_result":
		return byOther
	case kind == "model_output", kind == "thought", strings.HasSuffix(kind, "_call"), strings.HasSuffix(kind, "_result"):
		return byModelPart
	case step.Get("role").Text() == "model":
		return byModel
	case step.Get("role").Text() == "user" && !step.Get(`content.#(type=="function_result")`).Exists():
		return byUser
	}
	return byOther
}
