package observe

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/finishline/finishline/internal/admin"
	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/launch"
	"github.com/finishline/finishline/internal/logqueue"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/tracing"
)

// Outputs are where a server's observers report.
type Outputs struct {
	Log      *zap.Logger
	Level    zap.AtomicLevel
	Metrics  *metrics.Metrics
	Board    admin.Board
	Captures *capture.Writer
	Tally    *launch.Tally   // nil unless the proxy serves one command
	tracer   *tracing.Tracer // nil unless tracing is on
	stderr   *logqueue.Queue
}

// Open opens the outputs. If log is nil, the log goes to standard error and never blocks.
func Open(c *config.Config, log io.Writer, version string) (o *Outputs, err error) {
	o = &Outputs{Metrics: metrics.New(version), Level: zap.NewAtomicLevelAt(c.Log.Level)}
	o.stderr = logqueue.New(os.Stderr, o.Metrics.Dropped("log_line"))
	if log == nil {
		log = o.stderr
	}
	o.Log = zap.New(zapcore.NewCore(newEncoder(c.Log.Format), zapcore.Lock(zapcore.AddSync(log)), o.Level))
	if c.Tracing {
		o.tracer, err = tracing.Open(tracing.Options{Version: version, Log: o.Log, Dropped: o.Metrics.Dropped("span")})
		if err != nil {
			return nil, fmt.Errorf("tracing: %w", err)
		}
	}
	o.Captures = capture.NewWriter(o.Log, o.Metrics.Dropped("capture"))
	return o, nil
}

// Warn tells the operator of a setting that may surprise.
func (o *Outputs) Warn(warning string) {
	o.Log.Warn(warning)
	if o.Tally != nil {
		o.Tally.Warn(warning)
	}
}

func newEncoder(format string) zapcore.Encoder {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime = zapcore.ISO8601TimeEncoder
	if format == "console" {
		return zapcore.NewConsoleEncoder(settings)
	}
	return zapcore.NewJSONEncoder(settings)
}

// Close gives the captures and spans that are queued a moment to leave. The log stays open.
func (o *Outputs) Close() {
	o.Captures.Close(2 * time.Second)
	o.tracer.Close()
}

// FlushLog gives the lines that are queued a moment to leave.
func (o *Outputs) FlushLog() { o.stderr.Flush(time.Second) }

// Sampled gives a log that writes each message at most once in 10 s. The log is made at its
// first use, since zap's counters take 448 KiB.
func Sampled(log *zap.Logger) func() *zap.Logger {
	return sync.OnceValue(func() *zap.Logger { return zap.New(zapcore.NewSamplerWithOptions(log.Core(), 10*time.Second, 1, 0)) })
}

// LogPanic logs a bug of ours: the value's type, or a runtime error's text. Any
// other text could hold content.
func LogPanic(log *zap.Logger, value any) {
	what := fmt.Sprintf("%T", value)
	if err, ok := value.(runtime.Error); ok {
		what = err.Error()
	}
	log.Error("panic", zap.String("value", what), zap.Stack("stack"))
}
