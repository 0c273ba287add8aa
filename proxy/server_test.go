package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
)

func TestStartSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	taken := newByHand(t).listener.Addr().String()
	const free = "127.0.0.1:0"
	for cause, options := range map[string]Options{
		"listen: ":       {Listen: taken, AdminListen: free},
		"admin_listen: ": {Listen: free, AdminListen: taken},
		"no-such-file":   {ConfigFile: filepath.Join(t.TempDir(), "no-such-file")},
	} {
		options.Config, options.Log = []byte("providers: {p: {base_url: 'http://"+taken+"'}}"), io.Discard
		if _, err := Start(options); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestAdminRoutesAreOnTheirOwnListener(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		r.getAdmin(path).want(200)
		r.get(path).want(404)
	}
	r.getAdmin("/v1/models").want(404)
	r.wantRequests(0)
}

// writeCertificate puts a new certificate in dir, and returns the config that
// serves it and a client's that trusts it.
func writeCertificate(dir string) (config string, client *tls.Config) {
	cert, certFile, keyFile := must(fakellm.NewCertificate()), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	check(os.WriteFile(certFile, cert.CertPEM, 0o600))
	check(os.WriteFile(keyFile, cert.KeyPEM, 0o600))
	return fmt.Sprintf("tls: {cert_file: %q, key_file: %q}\n", certFile, keyFile), fakellm.ClientConfig(cert.CertPEM)
}

func (r *rig) dialTLS(trust *tls.Config) *wire {
	r.t.Helper()
	conn, err := tls.Dial("tcp", r.Addr(), trust)
	if err != nil {
		r.t.Fatal(err)
	}
	return newWire(r.t, conn)
}

func TestATLSListener(t *testing.T) {
	t.Parallel()
	config, trust := writeCertificate(t.TempDir())
	trust.NextProtos = []string{"h2", "http/1.1"}
	half := stopsAfter(says(hello, true), 2, fakellm.FIN)
	sent := scripts(says(hello, false), says(hello, true), plain(200, strings.Repeat("x", 100<<10)), half, half, stopsAfter(half, 2, fakellm.Hang))
	r := newRig(t, setup{config: config, scripts: sent})

	caller := r.dialTLS(trust)
	for i, path := range []string{chatPath, chatPath, "/v1/files"} {
		caller.write(posting(path, padded(100<<10))).answer().finish().wantBody(200, bodyOf(sent[i]))
	}
	caller.write(posting(chatPath, question(true))).answer().finish().wantCut("provider_error")

	unframed := r.dialTLS(trust).write(http10(posting("/v1/files", ""))).answer().finish()
	equal(t, "a cut looks whole to HTTP/1.0", unframed.err == nil, false)

	caller = r.dialTLS(trust).write(posting(chatPath, question(true)))
	caller.answer().until("Hello")
	check(caller.Close())
	await(t, "the provider's connection to close", r.received(5).HungUp())
}

func TestReloadTakesANewCertificate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	config, trust := writeCertificate(dir)
	r := newRig(t, setup{config: config})
	old := r.dialTLS(trust)

	check(os.WriteFile(filepath.Join(dir, "key.pem"), []byte("torn"), 0o600))
	equal(t, "a torn key is refused", r.Reload() != nil, true)
	r.dialTLS(trust)

	_, trust = writeCertificate(dir)
	equal(t, "Reload", r.Reload(), nil)
	for _, caller := range []*wire{old, r.dialTLS(trust)} {
		caller.write(posting(chatPath, question(false))).answer().finish().want(200)
	}
}

func TestReloadChangesNewCallsAndDropsNone(t *testing.T) {
	t.Parallel()
	script, open := gated(says(hello, true), 2)
	r := newRig(t, setup{scripts: scripts(script, says(hello, false))})
	a := r.stream(asX).until("Hello")

	r.configure("providers: {q: {base_url: $URL/new}}\ninline_outcome: true\nlog: {level: debug}")
	equal(t, "Reload", r.Reload(), nil)
	r.chat(false).want(200, "finishline.messages.0.provider", "q")
	equal(t, "the new call's URI", r.received(1).URI, "/new/chat/completions")
	equal(t, "debug lines", len(r.logLines("call")), 1)
	r.get("/p/v1/models").want(404)

	open()
	a.finish().wantBody(200, bodyOf(script))
	r.get(controlPrefix+"x").want(200, "status", "completed")
}

func TestARefusedReloadKeepsTheOldConfig(t *testing.T) {
	withTLS, _ := writeCertificate(t.TempDir())
	type change struct{ config, cause string }
	each(t, map[string]change{
		"a bad value":  {"timeouts: {idle: soon}", "soon"},
		"listen":       {"listen: 127.0.0.1:1\nadmin_listen: 127.0.0.1:0", "listen: this change needs a restart"},
		"admin_listen": {"listen: 127.0.0.1:0\nadmin_listen: 127.0.0.1:1", "admin_listen: this change"},
		"tls":          {withTLS, "tls on or off"},
		"store":        {"store: {ttl: 2h}", "store: this change"},
		"log.format":   {"log: {format: console}", "log.format: this change"},
	}, func(t *testing.T, c change) {
		r := newRig(t, setup{})
		r.configure("inline_outcome: true\n" + c.config)
		equal(t, "the error names the cause", strings.Contains(fmt.Sprint(r.Reload()), c.cause), true)
		equal(t, "the log names the cause", strings.Contains(r.logged.String(), c.cause), true)
		r.chat(false).want(200, "finishline", "")
		r.getAdmin("/metrics").wantText("finishline_config_last_reload_successful 0\n")

		r.configure("")
		equal(t, "the next Reload", r.Reload(), nil)
		r.getAdmin("/metrics").wantText("finishline_config_last_reload_successful 1\n")
	})
}

func (r *rig) shutDown(ctx context.Context) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.Shutdown(ctx)
	}()
	return done
}

func TestShutdownLetsOpenCallsFinish(t *testing.T) {
	t.Parallel()
	script, open := gated(says(hello, true), 2)
	r := newRig(t, setup{config: "timeouts: {shutdown: 1m}", scripts: scripts(says(hello, false), script)})
	idle := r.dial().write(posting(chatPath, question(false)))
	idle.answer().finish().want(200)
	a := r.stream().until("Hello")

	done := r.shutDown(t.Context())
	idle.wantClosed()
	r.getAdmin("/readyz").want(http.StatusServiceUnavailable)
	r.getAdmin("/healthz").want(200)
	open()
	a.finish().wantBody(200, bodyOf(script))
	await(t, "Shutdown", done)
}

func TestShutdownCutsTheCallsThatAreLeft(t *testing.T) {
	each(t, map[string]string{"after its time": "50ms", "when the context ends": "1m"}, func(t *testing.T, wait string) {
		endless := stopsAfter(says(hello, true), 2, fakellm.Hang)
		r := newRig(t, setup{config: "timeouts: {shutdown: " + wait + "}", waits: http1.Waits{Linger: 400 * time.Millisecond}, scripts: scripts(endless, endless, silence)})
		stream := r.stream().until("Hello")
		download := r.send(r.request(http.MethodGet, "/v1/files", nil)).until("Hello")
		whole := r.dial().write(posting(chatPath, question(false)))
		r.received(2)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if wait == "1m" {
			cancel()
		}
		done := r.shutDown(ctx)
		equal(t, "the connection closes", whole.answer().finish().want(502, detail, "cut").Close, true)
		stream.finish().wantCut("provider_error").wantText("shutting down")
		equal(t, "end of the download", download.finish().err, io.ErrUnexpectedEOF)
		await(t, "Shutdown", done)
		for i := range 3 {
			await(t, "the provider's connection to close", r.received(i).HungUp())
		}
	})
}

func TestShutdownEndsAnUploadThatTheProviderDoesNotTake(t *testing.T) {
	t.Parallel()
	provider := newByHand(t)
	r := newRig(t, setup{url: provider.url("http"), config: "timeouts: {shutdown: 300ms}", waits: http1.Waits{Linger: 400 * time.Millisecond}})
	caller := r.dial().write(head("/v1/files", flood))
	sent := upload(caller, flood)
	provider.accept().request()
	done := r.shutDown(t.Context())
	caller.answer().finish().want(502).wantText("shutting down")
	await(t, "Shutdown", done)
	equal(t, "the upload is cut or drained", !errors.Is(await(t, "the upload", sent), os.ErrDeadlineExceeded), true)
}

func TestReloadRefusesAFileThatIsEmpty(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	check(os.Truncate(r.file, 0))
	equal(t, "the error names the cause", strings.Contains(fmt.Sprint(r.Reload()), "the file is empty"), true)
	r.chat(false).want(200)
}

func TestReloadKeepsWarmConnections(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.chat(false).want(200)
	r.configure("inline_outcome: true")
	equal(t, "Reload", r.Reload(), nil)
	r.chat(false).want(200)
	equal(t, "the connection", r.received(1).RemoteAddr, r.received(0).RemoteAddr)
}

func TestTheDrainAnswersAConnectionThatWasKeptAlive(t *testing.T) {
	t.Parallel()
	held, open := gated(says(hello, true), 2)
	r := newRig(t, setup{waits: http1.Waits{NextRequest: long}, scripts: scripts(says(hello, false), held, says(hello, false))})
	idle, busy := r.dial(), r.dial()
	idle.write(posting(chatPath, question(false))).answer().finish().want(200)
	stream := busy.write(posting(chatPath, question(true))).answer().until("Hello")
	stopped := make(chan struct{})
	go func() {
		r.Shutdown(t.Context())
		close(stopped)
	}()
	eventually(r.wire.Draining.Load)
	open()
	equal(t, "the stream says close", stream.finish().want(200).Close, false)
	time.Sleep(50 * time.Millisecond)
	for _, caller := range []*wire{idle, busy} {
		equal(t, "the answer says close", caller.write(posting(chatPath, question(false))).answer().finish().want(200).Close, true)
		caller.wantClosed()
	}
	await(t, "the shutdown", stopped)
}
