package tracing

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
)

// with runs a subtest in which the variables are set.
func with(t *testing.T, env variables, test func(t *testing.T)) {
	t.Run("", func(t *testing.T) {
		for name, value := range env {
			t.Setenv(name, value)
		}
		test(t)
	})
}

func TestTheCollectorsURL(t *testing.T) {
	equal(t, "the default", must(readSettings()).endpoint.String(), "http://localhost:4318")
	for want, env := range map[string]variables{
		"/v1/traces":           {anySignal + "ENDPOINT": " http://$HOST "},
		"/b%2Fc/v1/traces?d=1": {anySignal + "ENDPOINT": "http://$HOST/b%2Fc/?d=1"},
		"/":                    {anySignal + "ENDPOINT": "http://$HOST/a", onlyTraces + "ENDPOINT": "http://$HOST"},
	} {
		t.Run(want, func(t *testing.T) { equal(t, "URL", newRig(t).open(env).export(1)[0].RequestURI, want) })
	}
}

func TestAnErrorNamesItsVariableAndNotTheValue(t *testing.T) {
	notPEM, missing := writeFile(t, []byte("s3cret")), filepath.Join(t.TempDir(), "s3cret")
	for _, env := range []variables{
		{anySignal + "PROTOCOL": "grpc"},
		{onlyTraces + "PROTOCOL": "http/json"},
		{anySignal + "ENDPOINT": "s3cret:4318"},
		{onlyTraces + "ENDPOINT": "http://me:s3cret/x@host"},
		{anySignal + "HEADERS": "Bearer s3cret"},
		{anySignal + "HEADERS": "Bearer s3cret=="},
		{anySignal + "HEADERS": "a=s3cret%"},
		{anySignal + "HEADERS": "a=s3cret%0D%0Ab:c"},
		{anySignal + "CERTIFICATE": missing},
		{anySignal + "CERTIFICATE": notPEM},
		{anySignal + "CLIENT_KEY": notPEM},
		{anySignal + "CLIENT_KEY": notPEM, anySignal + "CLIENT_CERTIFICATE": notPEM},
		{anySignal + "CLIENT_KEY": missing, anySignal + "CLIENT_CERTIFICATE": missing},
	} {
		with(t, env, func(t *testing.T) {
			_, err := Check()
			if text := fmt.Sprint(err); !strings.Contains(text, slices.Sorted(maps.Keys(env))[0]) || strings.Contains(text, "s3cret") {
				t.Errorf("%v: %v", env, err)
			}
		})
	}
}

func TestVariablesThatTurnTracingOff(t *testing.T) {
	for _, c := range []struct {
		name, value string
		off, fails  bool
	}{
		{"OTEL_SDK_DISABLED", "TRUE", true, false},
		{"OTEL_SDK_DISABLED", "false", false, false},
		{"OTEL_TRACES_EXPORTER", "none", true, false},
		{"OTEL_TRACES_EXPORTER", "console, otlp", false, false},
		{"OTEL_TRACES_EXPORTER", "zipkin", false, true},
	} {
		with(t, variables{c.name: c.value}, func(t *testing.T) {
			s, err := readSettings()
			equal(t, c.value+" turns it off", s.disabledBy == c.name, c.off)
			equal(t, c.value+" fails", err != nil, c.fails)
		})
	}
}

func TestABadOptionIsLoggedAndHasItsDefault(t *testing.T) {
	usual := must(readSettings())
	for name, value := range (variables{
		anySignal + "TIMEOUT": "10s", onlyTraces + "COMPRESSION": "zstd", "OTEL_TRACES_SAMPLER": "xray", "OTEL_RESOURCE_ATTRIBUTES": "a=1,b",
		"OTEL_BSP_MAX_QUEUE_SIZE": "-1", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "99999999999", "OTEL_BSP_SCHEDULE_DELAY": "0", "OTEL_BSP_EXPORT_TIMEOUT": "x",
		"OTEL_TRACES_SAMPLER_ARG": "NaN",
	}) {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).open(variables{name: value})
			s := must(readSettings())
			equal(t, name, fmt.Sprint(s.timeout, s.batching), fmt.Sprint(usual.timeout, usual.batching))
			equal(t, "encoding", r.export(1)[0].Header.Get("Content-Encoding"), "")
			equal(t, "warnings about "+name, r.logged.FilterField(zap.String("variable", name)).Len(), 1)
		})
	}
}

func TestSamplers(t *testing.T) {
	for _, c := range []struct {
		name, ratio string
		requests    int
	}{
		{"", "", 1}, {"always_on", "", 1}, {"ALWAYS_OFF", "", 0}, {"traceidratio", "0", 0}, {"traceidratio", "2", 1},
		{"parentbased_always_off", "", 0}, {"parentbased_traceidratio", "1", 1},
	} {
		t.Run(c.name+c.ratio, func(t *testing.T) {
			r := newRig(t).open(variables{"OTEL_TRACES_SAMPLER": c.name, "OTEL_TRACES_SAMPLER_ARG": c.ratio})
			equal(t, "requests", len(r.export(1)), c.requests)
			equal(t, "warnings", r.logged.FilterField(zap.String("variable", "OTEL_TRACES_SAMPLER")).Len(), 0)
		})
	}
}

func TestTheResource(t *testing.T) {
	for want, env := range map[string]variables{
		"finishline 1.2 ": nil,
		"a 1.2 x y":       {"OTEL_RESOURCE_ATTRIBUTES": "service.name=a, team = x%20y"},
		"b 2 ":            {"OTEL_RESOURCE_ATTRIBUTES": "service.name=a,service.version=2", "OTEL_SERVICE_NAME": "b"},
	} {
		t.Run(want, func(t *testing.T) {
			got := variables{}
			for _, kv := range decode(t, newRig(t).open(env).export(1)[0].body).Resource.Attributes {
				got[kv.Key] = kv.Value.GetStringValue()
			}
			equal(t, "resource", got["service.name"]+" "+got["service.version"]+" "+got["team"], want)
		})
	}
}
