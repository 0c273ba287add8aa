package tracing

import (
	"compress/gzip"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/protobuf/proto"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type variables = map[string]string

// rig is a tracer with a collector.
type rig struct {
	*Tracer
	t       *testing.T
	server  *httptest.Server
	logged  *observer.ObservedLogs
	dropped atomic.Int64

	mu       sync.Mutex
	requests []received
}

type received struct {
	*http.Request
	body []byte
	at   time.Time
}

// newRig makes a collector that has one answer for each request, and 200 from then on.
func newRig(t *testing.T, answers ...http.HandlerFunc) *rig {
	r := &rig{t: t}
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.requests = append(r.requests, received{request, body, time.Now()})
		n := len(r.requests)
		r.mu.Unlock()
		if n <= len(answers) {
			answers[n-1](w, request)
		}
	}))
	r.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(r.server.Close)
	return r
}

// open starts the collector and the tracer. In a variable, $HOST is the collector's address.
func (r *rig) open(more variables) *rig {
	r.t.Helper()
	if r.server.TLS != nil {
		r.server.StartTLS()
	} else {
		r.server.Start()
	}
	env := variables{anySignal + "ENDPOINT": r.server.URL}
	maps.Copy(env, more)
	for name, value := range env {
		r.t.Setenv(name, strings.ReplaceAll(value, "$HOST", r.server.Listener.Addr().String()))
	}
	core, logged := observer.New(zap.DebugLevel)
	tracer, err := Open(Options{Version: "1.2", Log: zap.New(core), Dropped: func(n int) { r.dropped.Add(int64(n)) }})
	if err != nil {
		r.t.Fatal(err)
	}
	r.Tracer, r.logged = tracer, logged
	r.t.Cleanup(r.Close)
	return r
}

func (r *rig) queue(spans int) {
	for range spans {
		_, span := r.spans.Start(r.t.Context(), "span")
		span.End()
	}
}

// export sends one batch, and returns all the requests that the collector has had.
func (r *rig) export(spans int) []received {
	r.t.Helper()
	r.queue(spans)
	if err := r.provider.ForceFlush(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	return r.received()
}

func (r *rig) received() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

func (r *rig) lossLines() []observer.LoggedEntry {
	return r.logged.FilterMessage("spans were lost").All()
}

func decode(t *testing.T, body []byte) *tracepb.ResourceSpans {
	t.Helper()
	var data tracepb.TracesData
	if err := proto.Unmarshal(body, &data); err != nil {
		t.Fatal(err)
	}
	return data.ResourceSpans[0]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func staySilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestWhatIsRetriedAndWhatIsLost(t *testing.T) {
	const twoRejected, typeProtobuf = "\x0a\x05\x12\x01x\x08\x02", "application/x-protobuf"
	for name, c := range map[string]struct {
		answer         http.HandlerFunc
		requests, lost int
	}{
		"200":          {answer(200, ""), 1, 0},
		"202 and text": {answer(202, twoRejected, "Content-Type", "text/plain"), 1, 0},
		"in part":      {answer(200, twoRejected, "Content-Type", typeProtobuf), 1, 2},
		"too many":     {answer(200, "\x0a\x02\x08\x7f", "Content-Type", typeProtobuf), 1, 3},
		"redirect":     {answer(302, "", "Location", "/elsewhere"), 1, 3},
		"400":          {answer(400, ""), 1, 3},
		"500":          {answer(500, ""), 1, 3},
		"429":          {answer(429, ""), 2, 0},
		"502":          {answer(502, ""), 2, 0},
		"503":          {answer(503, "", "Retry-After", "soon"), 2, 0},
		"504":          {answer(504, ""), 2, 0},
		"hang-up":      {hangUp, 2, 0},
		"a long wait":  {answer(503, "", "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)), 1, 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.answer).open(nil)
			requests := r.export(3)
			equal(t, "requests", len(requests), c.requests)
			equal(t, "spans in the last", len(decode(t, requests[len(requests)-1].body).ScopeSpans[0].Spans), 3)
			equal(t, "lost", int(r.dropped.Load()), c.lost)
			equal(t, "lines", len(r.lossLines()), min(c.lost, 1))
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	requests := newRig(t, answer(429, "", "Retry-After", "1")).open(nil).export(1)
	equal(t, "waited", requests[1].at.Sub(requests[0].at) >= time.Second, true)
}

func TestTheTimeOutEndsAnExport(t *testing.T) {
	for _, name := range []string{onlyTraces + "TIMEOUT", "OTEL_BSP_EXPORT_TIMEOUT"} {
		env := variables{anySignal + "TIMEOUT": "0", "OTEL_BSP_EXPORT_TIMEOUT": "0"}
		env[name] = "50"
		r := newRig(t, staySilent).open(env)
		r.export(2)
		equal(t, "lost with "+name, r.dropped.Load(), 2)
	}
}

func TestCloseSendsWhatIsQueuedOnce(t *testing.T) {
	r := newRig(t, answer(503, "", "Retry-After", "1")).open(variables{"OTEL_BSP_SCHEDULE_DELAY": "3600000"})
	r.queue(2)
	r.Close()
	equal(t, "requests", len(r.received()), 1)
	equal(t, "lost", r.dropped.Load(), 2)
}

func TestLossesAreLoggedSeldomAndWithNoSecret(t *testing.T) {
	echo := answer(401, "bad key s3cret")
	r := newRig(t, echo, echo, echo).open(variables{
		onlyTraces + "ENDPOINT": "http://me:s3cret@$HOST/s3cret?key=s3cret", anySignal + "HEADERS": "X-Key=s3cret",
	})
	for range 3 {
		r.export(2)
	}
	equal(t, "lines", len(r.lossLines()), 1)
	r.Close()
	equal(t, "lost", r.dropped.Load(), 6)
	last := r.lossLines()[1].ContextMap()
	equal[any](t, "spans in the last line", last["spans"], int64(4))
	equal(t, "its cause", last["cause"], "traces export: the collector answered 401")
	for _, line := range r.logged.All() {
		for key, value := range line.ContextMap() {
			text, _ := value.(string)
			equal(t, "a secret in "+key, strings.Contains(text, "s3cret"), false)
		}
	}
	request := r.received()[0]
	user, password, _ := request.BasicAuth()
	equal(t, "what was sent", user+" "+password+" "+request.RequestURI+" "+request.Header.Get("X-Key"), "me s3cret /s3cret?key=s3cret s3cret")
}

func TestEverySpanIsSentOrCounted(t *testing.T) {
	r := newRig(t).open(variables{"OTEL_BSP_MAX_QUEUE_SIZE": "16", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "5"})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { r.queue(500) })
	}
	callers.Wait()
	r.export(0)
	r.Close()
	sent := 0
	for _, request := range r.received() {
		spans := len(decode(t, request.body).ScopeSpans[0].Spans)
		equal(t, "a batch is too large", spans > 5, false)
		sent += spans
	}
	equal(t, "sent and lost", sent+int(r.dropped.Load()), 2000)
}

func TestTheMessageOfARejectionIsNotLogged(t *testing.T) {
	r := newRig(t, answer(200, "\x0a\x0a\x12\x06s3cret\x08\x01", "Content-Type", "application/x-protobuf")).open(nil)
	r.export(2)
	equal(t, "the cause", r.lossLines()[0].ContextMap()["cause"], "the collector rejected 1 spans")
}

func TestACertificateDoesNoHarmBesideAnHTTPEndpoint(t *testing.T) {
	r := newRig(t).open(variables{anySignal + "CERTIFICATE": writeFile(t, must(fakellm.NewCertificate()).CertPEM)})
	equal(t, "requests", len(r.export(1)), 1)
}

func TestGzip(t *testing.T) {
	request := newRig(t).open(variables{anySignal + "COMPRESSION": "gzip"}).export(1)[0]
	equal(t, "encoding", request.Header.Get("Content-Encoding"), "gzip")
	body := must(io.ReadAll(must(gzip.NewReader(strings.NewReader(string(request.body))))))
	equal(t, "name", decode(t, body).ScopeSpans[0].Spans[0].Name, "span")
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTLS(t *testing.T) {
	server, client := must(fakellm.NewCertificate()), must(fakellm.NewCertificate())
	open := func(trusted []byte) *rig {
		r := newRig(t)
		r.server.TLS = server.ServerConfig()
		r.server.TLS.ClientAuth = tls.RequireAnyClientCert
		return r.open(variables{
			anySignal + "CERTIFICATE":        writeFile(t, trusted),
			anySignal + "CLIENT_CERTIFICATE": writeFile(t, client.CertPEM), onlyTraces + "CLIENT_KEY": writeFile(t, client.KeyPEM),
		})
	}
	presented := open(server.CertPEM).export(1)[0].TLS.PeerCertificates[0]
	equal(t, "the client's certificate", string(presented.Raw), string(client.ServerConfig().Certificates[0].Certificate[0]))

	distrustful := open(client.CertPEM)
	equal(t, "requests to a collector that is not trusted", len(distrustful.export(1)), 0)
	equal(t, "lost", distrustful.dropped.Load(), 1)
}
