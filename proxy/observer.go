package proxy

import (
	"slices"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/normalize"
)

// observer puts a call into the metrics and the log. It is a [call.Observer].
type observer struct {
	log      *zap.Logger
	provider *provider
	api      *dialect.API
	model    string
	record   *record
}

func (o *observer) Began() { o.provider.metrics.Begin() }

func (o *observer) Refused(p dialect.Problem) { logRefusal(o.log, p, o.record.request.ID) }

func (o *observer) Panicked(value any) { logPanic(o.log, value) }

// Ended counts the call, and writes its one line: at warn if it failed, else at debug.
func (o *observer) Ended(s *call.Summary) {
	o.provider.metrics.End(&metrics.Call{
		API: o.api.Name, Model: o.model, Accepted: s.Status/100 == 2, Outcome: s.Outcome, Messages: s.Result.Messages,
		Usage: s.Result.Usage, Cost: s.Result.Cost, Priced: s.Result.Priced, Duration: s.Duration, FirstOutput: s.FirstOutput,
	})
	level, message := zap.DebugLevel, "call"
	if s.Outcome.Status == normalize.Failed {
		level, message = zap.WarnLevel, "call failed"
	}
	if entry := o.log.Check(level, message); entry != nil {
		entry.Write(o.logFields(s)...)
	}
}

func (o *observer) logFields(s *call.Summary) []zap.Field {
	var repairs normalize.Repairs
	for _, m := range s.Result.Messages {
		repairs |= m.Repairs
	}
	fields := []zap.Field{
		zap.ByteString("id", o.record.AppendID(nil)), zap.String("provider", o.provider.Name), zap.String("api", o.api.Name),
		zap.String("model", o.model), zap.String("status", string(s.Outcome.Status)),
		zap.Strings("repairs", slices.Collect(repairs.Names())), zap.Duration("duration", s.Duration),
	}
	add := func(present bool, field zap.Field) {
		if present {
			fields = append(fields, field)
		}
	}
	add(s.FirstOutput > 0, zap.Duration("first_output", s.FirstOutput))
	add(s.Status != 0, zap.Int("provider_status", s.Status))
	add(s.Outcome.StopReason != "", zap.String("stop_reason", string(s.Outcome.StopReason)))
	if failure := s.Outcome.Error; failure != nil {
		add(true, zap.String("error", failure.Code))
		add(failure.Details.FailureClass != "", zap.String("failure_class", failure.Details.FailureClass))
		add(failure.Details.Reason != "", zap.String("detail", failure.Details.Reason))
		add(s.Cause != nil, zap.NamedError("cause", s.Cause))
	}
	return fields
}
