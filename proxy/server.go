// Package proxy is the finishline server: a reverse proxy that repairs how LLM
// responses end, records an outcome for each call, and enforces turn limits.
//
// [Start] runs it inside another program, just as the finishline command does.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/admin"
	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/logqueue"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/tracing"
)

// Limits on callers' connections.
const (
	maxRequestHead = 16 << 10
	minUploadRate  = 4 << 10         // bytes a second that a request's body must average beyond the patience
	keepAlive      = 5 * time.Minute // between requests
)

// waits are how long the server waits for a caller, or makes one wait.
type waits struct {
	patience    time.Duration // for a request's head, a pause in its body, or a stalled write
	discard     time.Duration // for the rest of a request that has its answer
	linger      time.Duration // for it to read a cut's error
	room        time.Duration // for other calls to give back memory
	nextRequest time.Duration // on a connection that is kept alive, while draining
}

var usualWaits = waits{
	patience: 30 * time.Second, discard: 5 * time.Second, linger: 2 * time.Second, room: 30 * time.Second, nextRequest: time.Second,
}

// Options say how to start a [Server]. The zero value serves every preset on the
// default addresses.
type Options struct {
	// ConfigFile is the path of the YAML config, read again by [Server.Reload].
	ConfigFile string
	// Config is the YAML itself, and is used if ConfigFile is empty.
	Config []byte

	// Listen and AdminListen override the config's addresses. Upstream adds the
	// default provider by its base URL.
	Listen, AdminListen, Upstream string
	// Recover does what --recover does: it overrides the top level of the config's recover.
	Recover bool
	// Observe does what --observe does: it turns on the top level of the config's observe.
	Observe bool

	// Version is reported by finishline_build_info.
	Version string
	// Getenv looks up keys and the providers' HTTPS_PROXY. It defaults to [os.Getenv].
	// Tracing always reads the process's own variables.
	Getenv func(string) string
	// Log receives the log, and a call waits for it. The default is [os.Stderr], behind a
	// queue that drops lines rather than wait.
	Log io.Writer
}

// Server is a running proxy.
type Server struct {
	options  Options
	waits    waits
	settings atomic.Pointer[settings]
	reload   sync.Mutex
	log      *zap.Logger
	sampled  func() *zap.Logger
	level    zap.AtomicLevel
	stderr   *logqueue.Queue // nil if the log goes elsewhere
	metrics  *metrics.Metrics
	ledger   *store.Ledger
	memory   memory.Budget
	overhead memory.Overhead
	draining atomic.Bool
	stop     sync.Once
	serving  sync.WaitGroup

	board    admin.Board
	captures *capture.Writer
	tracer   *tracing.Tracer // nil unless tracing is on

	listener      *sock.Listener
	adminListener net.Listener
	main, admin   *fasthttp.Server
}

// Start reads the config, opens both listeners and serves until [Server.Shutdown].
func Start(options Options) (*Server, error) { return start(options, usualWaits) }

func start(options Options, waits waits) (*Server, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	s := &Server{options: options, waits: waits, metrics: metrics.New(options.Version)}
	if options.Log == nil {
		s.stderr = logqueue.New(os.Stderr, s.metrics.Dropped("log_line"))
		options.Log = s.stderr
	}
	current, err := s.load()
	if err != nil {
		return nil, err
	}
	s.log, s.level = newLogger(options.Log, current.Log)
	s.sampled = sampled(s.log)
	if err := s.openTracer(current); err != nil {
		return nil, fmt.Errorf("tracing: %w", err)
	}
	s.captures = capture.NewWriter(s.log, s.metrics.Dropped("capture"))
	s.apply(current)
	if err := s.open(current.Config); err != nil {
		s.closeEvidence()
		s.flushLog()
		return nil, err
	}
	s.metrics.WatchStore(s.ledger.Up)
	s.metrics.WatchBuffered(s.memory.Used)
	s.metrics.WatchOverhead(s.overhead.Used)
	s.serve(current.Config)
	s.log.Info("listening", zap.String("address", s.Addr()), zap.String("admin", s.AdminAddr()),
		zap.Bool("tls", current.TLS.Certificate != nil), zap.Int("providers", len(current.Providers)), zap.String("version", options.Version))
	return s, nil
}

func (s *Server) open(c *config.Config) (err error) {
	s.listener, err = sock.Listen(c.Listen, s.waits.patience)
	if err != nil {
		return fmt.Errorf("listen: %w", err)
	}
	s.adminListener, err = net.Listen("tcp", c.AdminListen)
	if err != nil {
		s.listener.Release()
		return fmt.Errorf("admin_listen: %w", err)
	}
	s.ledger, err = store.Open(store.Options{
		URL: c.Store.URL, TTL: c.Store.TTL, MaxInvocations: c.Store.MaxInvocations, Log: s.log, Dropped: s.metrics.Dropped,
	})
	if err != nil {
		s.listener.Release()
		return errors.Join(fmt.Errorf("store: %w", err), s.adminListener.Close())
	}
	return nil
}

func (s *Server) serve(c *config.Config) {
	s.main = &fasthttp.Server{
		Handler: s.handle, ErrorHandler: refuseUnreadable, Logger: silent{},
		ReadBufferSize: maxRequestHead, ReadTimeout: s.waits.patience, IdleTimeout: keepAlive,
		// With a streamed body, the size is only how much fasthttp reads ahead into a
		// buffer that it would keep for as long as the response lasts. ReduceMemoryUsage
		// also has it write each response at once, which callerConn relies on.
		StreamRequestBody: true, MaxRequestBodySize: 1, ReduceMemoryUsage: true, DisablePreParseMultipartForm: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, NoDefaultDate: true,
		SecureErrorLogMessage: true,
	}
	s.admin = &fasthttp.Server{
		Handler: s.adminHandler(), Logger: silent{}, NoDefaultServerHeader: true,
		ReadBufferSize: maxRequestHead, ReadTimeout: s.waits.patience, WriteTimeout: s.waits.patience, IdleTimeout: keepAlive,
	}
	listener := callerListener{Listener: s.listener, overhead: &s.overhead}
	if c.TLS.Certificate != nil {
		listener.tls = &tls.Config{
			NextProtos:     []string{"http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.settings.Load().TLS.Certificate, nil },
		}
	}
	for server, listener := range map[*fasthttp.Server]net.Listener{s.main: listener, s.admin: s.adminListener} {
		s.serving.Go(func() {
			if err := server.Serve(&patientListener{Listener: listener, log: sampled(s.log)}); err != nil {
				s.log.Error("a listener failed", zap.Error(err))
			}
		})
	}
}

// Addr returns the host and port of the main listener.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// AdminAddr returns the host and port of the admin page, /metrics, /healthz and /readyz.
func (s *Server) AdminAddr() string { return s.adminListener.Addr().String() }

// Shutdown stops the server. /readyz turns 503, open calls get the config's
// shutdown time to finish, or until ctx is done, and those left end as cuts.
func (s *Server) Shutdown(ctx context.Context) {
	s.stop.Do(func() {
		s.draining.Store(true)
		s.log.Info("draining")
		s.drain(ctx)
		s.listener.Release()
		s.settings.Load().closePools(nil)
		s.ledger.Close()
		s.closeEvidence()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.admin.ShutdownWithContext(ctx) // a scrape that is still open is not worth the wait
		_ = s.adminListener.Close()
		s.serving.Wait()
		s.log.Info("stopped")
		s.flushLog()
	})
}

// closeEvidence gives the captures and spans that are queued a moment to leave.
func (s *Server) closeEvidence() {
	s.captures.Close(2 * time.Second)
	s.tracer.Close()
}

func (s *Server) flushLog() {
	if s.stderr != nil {
		s.stderr.Flush(time.Second)
	}
}
