package tracing

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"
)

// environment reads the standard variables. The SDK could read some of them, but only from the
// process, and it reports a bad one through a global. No message here quotes a variable's value.
type environment struct {
	getenv func(string) string
	ignore func(name, want string) // reports a bad variable that has its default instead
}

// settings are what the variables say.
type settings struct {
	disabledBy string // the variable that turns tracing off, in which case no other is read
	collector  collector
	batching   sdktrace.BatchSpanProcessorOptions
	sampler    sdktrace.Sampler
	resource   *resource.Resource
}

// Check returns the error that [Open] would, and a warning for each variable that it would ignore.
func Check(getenv func(string) string) (warnings []string, err error) {
	warn := func(name, want string) { warnings = append(warnings, name+" is ignored; it must be "+want) }
	_, err = environment{getenv, warn}.read("")
	return warnings, err
}

func (e environment) read(version string) (s settings, err error) {
	s.disabledBy, err = e.disabledBy()
	if err != nil || s.disabledBy != "" {
		return s, err
	}
	s.collector, err = e.collector()
	s.batching, s.sampler, s.resource = e.batching(), e.sampler(), e.resource(version)
	return s, err
}

// logIgnored returns an environment's ignore that writes to a log.
func logIgnored(log *zap.Logger) func(name, want string) {
	return func(name, want string) {
		log.Warn("a tracing variable is ignored", zap.String("variable", name), zap.String("want", want))
	}
}

func (e environment) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

// disabledBy returns the name of the variable that turns tracing off, or "".
func (e environment) disabledBy() (string, error) {
	const disabled, exporter = "OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER"
	exporters := strings.Split(strings.ReplaceAll(strings.ToLower(cmp.Or(e.get(exporter), "otlp")), " ", ""), ",")
	switch {
	case strings.EqualFold(e.get(disabled), "true"):
		return disabled, nil
	case slices.Contains(exporters, "none"):
		return exporter, nil
	case !slices.Contains(exporters, "otlp"):
		return "", errors.New(exporter + ": only otlp and none are supported")
	}
	return "", nil
}

// number returns a variable's value, if it is a whole number in this range.
func (e environment) number(name string, usual, least, most int) int {
	text := e.get(name)
	if text == "" {
		return usual
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		e.ignore(name, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most))
		return usual
	}
	return n
}

func (e environment) milliseconds(name string, usual, least int) time.Duration {
	return time.Duration(e.number(name, usual, least, math.MaxInt32)) * time.Millisecond
}

func (e environment) batching() sdktrace.BatchSpanProcessorOptions {
	const mostSpans = 1_000_000 // the queue is allocated at once
	queued := e.number("OTEL_BSP_MAX_QUEUE_SIZE", sdktrace.DefaultMaxQueueSize, 1, mostSpans)
	return sdktrace.BatchSpanProcessorOptions{
		MaxQueueSize:       queued,
		MaxExportBatchSize: min(e.number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", sdktrace.DefaultMaxExportBatchSize, 1, mostSpans), queued),
		BatchTimeout:       e.milliseconds("OTEL_BSP_SCHEDULE_DELAY", sdktrace.DefaultScheduleDelay, 1),
		ExportTimeout:      e.milliseconds("OTEL_BSP_EXPORT_TIMEOUT", sdktrace.DefaultExportTimeout, 0),
	}
}

func (e environment) sampler() sdktrace.Sampler {
	const name = "OTEL_TRACES_SAMPLER"
	kind, followsParent := strings.CutPrefix(strings.ToLower(cmp.Or(e.get(name), "parentbased_always_on")), "parentbased_")
	sampler := sdktrace.AlwaysSample()
	switch kind {
	case "always_on":
	case "always_off":
		sampler = sdktrace.NeverSample()
	case "traceidratio":
		sampler = sdktrace.TraceIDRatioBased(e.ratio(name + "_ARG"))
	default:
		e.ignore(name, "always_on, always_off or traceidratio, or one of them after parentbased_")
		followsParent = true
	}
	if followsParent {
		return sdktrace.ParentBased(sampler)
	}
	return sampler
}

func (e environment) ratio(name string) float64 {
	ratio, err := strconv.ParseFloat(cmp.Or(e.get(name), "1"), 64)
	if err == nil && ratio >= 0 && ratio <= 1 {
		return ratio
	}
	e.ignore(name, "a number from 0 to 1")
	return 1
}

// resource describes the proxy. Of two attributes with one key, the later wins.
func (e environment) resource(version string) *resource.Resource {
	const name = "OTEL_RESOURCE_ATTRIBUTES"
	pairs, valid := splitPairs(e.get(name))
	if !valid {
		e.ignore(name, pairsRule)
	}
	pairs = append([]pair{{"service.name", "finishline"}, {"service.version", version}}, pairs...)
	pairs = append(pairs, pair{"service.name", e.get("OTEL_SERVICE_NAME")})
	sdk, _ := resource.New(context.Background(), resource.WithTelemetrySDK()) // it only gives constants
	attributes := sdk.Attributes()
	for _, p := range pairs {
		if p.value != "" {
			attributes = append(attributes, attribute.String(validText(p.key), validText(p.value)))
		}
	}
	return resource.NewSchemaless(attributes...)
}

type pair struct{ key, value string }

const pairsRule = "key=value pairs between commas, with percent-encoded values"

// splitPairs reads a list as [pairsRule] describes it. It gives no pairs if one is not valid.
func splitPairs(list string) (pairs []pair, valid bool) {
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		key, encoded, found := strings.Cut(entry, "=")
		key = strings.TrimSpace(key)
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || key == "" || err != nil {
			return nil, false
		}
		pairs = append(pairs, pair{key, value})
	}
	return pairs, true
}
