package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// vectors are the metrics that have a provider and a model.
type vectors struct {
	endings, repairs, outcomes, recoveries, recovered, unrecovered, callFaults, tokens *prometheus.CounterVec
	duration, firstOutput                                                              *prometheus.HistogramVec
}

func newVectors(factory promauto.Factory) vectors {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"provider", "model"}, labels...))
	}
	histogram := func(name, help string, buckets ...float64) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"provider", "model"})
	}
	return vectors{
		endings: counter("finishline_finish_reasons_total",
			"Choices, by the class of their ending after repair and by the provider's own word.", "api", "reason", "native_reason"),
		repairs: counter("finishline_repairs_total",
			"Repairs made to endings, per choice and kind.", "repair"),
		outcomes: counter("finishline_outcomes_total",
			"Calls, by outcome.", "status", "stop_reason", "error", "failure_class", "detail"),
		recoveries: counter("finishline_recoveries_total",
			"Attempts that failed and were followed by another, by what the next one did.", "action", "error", "detail"),
		recovered: counter("finishline_recovered_calls_total",
			"Calls that a later attempt or a lift saved."),
		unrecovered: counter("finishline_unrecovered_calls_total",
			"Calls that failed although recovery was on, by why no attempt followed.", "cause"),
		callFaults: counter("finishline_call_faults_total",
			"Attempts with a tool call that names no offered tool or misses its schema, and could not be mended.", "fault"),
		tokens: counter("finishline_tokens_total",
			"Tokens used. Input includes cached_input, and output includes reasoning.", "type"),
		// A call lasts from a refusal's few milliseconds to the half hour of a deep reasoning run.
		duration: histogram("finishline_call_duration_seconds",
			"Time from the start of a call to its end.",
			0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800),
		// First output mostly comes within two seconds, unless the model reasons first.
		firstOutput: histogram("finishline_time_to_first_output_seconds",
			"Time from the start of a call to its first output. Reasoning is not output.",
			0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 20, 45, 120, 300),
	}
}
