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
	settings *settings
	provider *provider // that the caller chose
	api      *dialect.API
	record   *record
}

func (o *observer) Began() { o.provider.metrics.Begin() }

func (o *observer) Refused(p dialect.Problem) { logRefusal(o.log, p, o.record.request.ID) }

func (o *observer) Panicked(value any) { logPanic(o.log, value) }

// Retried counts an attempt that the caller does not get, and writes its line.
func (o *observer) Retried(r *call.Report, action string) {
	fields := o.logFields(r, r.Outcome)
	if action != "" {
		o.metricsOf(r).Recovered(o.counts(r, r.Outcome), action)
		fields = append(fields, zap.String("action", action))
	}
	o.log.Warn("attempt failed", fields...)
}

// Ended counts the call, and writes its one line: at warn if it failed, else at debug.
func (o *observer) Ended(s *call.Summary) {
	counts := o.counts(&s.Answer, s.Outcome)
	counts.Messages, counts.Duration, counts.FirstOutput = s.Result.Messages[:s.Endings], s.Duration, s.FirstOutput
	o.metricsOf(&s.Answer).End(counts)
	o.provider.metrics.Leave()
	level, message := zap.DebugLevel, "call"
	if s.Outcome.Status == normalize.Failed {
		level, message = zap.WarnLevel, "call failed"
	}
	if entry := o.log.Check(level, message); entry != nil {
		entry.Write(append(o.logFields(&s.Answer, s.Outcome), summaryFields(s)...)...)
	}
}

func (o *observer) metricsOf(r *call.Report) *metrics.Provider {
	if r.Provider == o.provider.Name {
		return o.provider.metrics
	}
	return o.settings.providers[r.Provider].metrics
}

func (o *observer) counts(r *call.Report, outcome normalize.Outcome) *metrics.Call {
	return &metrics.Call{API: o.api.Name, Model: r.Model, Accepted: r.Status/100 == 2, Outcome: outcome, Usage: r.Usage, Cost: r.Cost, Priced: r.Priced}
}

// logLine is the fields of a line in the log.
type logLine []zap.Field

func (l *logLine) add(present bool, field zap.Field) {
	if present {
		*l = append(*l, field)
	}
}

func (o *observer) logFields(r *call.Report, outcome normalize.Outcome) logLine {
	line := logLine{
		zap.ByteString("id", o.record.AppendID(nil)), zap.String("provider", r.Provider), zap.String("api", o.api.Name),
		zap.String("model", r.Model), zap.String("status", string(outcome.Status)),
	}
	line.add(r.Status != 0, zap.Int("provider_status", r.Status))
	line.add(r.RequestID != "", zap.String("request_id", r.RequestID))
	line.add(outcome.StopReason != "", zap.String("stop_reason", string(outcome.StopReason)))
	if failure := outcome.Error; failure != nil {
		line.add(true, zap.String("error", failure.Code))
		line.add(failure.Details.FailureClass != "", zap.String("failure_class", failure.Details.FailureClass))
		line.add(failure.Details.Reason != "", zap.String("detail", failure.Details.Reason))
		line.add(r.Cause != nil, zap.NamedError("cause", r.Cause))
	}
	return line
}

func summaryFields(s *call.Summary) logLine {
	var repairs normalize.Repairs
	for _, m := range s.Result.Messages {
		repairs |= m.Repairs
	}
	line := logLine{zap.Strings("repairs", slices.Collect(repairs.Names())), zap.Duration("duration", s.Duration)}
	line.add(s.FirstOutput > 0, zap.Duration("first_output", s.FirstOutput))
	line.add(s.Attempts > 1, zap.Int("attempts", s.Attempts))
	return line
}
