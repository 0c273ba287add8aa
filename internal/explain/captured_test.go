package explain

import (
	"strings"
	"testing"
)

const captureHead = "HTTP/1.1 200 OK\r\nFinishline-Captured: 2026-03-14T09:15:02Z\r\nFinishline-Api: chat\r\n"

func TestADamagedCaptureGetsAClearError(t *testing.T) {
	for head, want := range map[string]string{
		strings.Replace(captureHead, "2026", "then", 1):          "Finishline-Captured header cannot be read",
		strings.Replace(captureHead, "chat", "other", 1):         "add --api",
		captureHead + "Finishline-Failure: {\r\n":                "Finishline-Failure header cannot be read",
		captureHead + "Finishline-Failure: {\"code\":\"x\"}\r\n": "does not know",
		captureHead + "Finishline-Omitted: some\r\n":             "Finishline-Omitted header cannot be read",
	} {
		if _, err := Response(strings.NewReader(head+"\r\n{}"), "", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", head, err, want)
		}
	}
}

func TestACaptureCannotWriteToTheTerminal(t *testing.T) {
	head := captureHead
	for _, name := range []string{"Provider", "Model", "Invocation-Id", "Request-Id", "Connection"} {
		head += "Finishline-" + name + `: "a\x1b[2J"` + "\r\n"
	}
	x := mustExplain(t, head+"\r\n", "")
	if text := x.Text(); strings.Contains(text+string(x.JSON()), "\x1b") || !strings.Contains(text, `Request id "a\x1b[2J"`) {
		t.Errorf("got %q", text)
	}
}
