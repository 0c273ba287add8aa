package observe

import (
	"cmp"
	"slices"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/tracing"
	"github.com/finishline/finishline/normalize"
)

// callLog writes a call's lines in the log. It is a [call.Observer].
type callLog struct {
	call.Unobserved
	Subject
	log   *zap.Logger
	spans *tracing.Call // nil unless tracing is on
}

func (l *callLog) Panicked(value any) { LogPanic(l.log, value) }

func (l *callLog) Refused(p dialect.Problem) { l.logRefused("call refused", p.Code) }

func (l *callLog) logRefused(message, reason string) {
	line := l.callFields(&call.Report{Provider: l.Spec.Provider.Name, Model: l.Spec.Model})
	l.log.Info(message, append(line, zap.String("reason", reason))...)
}

func (l *callLog) Retried(r *call.Report, action string) {
	line := l.attemptFields(r, r.Outcome)
	line.add(action != "", zap.String("action", action))
	l.log.Warn("attempt failed", line...)
}

// Ended writes the call's one line.
func (l *callLog) Ended(s *call.Summary) {
	level, message := zap.DebugLevel, "call"
	switch {
	case s.Outcome.Status == normalize.Failed:
		level, message = zap.WarnLevel, "call failed"
	case s.Attempts == 0:
		level, message = zap.InfoLevel, "call refused"
	case s.Outcome.Status == normalize.Waiting && s.Answer.Failure != nil:
		level, message = zap.InfoLevel, "wrong tool call"
	case l.Observed && s.Repairs() != 0:
		level, message = zap.InfoLevel, "call would be repaired"
	}
	entry := l.log.Check(level, message)
	if entry == nil {
		return
	}
	line := append(l.attemptFields(&s.Answer, s.Outcome), zap.Strings("repairs", slices.Collect(s.Repairs().Names())), zap.Duration("duration", s.Duration))
	line.add(s.FirstOutput > 0, zap.Duration("first_output", s.FirstOutput))
	line.add(s.Attempts > 1, zap.Int("attempts", s.Attempts))
	if s.Outcome.Status == normalize.Waiting && s.Answer.Failure != nil {
		line.addText("fault", s.Answer.Failure.Details.Reason)
	}
	line.addText("not_recovered", string(s.NotRecovered))
	line.add(s.Attempts == 0, zap.String("reason", WhyDeclined(s.Outcome)))
	entry.Write(line...)
}

// logLine is the fields of a line in the log.
type logLine []zap.Field

func (l *logLine) add(present bool, field zap.Field) {
	if present {
		*l = append(*l, field)
	}
}

func (l *logLine) addText(key, value string) { l.add(value != "", zap.String(key, value)) }

func (l *callLog) callFields(r *call.Report) logLine {
	line := logLine{
		zap.ByteString("id", l.Spec.Record.AppendID(nil)), zap.String("provider", r.Provider), zap.String("api", l.Spec.API.Name), zap.String("model", r.Model),
	}
	line.addText("session", cmp.Or(l.Spec.Record.Standing().SessionID, l.Asked.SessionID))
	line.addText("trace_id", l.traceID())
	line.add(l.Observed, zap.Bool("observed", true))
	return line
}

// traceID returns the id of the call's trace, or "". With tracing off, the trace is the caller's.
func (l *callLog) traceID() string {
	if l.spans != nil {
		return l.spans.TraceID()
	}
	return tracing.Parent{Header: l.Fields.List(http1.TraceParent)}.TraceID()
}

func (l *callLog) attemptFields(r *call.Report, outcome normalize.Outcome) logLine {
	line := append(l.callFields(r), zap.String("status", string(outcome.Status)))
	line.add(r.Status != 0, zap.Int("provider_status", r.Status))
	line.addText("request_id", r.RequestID)
	line.addText("response_id", r.ResponseID)
	line.addText("connection", string(r.Connection))
	line.addText("stop_reason", string(outcome.StopReason))
	if failure := outcome.Error; failure != nil {
		line.addText("error", failure.Code)
		line.addText("failure_class", failure.Details.FailureClass)
		line.addText("detail", failure.Details.Reason)
		if failure.Has(normalize.Unconfirmed) {
			line.addText("hint", "if this provider never sends a finish reason, set missing_reason: infer")
		}
		line.add(r.Cause != nil, zap.NamedError("cause", r.Cause))
	}
	return line
}
