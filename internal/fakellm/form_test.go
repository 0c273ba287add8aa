package fakellm_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"

	"github.com/finishline/finishline/internal/fakellm"
)

// payload strips a frame's framing. It is empty for frames that hold no JSON.
func payload(t *testing.T, form *fakellm.Form, frame []byte) string {
	t.Helper()
	switch form.StreamType {
	case fakellm.EventStream:
		message, err := eventstream.NewDecoder().Decode(bytes.NewReader(frame), nil)
		if err != nil {
			t.Fatal(err)
		}
		return string(message.Payload)
	case fakellm.SSE:
		_, data, _ := strings.Cut(string(frame), "data: ")
		return strings.TrimPrefix(strings.TrimSpace(data), "[DONE]")
	default:
		return strings.Trim(string(frame), "[],\r\n")
	}
}

func TestFormsWriteJSONWithTheEndingWhereTheySay(t *testing.T) {
	call := &fakellm.Call{Name: "weather", Arguments: []string{`{"city":`, `"Oslo"}`}}
	text := []string{"say \"hi\"\n", "100%d"}
	replies := map[string]fakellm.Reply{"empty": {}, "text": {Text: text}, "call": {Call: call}, "both": {Text: text, Call: call}}
	for _, form := range fakellm.Forms {
		for name, reply := range replies {
			t.Run(form.Name+"/"+name, func(t *testing.T) {
				reply.Ending = "odd_word"
				if request := form.Request(text[0], true); !json.Valid(request) {
					t.Errorf("request: %s", request)
				}
				whole := form.Whole(reply)
				if !json.Valid(whole) || !bytes.Contains(whole, []byte(`"odd_word"`)) {
					t.Errorf("whole: %s", whole)
				}
				stream := form.Stream(reply)
				for i, frame := range stream.Frames {
					data := payload(t, form, frame)
					if data != "" && !json.Valid([]byte(data)) || strings.Contains(data, "odd_word") != (i == stream.Ending) {
						t.Errorf("frame %d, with the ending at %d: %s", i, stream.Ending, data)
					}
				}
				for _, body := range [][]byte{whole, stream.Bytes()} {
					hasText, hasCall := bytes.Contains(body, []byte("100%d")), bytes.Contains(body, []byte("Oslo"))
					if hasText != (reply.Text != nil) || hasCall != (reply.Call != nil && form.ToolWord != "") {
						t.Errorf("text %t, call %t in %s", hasText, hasCall, body)
					}
				}
			})
		}
	}
}

func TestGeminiArrayIsOneJSONValue(t *testing.T) {
	var elements []any
	body := fakellm.GeminiArray.Stream(fakellm.Reply{Text: []string{"a", "b"}}).Bytes()
	if err := json.Unmarshal(body, &elements); err != nil || len(elements) != 3 {
		t.Fatalf("%d elements, error %v, in %s", len(elements), err, body)
	}
}
