package observe

import (
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/finishline/finishline/internal/http1"
)

func logTo(text *strings.Builder) *zap.Logger {
	return zap.New(zapcore.NewCore(newEncoder("json"), zapcore.AddSync(text), zap.DebugLevel))
}

func TestAPanicIsLoggedWithoutItsText(t *testing.T) {
	var text strings.Builder
	LogPanic(logTo(&text), "a private prompt")
	if got := text.String(); strings.Contains(got, "private prompt") || !strings.Contains(got, `"value":"string"`) {
		t.Errorf("logged %s", got)
	}
}

func TestASampledLogWritesEachMessageOnce(t *testing.T) {
	var text strings.Builder
	log := Sampled(logTo(&text))
	for range 3 {
		log().Warn("first")
		log().Warn("second")
	}
	if got := text.String(); strings.Count(got, "first") != 1 || strings.Count(got, "second") != 1 {
		t.Errorf("logged %s", got)
	}
}

func TestTraceStateIsSentOnOnlyWithItsTrace(t *testing.T) {
	for parent, want := range map[string]http1.Kind{
		"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01": http1.TraceState,
		"malformed": http1.HopByHop,
	} {
		var fields http1.Fields
		fields.Add([]byte("tracestate"), []byte("a=1"))
		fields.Add([]byte("traceparent"), []byte(parent))
		traceParent(fields)
		if fields[0].Kind != want {
			t.Errorf("after %s, tracestate is of kind %d, want %d", parent, fields[0].Kind, want)
		}
	}
}
