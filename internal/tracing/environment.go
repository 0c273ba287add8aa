package tracing

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/net/http/httpguts"
)

const (
	anySignal  = "OTEL_EXPORTER_OTLP_"
	onlyTraces = anySignal + "TRACES_"
)

// settings are what the proxy itself needs from the OTEL_* variables. The SDK reads the rest,
// but goes on after a bad value, so those are checked here. No message quotes a value.
type settings struct {
	disabledBy string // the variable that turns tracing off, in which case no other is read
	endpoint   *url.URL
	tls        *tls.Config
	timeout    time.Duration // for a batch with its retries
	batching   sdktrace.BatchSpanProcessorOptions
	ignored    []badVariable
}

// badVariable has its default in place of its value.
type badVariable struct{ name, want string }

// Check returns the error that [Open] would, and a warning for each variable that it would ignore.
func Check() (warnings []string, err error) {
	s, err := readSettings()
	for _, bad := range s.ignored {
		warnings = append(warnings, bad.name+" is ignored; it must be "+bad.want)
	}
	return warnings, err
}

func get(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// option returns the name of the variable that decides an option of the exporter.
func option(suffix string) string {
	if get(onlyTraces+suffix) != "" {
		return onlyTraces + suffix
	}
	return anySignal + suffix
}

func readSettings() (s settings, err error) {
	exporters := strings.Split(strings.ReplaceAll(strings.ToLower(cmp.Or(get("OTEL_TRACES_EXPORTER"), "otlp")), " ", ""), ",")
	s.endpoint, err = url.Parse(cmp.Or(get(option("ENDPOINT")), "http://localhost:4318"))
	switch {
	case strings.EqualFold(get("OTEL_SDK_DISABLED"), "true"):
		return settings{disabledBy: "OTEL_SDK_DISABLED"}, nil
	case slices.Contains(exporters, "none"):
		return settings{disabledBy: "OTEL_TRACES_EXPORTER"}, nil
	case !slices.Contains(exporters, "otlp"):
		return s, errors.New("OTEL_TRACES_EXPORTER: only otlp and none are supported")
	case !matches(option("PROTOCOL"), "http/protobuf"):
		return s, errors.New(option("PROTOCOL") + ": only http/protobuf is supported, which collectors usually take on port 4318")
	case err != nil || s.endpoint.Scheme != "http" && s.endpoint.Scheme != "https" || s.endpoint.Hostname() == "":
		return s, errors.New(option("ENDPOINT") + ": not an http or https URL, such as http://collector:4318")
	case !validPairs(option("HEADERS"), httpguts.ValidHeaderFieldName):
		return s, errors.New(option("HEADERS") + ": not HTTP headers as " + pairsRule)
	}
	s.readOptions()
	s.tls, err = readTLS()
	return s, err
}

// readOptions reads or checks the variables that have their default if they are bad.
func (s *settings) readOptions() {
	const mostSpans = 1_000_000 // the queue is allocated at once
	queued := s.number("OTEL_BSP_MAX_QUEUE_SIZE", sdktrace.DefaultMaxQueueSize, 1, mostSpans)
	s.batching = sdktrace.BatchSpanProcessorOptions{
		MaxQueueSize:       queued,
		MaxExportBatchSize: min(s.number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", sdktrace.DefaultMaxExportBatchSize, 1, mostSpans), queued),
		BatchTimeout:       s.duration("OTEL_BSP_SCHEDULE_DELAY", sdktrace.DefaultScheduleDelay, 1),
	}
	s.timeout = min(s.duration(option("TIMEOUT"), 10_000, 0), s.duration("OTEL_BSP_EXPORT_TIMEOUT", sdktrace.DefaultExportTimeout, 0))

	const sampler, attributes = "OTEL_TRACES_SAMPLER", "OTEL_RESOURCE_ATTRIBUTES"
	ratio, err := strconv.ParseFloat(cmp.Or(get(sampler+"_ARG"), "1"), 64)
	s.check(sampler+"_ARG", err == nil && ratio >= 0 && ratio <= 1, "a number from 0 to 1")
	s.check(sampler, matches(sampler, "(parentbased_)?(always_on|always_off|traceidratio)"),
		"always_on, always_off or traceidratio, or one of them after parentbased_")
	s.check(option("COMPRESSION"), matches(option("COMPRESSION"), "gzip|none"), "gzip or none")
	s.check(attributes, validPairs(attributes, func(key string) bool { return key != "" }), pairsRule)
}

func (s *settings) check(name string, valid bool, want string) {
	if !valid {
		s.ignored = append(s.ignored, badVariable{name, want})
	}
}

// number returns a variable's value, if it is a whole number in this range.
func (s *settings) number(name string, usual, least, most int) int {
	n, err := strconv.Atoi(cmp.Or(get(name), strconv.Itoa(usual)))
	if err != nil || n < least || n > most {
		s.check(name, false, fmt.Sprintf("a whole number from %d to %d", least, most))
		return usual
	}
	return n
}

// duration reads milliseconds. Zero is no limit.
func (s *settings) duration(name string, usual, least int) time.Duration {
	return cmp.Or(time.Duration(s.number(name, usual, least, math.MaxInt32))*time.Millisecond, math.MaxInt64)
}

// matches reports whether a variable is unset or matches a pattern, in either case.
func matches(name, pattern string) bool {
	return regexp.MustCompile("(?i)^(" + pattern + ")?$").MatchString(get(name))
}

const pairsRule = "key=value pairs between commas, with percent-encoded values"

func validPairs(name string, validKey func(string) bool) bool {
	return !slices.ContainsFunc(strings.Split(get(name), ","), func(pair string) bool {
		key, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(encoded)
		valid := found && err == nil && validKey(strings.TrimSpace(key)) && httpguts.ValidHeaderFieldValue(value)
		return !valid && strings.TrimSpace(pair) != ""
	})
}

// readTLS leaves the cause out of its errors. A cause can quote a path, and a key is easily put in the place of its path.
func readTLS() (*tls.Config, error) {
	config := &tls.Config{}
	if name := option("CERTIFICATE"); get(name) != "" {
		pem, err := os.ReadFile(get(name))
		config.RootCAs = x509.NewCertPool()
		if err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New(name + ": not a readable file of PEM certificates")
		}
	}
	if cert, key := option("CLIENT_CERTIFICATE"), option("CLIENT_KEY"); get(cert) != "" || get(key) != "" {
		pair, err := tls.LoadX509KeyPair(get(cert), get(key))
		if err != nil {
			return nil, errors.New(cert + " and " + key + ": not readable PEM files of a certificate and its key")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
