package fakellm

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// keptRequests bounds the requests remembered, since the demo serves for as long as it is left running.
const keptRequests = 1024

// A Request is one request that a Server received.
type Request struct {
	Method     string
	URI        string // path and query as they were sent
	Host       string
	Header     http.Header
	Body       []byte
	RemoteAddr string // equal for requests that shared a connection

	done   chan struct{}
	hungUp chan struct{}
}

// Done is closed when the request's script has stopped, for whatever reason.
func (r *Request) Done() <-chan struct{} { return r.done }

// HungUp is closed if the peer closes the connection before the script has ended.
func (r *Request) HungUp() <-chan struct{} { return r.hungUp }

// A Server is an HTTP/1.1 provider on a free loopback port.
type Server struct {
	URL     string // scheme, host and port
	CertPEM []byte // the certificate to trust; nil without TLS

	choose func(*Request) Script
	http   *http.Server
	closed context.Context
	stop   context.CancelFunc

	mu       sync.Mutex
	requests []*Request
	arrived  chan struct{} // closed and replaced at each request
}

// Start serves plain HTTP. choose picks each request's script and may be
// called from several goroutines at once.
func Start(choose func(*Request) Script) (*Server, error) { return start(choose, nil) }

// StartTLS is like Start, but serves HTTPS with a new self-signed certificate.
func StartTLS(choose func(*Request) Script) (*Server, error) {
	cert, err := NewCertificate()
	if err != nil {
		return nil, err
	}
	return start(choose, cert)
}

// Always returns a chooser that answers every request with script.
func Always(script Script) func(*Request) Script {
	return func(*Request) Script { return script }
}

func start(choose func(*Request) Script, cert *Certificate) (*Server, error) {
	s := &Server{choose: choose, arrived: make(chan struct{})}
	s.closed, s.stop = context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(s.closed, "tcp", "127.0.0.1:0")
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("starting the fake provider: %w", err)
	}
	s.URL = "http://" + listener.Addr().String()
	if cert != nil {
		s.URL, s.CertPEM = "https://"+listener.Addr().String(), cert.CertPEM
		listener = tls.NewListener(listener, cert.ServerConfig())
	}
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // tests make connections fail on purpose
	}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close stops the server and closes its connections, which ends running scripts.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close()
}

// Requests returns the last 1,024 requests received, oldest first.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await waits until Requests has an element at index i, and returns it.
func (s *Server) Await(ctx context.Context, i int) (*Request, error) {
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if i < len(requests) {
			return requests[i], nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for request %d: %w", i, ctx.Err())
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	request := &Request{
		Method: r.Method, URI: r.RequestURI, Host: r.Host, Header: r.Header, Body: body, RemoteAddr: r.RemoteAddr,
		done: make(chan struct{}), hungUp: make(chan struct{}),
	}
	s.record(request)
	defer close(request.done)
	if err == nil && s.choose(request).play(r.Context(), w) {
		return
	}
	if s.closed.Err() == nil {
		close(request.hungUp)
	}
	panic(http.ErrAbortHandler) // returning would end the body cleanly
}

func (s *Server) record(r *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.requests) == keptRequests {
		s.requests = s.requests[1:]
	}
	s.requests = append(s.requests, r)
	close(s.arrived)
	s.arrived = make(chan struct{})
}
