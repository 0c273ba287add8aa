package proxy

import (
	"io"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/normalize"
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

// silent drops fasthttp's own messages, which can quote a request's bytes.
type silent struct{}

func (silent) Printf(string, ...any) {}

// logCall writes a call's one line: at warn if it failed, else at debug.
func (c *call) logCall(done *metrics.Call) {
	level, message := zap.DebugLevel, "call"
	if done.Outcome.Status == normalize.Failed {
		level, message = zap.WarnLevel, "call failed"
	}
	if entry := c.server.log.Check(level, message); entry != nil {
		entry.Write(c.logFields(done)...)
	}
}

func (c *call) logFields(done *metrics.Call) []zap.Field {
	var repairs normalize.Repairs
	for _, m := range done.Messages {
		repairs |= m.Repairs
	}
	fields := []zap.Field{
		zap.ByteString("id", c.record.AppendID(nil)), zap.String("provider", c.provider.Name), zap.String("api", done.API),
		zap.String("model", done.Model), zap.String("status", string(done.Outcome.Status)),
		zap.Strings("repairs", slices.Collect(repairs.Names())), zap.Duration("duration", done.Duration),
	}
	add := func(present bool, field zap.Field) {
		if present {
			fields = append(fields, field)
		}
	}
	add(done.FirstOutput > 0, zap.Duration("first_output", done.FirstOutput))
	add(c.status != 0, zap.Int("provider_status", c.status))
	add(done.Outcome.StopReason != "", zap.String("stop_reason", string(done.Outcome.StopReason)))
	if failure := done.Outcome.Error; failure != nil {
		add(true, zap.String("error", failure.Code))
		add(failure.Details.FailureClass != "", zap.String("failure_class", failure.Details.FailureClass))
		add(failure.Details.Reason != "", zap.String("detail", failure.Details.Reason))
		add(c.cause != nil, zap.NamedError("cause", c.cause))
	}
	return fields
}
