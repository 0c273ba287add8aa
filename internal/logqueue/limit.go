package logqueue

import (
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Limit returns a log that writes each message at most once in an interval.
// Its counters take half a megabyte, so make it once and keep it.
func Limit(log *zap.Logger, interval time.Duration) *zap.Logger {
	return log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(core, interval, 1, 0)
	}))
}
