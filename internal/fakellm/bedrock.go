package fakellm

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/aws/smithy-go/eventstream"
)

// Bedrock is Bedrock Converse, streamed in AWS's binary framing. A metadata
// frame with the usage follows the ending.
var Bedrock = &Form{
	Name: "bedrock", API: "bedrock", StreamType: EventStream,
	StopWord: "end_turn", LengthWord: "max_tokens", ToolWord: "tool_use",
	path:       "/model/" + Model + "/converse",
	streamPath: "/model/" + Model + "/converse-stream",
	request:    `{"messages":[{"role":"user","content":[{"text":$PROMPT}]}]}`,
	whole:      bedrockWhole, stream: bedrockStream,
}

// BedrockEvent returns one binary frame of the given event type.
func BedrockEvent(eventType, payload string) []byte {
	message := eventstream.Message{Payload: []byte(payload)}
	message.Headers.Set(":event-type", eventstream.StringValue(eventType))
	message.Headers.Set(":content-type", eventstream.StringValue(JSON))
	message.Headers.Set(":message-type", eventstream.StringValue("event"))
	var frame bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&frame, message); err != nil {
		panic(fmt.Errorf("fakellm: encoding a %s frame: %w", eventType, err))
	}
	return frame.Bytes()
}

func bedrockMetadata(u Usage) string {
	return fmt.Sprintf(`"usage":{"inputTokens":%d,"outputTokens":%d,"totalTokens":%d},"metrics":{"latencyMs":1}`, u.Input, u.Output, u.total())
}

func bedrockWhole(r Reply) string {
	var blocks []string
	if len(r.Text) > 0 {
		blocks = append(blocks, `{"text":`+Quote(r.text())+`}`)
	}
	if c := r.Call; c != nil {
		blocks = append(blocks, fmt.Sprintf(`{"toolUse":{"toolUseId":%s,"name":%s,"input":%s}}`, Quote(c.ID), Quote(c.Name), c.object()))
	}
	return fmt.Sprintf(`{"output":{"message":{"role":"assistant","content":[%s]}},"stopReason":%s,%s}`,
		strings.Join(blocks, ","), Quote(r.Ending), bedrockMetadata(r.Usage))
}

func bedrockStream(r Reply, s *Stream) {
	event := func(name, members string) {
		s.Frames = append(s.Frames, BedrockEvent(name, "{"+members+"}"))
	}
	event("messageStart", `"role":"assistant"`)
	block := `"contentBlockIndex":0`
	if len(r.Text) > 0 {
		for _, piece := range r.Text {
			event("contentBlockDelta", block+`,"delta":{"text":`+Quote(piece)+`}`)
		}
		event("contentBlockStop", block)
		block = `"contentBlockIndex":1`
	}
	if c := r.Call; c != nil {
		event("contentBlockStart", block+`,"start":{"toolUse":{"toolUseId":`+Quote(c.ID)+`,"name":`+Quote(c.Name)+`}}`)
		for _, piece := range c.Arguments {
			event("contentBlockDelta", block+`,"delta":{"toolUse":{"input":`+Quote(piece)+`}}`)
		}
		event("contentBlockStop", block)
	}
	event("messageStop", `"stopReason":`+Quote(r.Ending))
	s.markEnding()
	event("metadata", bedrockMetadata(r.Usage))
}

// Invoke is Anthropic's messages on Bedrock's InvokeModel, whose stream has each event
// in base64. It is not among [Forms], whose users look for text in a stream's bytes.
var Invoke = &Form{
	Name: "bedrock-invoke", API: Anthropic.API, StreamType: EventStream,
	StopWord: Anthropic.StopWord, LengthWord: Anthropic.LengthWord, ToolWord: Anthropic.ToolWord,
	path:       "/model/" + Model + "/invoke",
	streamPath: "/model/" + Model + "/invoke-with-response-stream",
	request:    `{"anthropic_version":"bedrock-2023-05-31","max_tokens":4096,"messages":[{"role":"user","content":$PROMPT}]}`,
	whole:      anthropicWhole, stream: invokeStream,
}

func invokeStream(r Reply, s *Stream) {
	anthropicStream(r, s)
	for i, event := range s.Frames {
		_, data, _ := bytes.Cut(bytes.TrimSpace(event), []byte("data: "))
		s.Frames[i] = BedrockEvent("chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString(data)+`","p":"abcdefgh"}`)
	}
}
