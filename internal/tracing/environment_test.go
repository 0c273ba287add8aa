package tracing

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"
)

func environmentOf(env variables) (environment, *observer.ObservedLogs) {
	core, logged := observer.New(zap.DebugLevel)
	return environment{getenv: func(name string) string { return env[name] }, ignore: logIgnored(zap.New(core))}, logged
}

func TestTheCollectorsURL(t *testing.T) {
	for want, env := range map[string]variables{
		"http://localhost:4318/v1/traces": nil,
		"http://a/v1/traces":              {anySignal + "ENDPOINT": " http://a "},
		"https://a/b%2Fc/v1/traces?d=1":   {anySignal + "ENDPOINT": "https://a/b%2Fc/?d=1"},
		"http://b/":                       {anySignal + "ENDPOINT": "http://a", onlyTraces + "ENDPOINT": "http://b"},
	} {
		e, _ := environmentOf(env)
		equal(t, "URL", must(e.collector()).url.String(), want)
	}
}

func TestTheProxyVariablesApply(t *testing.T) {
	e, _ := environmentOf(variables{anySignal + "ENDPOINT": "https://a.test", "https_proxy": "http://p.test:3128"})
	equal(t, "proxy", must(e.collector()).proxy.String(), "http://p.test:3128")
	e, _ = environmentOf(variables{anySignal + "ENDPOINT": "https://a.test", "HTTPS_PROXY": "http://p.test:3128", "NO_PROXY": "a.test"})
	equal(t, "proxy", must(e.collector()).proxy, nil)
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
		e, _ := environmentOf(env)
		_, err := e.collector()
		if text := fmt.Sprint(err); !strings.Contains(text, slices.Sorted(maps.Keys(env))[0]) || strings.Contains(text, "s3cret") {
			t.Errorf("%v: %v", env, err)
		}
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
		e, _ := environmentOf(variables{c.name: c.value})
		by, err := e.disabledBy()
		equal(t, c.value+" turns it off", by == c.name, c.off)
		equal(t, c.value+" fails", err != nil, c.fails)
	}
}

func TestABadOptionIsLoggedAndHasItsDefault(t *testing.T) {
	describe := func(e environment) string {
		c := must(e.collector())
		return fmt.Sprint(c.timeout, c.gzip, e.batching(), e.sampler().Description(), e.resource("1"))
	}
	usual, _ := environmentOf(nil)
	for name, value := range (variables{
		anySignal + "TIMEOUT": "10s", onlyTraces + "COMPRESSION": "zstd", "OTEL_TRACES_SAMPLER": "xray", "OTEL_RESOURCE_ATTRIBUTES": "a=1,b",
		"OTEL_BSP_MAX_QUEUE_SIZE": "-1", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "99999999999", "OTEL_BSP_SCHEDULE_DELAY": "0", "OTEL_BSP_EXPORT_TIMEOUT": "x",
	}) {
		e, logged := environmentOf(variables{name: value})
		equal(t, name, describe(e), describe(usual))
		equal(t, "warnings about "+name, logged.FilterField(zap.String("variable", name)).Len(), 1)
	}
}

func TestSamplers(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "ParentBased{root:AlwaysOnSampler"},
		{"always_on", "", "AlwaysOnSampler"},
		{"ALWAYS_OFF", "", "AlwaysOffSampler"},
		{"traceidratio", "0.25", "TraceIDRatioBased{0.25}"},
		{"traceidratio", "NaN", "TraceIDRatioBased{1}"},
		{"parentbased_always_off", "", "ParentBased{root:AlwaysOffSampler"},
		{"parentbased_traceidratio", "0.5", "ParentBased{root:TraceIDRatioBased{0.5}"},
	} {
		e, _ := environmentOf(variables{"OTEL_TRACES_SAMPLER": c[0], "OTEL_TRACES_SAMPLER_ARG": c[1]})
		got, _, _ := strings.Cut(e.sampler().Description(), ",")
		equal(t, c[0], got, c[2])
	}
}

func TestTheResource(t *testing.T) {
	for want, env := range map[string]variables{
		"finishline 1.2 ": nil,
		"a 1.2 x y":       {"OTEL_RESOURCE_ATTRIBUTES": "service.name=a, team = x%20y"},
		"b 2 ":            {"OTEL_RESOURCE_ATTRIBUTES": "service.name=a,service.version=2", "OTEL_SERVICE_NAME": "b"},
	} {
		got := variables{}
		for _, kv := range decode(t, newRig(t).open(env).export(1)[0].body).Resource.Attributes {
			got[kv.Key] = kv.Value.GetStringValue()
		}
		equal(t, "resource", got["service.name"]+" "+got["service.version"]+" "+got["team"], want)
	}
}

func TestAnyEncodedValueIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.String()).Draw(t, "values")
		var want []pair
		var entries []string
		for i, value := range values {
			want = append(want, pair{fmt.Sprint("k", i), value})
			entries = append(entries, fmt.Sprintf(" k%d = %s", i, url.PathEscape(value)))
		}
		if got, valid := splitPairs(strings.Join(entries, ",")); !valid || !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzSplitPairs(f *testing.F) {
	f.Add("a=1, b = %20=,,")
	f.Fuzz(func(t *testing.T, list string) {
		pairs, valid := splitPairs(list)
		if !valid && pairs != nil || slices.ContainsFunc(pairs, func(p pair) bool { return p.key == "" || strings.ContainsAny(p.key, ",=") }) {
			t.Errorf("%q gave %q", list, pairs)
		}
	})
}

func FuzzRejectedSpans(f *testing.F) {
	f.Add([]byte("\x0a\x05\x12\x01x\x08"), uint64(300))
	f.Fuzz(func(t *testing.T, other []byte, rejected uint64) {
		rejectedSpans(other) // must not panic
		unknown := protowire.AppendBytes(protowire.AppendTag(nil, 2, protowire.BytesType), other)
		partial := protowire.AppendVarint(protowire.AppendTag(slices.Clone(unknown), 1, protowire.VarintType), rejected)
		equal(t, "rejected", rejectedSpans(protowire.AppendBytes(protowire.AppendTag(unknown, 1, protowire.BytesType), partial)), rejected)
	})
}
