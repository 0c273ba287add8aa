//go:build deploy

package deploy

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

// crowd is how many callers connect. This process and the proxy each need up to twice as many descriptors.
const crowd = 9000

const chatPath = "/v1/chat/completions"

func posting(path string, length int, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: proxy\r\nContent-Length: %d\r\n\r\n%s", path, length, body)
}

func streamRequest(promptSize int) string {
	body := fakellm.Chat.Request(strings.Repeat("y", promptSize), true)
	return posting(chatPath, len(body), string(body))
}

// startEndless starts an HTTPS provider whose streams begin and never end. It returns the variable that trusts it.
func startEndless(t *testing.T) (url, trust string) {
	script := fakellm.Chat.Script(fakellm.Reply{Text: []string{"Hello"}}, true)
	script.Parts, script.End = script.Parts[:2], fakellm.Hang
	provider, err := fakellm.StartTLS(fakellm.Always(script))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Close)
	return provider.URL, "SSL_CERT_FILE=" + write(t, "provider.pem", string(provider.CertPEM))
}

// send opens a connection that lasts until the test ends, and writes to it. With no trust it is plain.
func send(t *testing.T, address string, trust *tls.Config, text string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	if trust != nil {
		conn = tls.Client(conn, trust)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, err = io.WriteString(conn, text)
	return conn, err
}

// openStream leaves a stream open. If the call is overloaded, it reports false.
func openStream(t *testing.T, address string, trust *tls.Config, request string) (bool, error) {
	conn, err := send(t, address, trust, request)
	if err != nil {
		return false, err
	}
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // with the connection
	switch {
	case err != nil:
		return false, err
	case answer.StatusCode == http.StatusOK:
		return true, nil
	case answer.StatusCode == http.StatusServiceUnavailable && answer.Header.Get("Retry-After") != "":
		return false, conn.Close()
	}
	return false, fmt.Errorf("status %d", answer.StatusCode)
}

// inCrowd runs a step for each caller, a few at a time.
func inCrowd(t *testing.T, step func() error) {
	const atOnce = 20
	var callers sync.WaitGroup
	for range atOnce {
		callers.Go(func() {
			for range crowd / atOnce {
				if err := step(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	callers.Wait()
}

func TestTheManifestsHoldACrowdOfStalledUploads(t *testing.T) {
	part := strings.Repeat(" ", 59_000)
	for _, manifest := range []string{"sidecar", "shared"} {
		for name, upload := range map[string]string{
			"calls": posting(chatPath, 60_000, part), "uninspected": posting("/v1/files", 1_000_000, part),
		} {
			t.Run(manifest+"/"+name, func(t *testing.T) {
				provider, trust := startEndless(t)
				proxy := startAsIn(t, manifest, provider, "", trust)
				inCrowd(t, func() error {
					_, err := send(t, proxy.address, nil, upload)
					return err
				})
				eventually(t, func() error {
					served, err := openStream(t, proxy.address, nil, streamRequest(100))
					if err == nil && !served {
						return fmt.Errorf("a small call is refused beside %d stalled uploads", crowd)
					}
					return err
				})
				proxy.wantWithinLimit(t, 1, 1)
			})
		}
	}
}

func TestTheManifestsHoldACrowdOfTLSStreams(t *testing.T) {
	cert, err := fakellm.NewCertificate()
	if err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf("tls: {cert_file: %q, key_file: %q}", write(t, "cert.pem", string(cert.CertPEM)), write(t, "key.pem", string(cert.KeyPEM)))
	caller, request := fakellm.ClientConfig(cert.CertPEM), streamRequest(60_000)
	caller.ServerName = "localhost"
	for _, manifest := range []string{"sidecar", "shared"} {
		t.Run(manifest, func(t *testing.T) {
			provider, trust := startEndless(t)
			proxy := startAsIn(t, manifest, provider, config, trust)
			var open atomic.Int32
			inCrowd(t, func() error {
				served, err := openStream(t, proxy.address, caller, request)
				if served {
					open.Add(1)
				}
				return err
			})
			proxy.wantWithinLimit(t, int(open.Load()), 1500)
		})
	}
}
