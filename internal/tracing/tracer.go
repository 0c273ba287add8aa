// Package tracing makes OpenTelemetry spans of calls, and exports them over OTLP/HTTP.
package tracing
