package explain

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestTheRulesThatNeedTheRequestApply(t *testing.T) {
	const promise = `{"response_format": {"type": "json_object"}}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(promise + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	const (
		empty  = `{"choices":[{"message":{},"finish_reason":"stop"}]}`
		gemini = `{"candidates":[{"content":{"parts":[{"text":"Hi"}]},"finishReason":"STOP"}]}`
		unmet  = "structured_output_unsatisfied"
	)
	for _, test := range []struct{ request, saved, want string }{
		{`{"stop": ["\n"]}`, empty, "completed"},
		{`{}`, empty, "empty_output"},
		{`{}`, string(fakellm.Chat.Whole(hello)), "completed"},
		{promise, string(fakellm.Chat.Whole(hello)), unmet},
		{promise, string(fakellm.Chat.Stream(hello).Bytes()), unmet},
		{"\ufeff" + promise, string(fakellm.Chat.Whole(hello)), unmet},
		{utf16, string(fakellm.Chat.Whole(hello)), unmet},
		{`{"generationConfig": {"responseMimeType": "application/json"}}`, "[" + gemini + "]", unmet},
	} {
		x, err := Response(strings.NewReader(test.saved), "", strings.NewReader(test.request))
		if err != nil {
			t.Fatal(err)
		}
		if got := x.Text(); !strings.Contains(got, test.want) || strings.Contains(got, "--request") {
			t.Errorf("%q: got\n%s\nwant %s", test.request, got, test.want)
		}
	}
}

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	for request, want := range map[string]string{
		"":                  "line 1: not JSON",
		"{\n\"n\": 2,\n}\n": "line 3: not JSON",
		"[]":                "must be a JSON object",
	} {
		_, err := Response(strings.NewReader(string(fakellm.Chat.Whole(hello))), "", strings.NewReader(request))
		if !errors.Is(err, ErrRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", request, err, want)
		}
	}
}
