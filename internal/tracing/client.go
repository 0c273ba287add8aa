package tracing

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	typeProtobuf = "application/x-protobuf"
	maxRetrying  = time.Minute // where no time-out ends it sooner
)

// client sends batches of spans as OTLP/HTTP protobuf. It is an [otlptrace.Client]. The
// official one links gRPC and text/template, which would double the size of the binary.
type client struct {
	to        collector
	header    http.Header
	transport *http.Transport

	retries, requests         context.Context // done once no more may be made
	stopRetries, stopRequests context.CancelFunc
}

func newClient(to collector, version string) *client {
	c := &client{to: to, header: to.header.Clone(), transport: &http.Transport{
		Proxy: http.ProxyURL(to.proxy), TLSClientConfig: to.tls, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 10 * time.Second, IdleConnTimeout: 90 * time.Second,
	}}
	if c.header.Get("User-Agent") == "" {
		c.header.Set("User-Agent", "finishline/"+version+" OTel-OTLP-Exporter-Go/"+otlptrace.Version())
	}
	c.header.Set("Content-Type", typeProtobuf)
	if to.gzip {
		c.header.Set("Content-Encoding", "gzip")
	}
	c.requests, c.stopRequests = context.WithCancel(context.Background())
	c.retries, c.stopRetries = context.WithCancel(c.requests)
	return c
}

func (*client) Start(context.Context) error { return nil }

func (c *client) Stop(context.Context) error {
	c.stopRequests()
	c.transport.CloseIdleConnections()
	return nil
}

var errShutdown = errors.New("the collector had not answered at shutdown")

// UploadTraces returns errors that are fit for the log: they quote neither the URL nor the response's body.
func (c *client) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	if c.requests.Err() != nil {
		return errShutdown
	}
	body, err := c.encode(spans)
	if err != nil {
		return err
	}
	if c.to.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.to.timeout)
		defer cancel()
	}
	sending, stopSending := context.WithCancelCause(ctx)
	defer stopSending(nil)
	defer context.AfterFunc(c.requests, func() { stopSending(errShutdown) })()
	waiting, stopWaiting := context.WithCancel(sending)
	defer stopWaiting()
	defer context.AfterFunc(c.retries, stopWaiting)()

	_, err = backoff.Retry(waiting, func() (struct{}, error) { return struct{}{}, c.post(sending, body) }, backoff.WithMaxElapsedTime(maxRetrying))
	if failure := backoff.AsRetryError(err); failure != nil {
		return failure.LastErr
	}
	return err
}

func (c *client) encode(spans []*tracepb.ResourceSpans) ([]byte, error) {
	// TracesData has the wire form of ExportTraceServiceRequest, whose package needs gRPC.
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil || !c.to.gzip {
		return body, err
	}
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err = w.Write(body)
	err = errors.Join(err, w.Close())
	return compressed.Bytes(), err
}

// post makes one request. Its error tells [backoff.Retry] whether and when to make another.
func (c *client) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.to.url.String(), bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(withoutURL(err))
	}
	request.Header = c.header.Clone()
	if user := c.to.url.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	// No redirect is followed: it would take the headers elsewhere, or turn the POST into a GET.
	response, err := c.transport.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return backoff.Permanent(err)
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status stands without it
	return judge(response, answer)
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w", failure.Op, failure.Err)
	}
	return err
}
