package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/finishline/finishline/internal/fakellm"
)

// collector keeps the requests that it gets.
type collector struct {
	*httptest.Server
	exports chan export
}

type export struct {
	head string // all but what names the exporter or gives the body's length
	body []byte // with no compression
}

// startCollector gives each request this protobuf answer, and points the standard variables of
// the test and its children at itself. In more, $URL is the collector.
func startCollector(t *testing.T, secure *tls.Config, answer []byte, more map[string]string) *collector {
	c := &collector{exports: make(chan export, 16)}
	c.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got, err := readExport(r)
		if err != nil {
			t.Error(err)
		}
		c.exports <- got
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write(answer)
	}))
	c.TLS = secure
	if secure != nil {
		c.StartTLS()
	} else {
		c.Start()
	}
	t.Cleanup(c.Close)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.URL)
	for name, value := range more {
		t.Setenv(name, strings.ReplaceAll(value, "$URL", c.URL))
	}
	return c
}

func readExport(r *http.Request) (got export, err error) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, err = gzip.NewReader(body)
		if err != nil {
			return got, err
		}
	}
	header := r.Header.Clone()
	header.Del("User-Agent")
	header.Del("Content-Length")
	got.head = fmt.Sprintln(r.Method, r.Host, r.RequestURI, header)
	if r.TLS != nil {
		got.head += fmt.Sprintf("client certificate %x", r.TLS.PeerCertificates[0].Signature)
	}
	got.body, err = io.ReadAll(body)
	return got, err
}

func (c *collector) next(t *testing.T) (got export) {
	t.Helper()
	select {
	case got = <-c.exports:
	case <-bounded(t).Done():
		t.Fatal("nothing was exported")
	}
	return got
}

// traceOneCall makes a call that needs two attempts, through a proxy with tracing on.
func traceOneCall(t *testing.T) *proxy {
	t.Helper()
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000") // so that the spans leave together
	p := startProvider(t)
	through := startProxy(t, p, "tracing: true", "--recover")
	q := p.question(true, fakellm.Chat.Script(fakellm.Reply{Text: []string{}}, true), fakellm.Chat.Script(greeting, true)).
		with("Traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	through.route().send(t, http.MethodPost, fakellm.Chat.Path(true), string(fakellm.Chat.Request("Hi", true)), q.Headers)
	through.wantOutcome(t, q.id(), "completed end_turn")
	return through
}

func TestTheCollectorReadsTheSpansThatLeaveAtShutdown(t *testing.T) {
	c := startCollector(t, nil, nil, map[string]string{"OTEL_SERVICE_NAME": "gateway"})
	must(t, traceOneCall(t).cmd.Process.Signal(syscall.SIGTERM))
	request := ptraceotlp.NewExportRequest()
	must(t, request.UnmarshalProto(c.next(t).body))
	batch := request.Traces().ResourceSpans().At(0)
	if service := batch.Resource().Attributes().AsRaw()["service.name"]; service != "gateway" {
		t.Errorf("the service is %v", service)
	}
	spans := batch.ScopeSpans().At(0).Spans()
	describe := func(s ptrace.Span) string {
		a := s.Attributes().AsRaw()
		return fmt.Sprintln(s.Name(), s.Kind(), s.Status().Code(), s.TraceID(), s.ParentSpanID(), a["finishline.action"], a["gen_ai.response.finish_reasons"])
	}
	var got string
	for _, span := range spans.All() {
		got += describe(span)
	}
	want := fmt.Sprintf(`chat fake-model Client Error %[1]s %[2]s retry <nil>
chat fake-model Client Unset %[1]s %[2]s <nil> [stop]
chat fake-model Server Unset %[1]s 00f067aa0ba902b7 <nil> [stop]
`, "4bf92f3577b34da6a3ce929d0e0e4736", spans.At(spans.Len()-1).SpanID())
	if got != want {
		t.Errorf("got the spans\n%swant\n%s", got, want)
	}
}

func TestSpansThatTheCollectorRejectsAreCounted(t *testing.T) {
	response := ptraceotlp.NewExportResponse()
	response.PartialSuccess().SetRejectedSpans(2)
	response.PartialSuccess().SetErrorMessage("too old")
	answer, err := response.MarshalProto()
	must(t, err)
	startCollector(t, nil, answer, map[string]string{"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "3"})
	admin := newEndpoint(t, "http://"+adminAddress(t, traceOneCall(t)), nil)
	eventually(t, "two spans are counted as dropped", func() bool {
		response, err := admin.open(t, http.MethodGet, "/metrics", "", nil)
		must(t, err)
		defer response.Body.Close()
		metrics, _ := io.ReadAll(response.Body)
		return bytes.Contains(metrics, []byte(`finishline_dropped_total{kind="span"} 2`))
	})
}

// adminAddress reads it from the config file that the proxy was given.
func adminAddress(t *testing.T, p *proxy) string {
	config, err := os.ReadFile(p.cmd.Args[2])
	must(t, err)
	_, rest, _ := strings.Cut(string(config), "admin_listen: ")
	return strings.Fields(rest)[0]
}

func TestTheOfficialExporterSendsTheSameRequests(t *testing.T) {
	certificate, err := fakellm.NewCertificate()
	must(t, err)
	mutual := certificate.ServerConfig()
	mutual.ClientAuth = tls.RequireAnyClientCert
	certFile, keyFile := writeFile(t, "cert.pem", certificate.CertPEM), writeFile(t, "key.pem", certificate.KeyPEM)
	for name, options := range map[string]map[string]string{
		"plain":               nil,
		"a slash":             {"ENDPOINT": "$URL/", "PROTOCOL": "http/protobuf"},
		"a base path":         {"ENDPOINT": "$URL/a%2Fb/otlp"},
		"a whole URL":         {"TRACES_ENDPOINT": "$URL/spans/"},
		"a URL with no path":  {"TRACES_ENDPOINT": "$URL", "PROTOCOL": "grpc", "TRACES_PROTOCOL": "http/protobuf"},
		"headers":             {"HEADERS": "authorization=Basic%20YTpi==, X-Team = a+b%2Cc ,x-empty=,Content-Type=text/plain"},
		"headers for traces":  {"HEADERS": "a=1,b=2", "TRACES_HEADERS": "b=3"},
		"gzip":                {"COMPRESSION": "gzip"},
		"none for traces":     {"COMPRESSION": "gzip", "TRACES_COMPRESSION": "none"},
		"unknown compression": {"COMPRESSION": "zstd", "TIMEOUT": "long"},
		"mutual TLS":          {"CERTIFICATE": certFile, "TRACES_CLIENT_CERTIFICATE": certFile, "TRACES_CLIENT_KEY": keyFile},
	} {
		t.Run(name, func(t *testing.T) {
			env := map[string]string{"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "3"}
			for suffix, value := range options {
				env["OTEL_EXPORTER_OTLP_"+suffix] = value
			}
			var secure *tls.Config
			if options["CERTIFICATE"] != "" {
				secure = mutual
			}
			c := startCollector(t, secure, nil, env)
			traceOneCall(t)
			ours := c.next(t)

			var spans tracepb.TracesData
			must(t, proto.Unmarshal(ours.body, &spans))
			must(t, otlptracehttp.NewClient().UploadTraces(bounded(t), spans.ResourceSpans))
			if official := c.next(t); ours.head != official.head || !bytes.Equal(ours.body, official.body) {
				t.Errorf("ours: %s%q\nthe official one: %s%q", ours.head, ours.body, official.head, official.body)
			}
		})
	}
}
