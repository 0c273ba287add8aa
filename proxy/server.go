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

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/launch"
	"github.com/finishline/finishline/internal/observe"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/store"
)

// Limits on callers' connections.
const (
	maxRequestHead = 16 << 10
	keepAlive      = 5 * time.Minute // between requests
)

var usualWaits = http1.Waits{
	Patience: 30 * time.Second, Discard: 5 * time.Second, Linger: 2 * time.Second, Room: 30 * time.Second, NextRequest: time.Second,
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
	// Hold does what --hold does: it sets the top level of recover.hold, also beside Recover.
	Hold string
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
	// Command is for finishline run, whose proxy serves one command. Other programs leave it nil.
	Command *launch.Scope
}

// Server is a running proxy.
type Server struct {
	options  Options
	wire     http1.Server
	settings atomic.Pointer[settings]
	reload   sync.Mutex
	out      *observe.Outputs
	sampled  func() *zap.Logger
	ledger   *store.Ledger
	stop     sync.Once
	serving  sync.WaitGroup

	listener      *sock.Listener
	adminListener net.Listener
	main, admin   *fasthttp.Server
}

// Start reads the config, opens both listeners and serves until [Server.Shutdown].
func Start(options Options) (*Server, error) { return start(options, usualWaits) }

func start(options Options, waits http1.Waits) (*Server, error) {
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	s := &Server{options: options, wire: http1.Server{Waits: waits}}
	s.settings.Store(&settings{providers: new(forward.Providers)})
	current, err := s.load()
	if err != nil {
		return nil, err
	}
	s.out, err = observe.Open(current.Config, options.Log, options.Version)
	if err != nil {
		return nil, err
	}
	if options.Command != nil {
		s.out.Tally = &options.Command.Tally
	}
	s.sampled = observe.Sampled(s.out.Log)
	s.apply(current)
	if err := s.open(current.Config); err != nil {
		s.out.Close()
		s.out.FlushLog()
		return nil, err
	}
	s.out.Metrics.WatchStore(s.ledger.Up)
	s.out.Metrics.WatchBuffered(s.wire.Memory.Used)
	s.out.Metrics.WatchOverhead(s.wire.Overhead.Used)
	s.serve(current.Config)
	s.out.Log.Info("listening", zap.String("address", s.Addr()), zap.String("admin", s.AdminAddr()),
		zap.Bool("tls", current.TLS.Certificate != nil), zap.Int("providers", len(current.Providers)), zap.String("version", options.Version))
	return s, nil
}

func (s *Server) open(c *config.Config) (err error) {
	s.listener, err = sock.Listen(c.Listen, s.wire.Waits.Patience)
	if err != nil {
		return fmt.Errorf("listen: %w", err)
	}
	s.adminListener, err = net.Listen("tcp", c.AdminListen)
	if err != nil {
		s.listener.Release()
		return fmt.Errorf("admin_listen: %w", err)
	}
	s.ledger, err = store.Open(store.Options{
		URL: c.Store.URL, TTL: c.Store.TTL, MaxInvocations: c.Store.MaxInvocations, Log: s.out.Log, Dropped: s.out.Metrics.Dropped,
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
		ReadBufferSize: maxRequestHead, ReadTimeout: s.wire.Waits.Patience, IdleTimeout: keepAlive,
		// With a streamed body, the size is only how much fasthttp reads ahead into a
		// buffer that it would keep for as long as the response lasts. ReduceMemoryUsage
		// also has it write each response at once, which http1.Conn relies on.
		StreamRequestBody: true, MaxRequestBodySize: 1, ReduceMemoryUsage: true, DisablePreParseMultipartForm: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, NoDefaultDate: true,
		SecureErrorLogMessage: true,
	}
	s.admin = &fasthttp.Server{
		Handler: s.adminHandler(), Logger: silent{}, NoDefaultServerHeader: true,
		ReadBufferSize: maxRequestHead, ReadTimeout: s.wire.Waits.Patience, WriteTimeout: s.wire.Waits.Patience, IdleTimeout: keepAlive,
	}
	listener := callerListener{Listener: s.listener, overhead: &s.wire.Overhead}
	if c.TLS.Certificate != nil {
		listener.tls = &tls.Config{
			NextProtos:     []string{"http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.settings.Load().TLS.Certificate, nil },
		}
	}
	for server, listener := range map[*fasthttp.Server]net.Listener{s.main: listener, s.admin: s.adminListener} {
		s.serving.Go(func() {
			if err := server.Serve(&patientListener{Listener: listener, log: observe.Sampled(s.out.Log)}); err != nil {
				s.out.Log.Error("a listener failed", zap.Error(err))
			}
		})
	}
}

// Addr returns the host and port of the main listener.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// AdminAddr returns the host and port of the admin page, /metrics, /healthz and /readyz.
func (s *Server) AdminAddr() string { return s.adminListener.Addr().String() }

// Shutdown stops the server. /readyz turns 503, open calls get the config's
// shutdown time to finish, or until ctx is done, and the calls left end as cuts.
func (s *Server) Shutdown(ctx context.Context) {
	s.stop.Do(func() {
		s.wire.Draining.Store(true)
		s.out.Log.Info("draining")
		s.drain(ctx)
		s.listener.Release()
		s.settings.Load().providers.Retire(new(forward.Providers))
		s.ledger.Close()
		s.out.Close()
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.admin.ShutdownWithContext(ctx) // a scrape that is still open is not worth the wait
		_ = s.adminListener.Close()
		s.serving.Wait()
		s.out.Log.Info("stopped")
		s.out.FlushLog()
	})
}

// silent drops fasthttp's own messages, which can quote a request's bytes.
type silent struct{}

func (silent) Printf(string, ...any) {}
