package fakellm

import (
	"fmt"
	"strings"
)

// Gemini is generateContent, streamed as server-sent events. The ending is in
// the last frame.
var Gemini = geminiForm("gemini", SSE, "?alt=sse", func(r Reply, s *Stream) {
	for _, element := range geminiElements(r) {
		s.addf("data: %s\r\n\r\n", element)
	}
	s.markEnding()
})

// GeminiArray is generateContent, streamed as one JSON array. Each element's
// frame starts with its bracket or comma; the closing bracket is the last frame.
var GeminiArray = geminiForm("gemini_array", JSON, "", func(r Reply, s *Stream) {
	lead := "["
	for _, element := range geminiElements(r) {
		s.addf("%s%s", lead, element)
		lead = "\n,\r\n"
	}
	s.markEnding()
	s.addf("\n]")
})

func geminiForm(name, streamType, query string, stream func(Reply, *Stream)) *Form {
	return &Form{
		Name: name, API: "gemini", StreamType: streamType,
		StopWord: "STOP", LengthWord: "MAX_TOKENS", ToolWord: "STOP",
		path:       "/v1beta/models/" + Model + ":generateContent",
		streamPath: "/v1beta/models/" + Model + ":streamGenerateContent" + query,
		request:    `{"contents":[{"role":"user","parts":[{"text":$PROMPT}]}]}`,
		whole:      geminiWhole, stream: stream,
	}
}

// geminiResponse returns one response object; an empty ending is left out.
func geminiResponse(r Reply, parts, ending string) string {
	usage := Usage{Input: r.Usage.Input}
	if ending != "" {
		ending, usage = `"finishReason":`+Quote(ending)+`,`, r.Usage
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"parts":[%s],"role":"model"},%s"index":0}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d},"modelVersion":%s,"responseId":%s}`,
		parts, ending, usage.Input, usage.Output, usage.total(), Quote(r.Model), Quote(r.ID))
}

func geminiParts(r Reply, text []string) []string {
	var parts []string
	for _, piece := range text {
		parts = append(parts, `{"text":`+Quote(piece)+`}`)
	}
	signature := ""
	if len(r.Thought) > 0 {
		signature = `,"thoughtSignature":` + r.signature()
	}
	if r.Call != nil {
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"id":%s,"name":%s,"args":%s}%s}`, Quote(r.Call.ID), Quote(r.Call.Name), r.Call.object(), signature))
	}
	return parts
}

func geminiWhole(r Reply) string {
	var text []string
	if len(r.Text) > 0 {
		text = []string{r.text()}
	}
	return geminiResponse(r, strings.Join(geminiParts(r, text), ","), r.Ending)
}

func geminiElements(r Reply) []string {
	var elements []string
	for _, piece := range r.Thought {
		elements = append(elements, geminiResponse(r, `{"text":`+Quote(piece)+`,"thought":true}`, ""))
	}
	for _, part := range geminiParts(r, r.Text) {
		elements = append(elements, geminiResponse(r, part, ""))
	}
	return append(elements, geminiResponse(r, `{"text":""}`, r.Ending))
}
