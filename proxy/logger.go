package proxy

import (
	"cmp"
	"slices"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// logger writes a call's lines in the log. It is a [call.Observer].
type logger struct {
	call.Unobserved
	request  *request
	spec     *call.Spec
	record   *record
	observed bool // the caller gets the provider's response, whatever the line says of it
}

func (l *logger) log() *zap.Logger { return l.request.server.log }

func (l *logger) Panicked(value any) { logPanic(l.log(), value) }

func (l *logger) Refused(p dialect.Problem) { l.logRefused("call refused", p.Code) }

func (l *logger) logRefused(message, reason string) {
	line := l.callFields(&call.Report{Provider: l.spec.Provider.Name, Model: l.spec.Model})
	l.log().Info(message, append(line, zap.String("reason", reason))...)
}

func (l *logger) Retried(r *call.Report, action string) {
	line := l.attemptFields(r, r.Outcome)
	line.add(action != "", zap.String("action", action))
	l.log().Warn("attempt failed", line...)
}

// Ended writes the call's one line.
func (l *logger) Ended(s *call.Summary) {
	level, message := zap.DebugLevel, "call"
	switch {
	case s.Outcome.Status == normalize.Failed:
		level, message = zap.WarnLevel, "call failed"
	case s.Attempts == 0:
		level, message = zap.InfoLevel, "call refused"
	case l.observed && s.Repairs() != 0:
		level, message = zap.InfoLevel, "call would be repaired"
	}
	entry := l.log().Check(level, message)
	if entry == nil {
		return
	}
	line := append(l.attemptFields(&s.Answer, s.Outcome), zap.Strings("repairs", slices.Collect(s.Repairs().Names())), zap.Duration("duration", s.Duration))
	line.add(s.FirstOutput > 0, zap.Duration("first_output", s.FirstOutput))
	line.add(s.Attempts > 1, zap.Int("attempts", s.Attempts))
	line.add(s.Attempts == 0, zap.String("reason", whyDeclined(s.Outcome)))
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

func (l *logger) callFields(r *call.Report) logLine {
	line := logLine{
		zap.ByteString("id", l.record.AppendID(nil)), zap.String("provider", r.Provider), zap.String("api", l.spec.API.Name), zap.String("model", r.Model),
	}
	line.addText("session", cmp.Or(l.record.Standing().SessionID, l.record.request.SessionID))
	line.addText("trace_id", l.request.traceID())
	line.add(l.observed, zap.Bool("observed", true))
	return line
}

func (l *logger) attemptFields(r *call.Report, outcome normalize.Outcome) logLine {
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
