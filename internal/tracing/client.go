package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"
)

// maxAnswer is how much is read of a collector's response.
const maxAnswer = 64 << 10

var errShutdown = errors.New("the collector had not taken them at shutdown")

// client runs the official exporter, and is its [http.RoundTripper]. The official errors quote
// the URL and the collector's messages, which may hold a key, so client notes each result itself.
type client struct {
	official  sdktrace.SpanExporter
	transport *http.Transport
	endpoint  *url.URL
	timeout   time.Duration

	closing atomic.Bool     // no request may be repeated
	running context.Context // done once no request may be made
	stop    context.CancelCauseFunc

	// The result of the latest request. The SDK sends one batch at a time.
	failure  error
	rejected int64
}

func newClient(s *settings) (c *client, err error) {
	c = &client{endpoint: s.endpoint, timeout: s.timeout, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 10 * time.Second, IdleConnTimeout: 90 * time.Second,
	}}
	c.running, c.stop = context.WithCancelCause(context.Background())
	// A redirect would take the headers elsewhere, or turn the POST into a GET.
	httpClient := &http.Client{Transport: c, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	c.official, err = otlptracehttp.New(c.running,
		otlptracehttp.WithHTTPClient(httpClient),
		otlptracehttp.WithTLSClientConfig(nil), // or a certificate beside an http endpoint would be an error
		// The usual first wait, of 5 s, would leave time for one retry.
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: true, InitialInterval: time.Second / 2, MaxInterval: time.Minute, MaxElapsedTime: time.Minute}),
	)
	return c, err
}

// export sends a batch, and returns how many spans were lost, with a cause that is fit for the log.
func (c *client) export(spans []sdktrace.ReadOnlySpan) (lost int, cause error) {
	ctx, cancel := context.WithTimeout(c.running, c.timeout)
	defer cancel()
	c.failure, c.rejected = nil, 0
	if err := c.official.ExportSpans(ctx, spans); err != nil {
		return len(spans), fmt.Errorf("traces export: %w", cmp.Or(c.failure, context.Cause(ctx), errors.New("the batch could not be encoded")))
	}
	return int(min(c.rejected, int64(len(spans)))), fmt.Errorf("the collector rejected %d spans", c.rejected)
}

// RoundTrip adds the parts of the endpoint that the official exporter leaves out.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.RawQuery = c.endpoint.Scheme, c.endpoint.RawQuery
	if user := c.endpoint.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := c.transport.RoundTrip(request)
	c.failure = err
	if err == nil {
		c.read(response)
	}
	if c.failure != nil && c.closing.Load() {
		return nil, errShutdown // the official exporter does not retry an unknown error
	}
	return response, err
}

// read notes what a response says, and takes its body away.
func (c *client) read(response *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status stands without it
	_ = response.Body.Close()
	response.Body, response.ContentLength = http.NoBody, 0
	var answer collectorpb.ExportTraceServiceResponse
	if response.StatusCode/100 != 2 {
		c.failure = fmt.Errorf("the collector answered %d", response.StatusCode)
	} else if strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-protobuf") && proto.Unmarshal(body, &answer) == nil {
		c.rejected = answer.GetPartialSuccess().GetRejectedSpans()
	}
}

// Shutdown ends the request in progress, and refuses later batches.
func (c *client) Shutdown(context.Context) error {
	c.stop(errShutdown)
	c.transport.CloseIdleConnections()
	return nil
}
