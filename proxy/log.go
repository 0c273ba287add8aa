package proxy

import (
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/dialect"
)

func newLogger(w io.Writer, c config.Log) (*zap.Logger, zap.AtomicLevel) {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime = zapcore.ISO8601TimeEncoder
	encoder := zapcore.NewJSONEncoder(settings)
	if c.Format == "console" {
		encoder = zapcore.NewConsoleEncoder(settings)
	}
	level := zap.NewAtomicLevelAt(c.Level)
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), level)), level
}

// sampled gives a log that writes each message at most once in 10 s. The log is made at its
// first use, since zap's counters take 448 KiB.
func sampled(log *zap.Logger) func() *zap.Logger {
	return sync.OnceValue(func() *zap.Logger { return zap.New(zapcore.NewSamplerWithOptions(log.Core(), 10*time.Second, 1, 0)) })
}

// silent drops fasthttp's own messages, which can quote a request's bytes.
type silent struct{}

func (silent) Printf(string, ...any) {}

// logPanic logs a bug of ours: the value's type, or a runtime error's text. Any
// other text could hold content.
func logPanic(log *zap.Logger, value any) {
	what := fmt.Sprintf("%T", value)
	if err, ok := value.(runtime.Error); ok {
		what = err.Error()
	}
	log.Error("panic", zap.String("value", what), zap.Stack("stack"))
}

func logRefusal(log *zap.Logger, p dialect.Problem) {
	log.Debug("refused", zap.Int("status", p.Status), zap.String("code", p.Code))
}
