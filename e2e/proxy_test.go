package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const idHeader = "Finishline-Invocation-Id"

// endpoint is where a client is pointed: a proxy, or a provider itself.
type endpoint struct {
	url       string
	transport *http.Transport
}

func newEndpoint(t *testing.T, url string, certPEM []byte) endpoint {
	transport := &http.Transport{}
	if certPEM != nil {
		transport.TLSClientConfig = fakellm.ClientConfig(certPEM)
	}
	t.Cleanup(transport.CloseIdleConnections)
	return endpoint{url: url, transport: transport}
}

// proxy is a running finishline.
type proxy struct {
	endpoint
	*process
}

// startProxy serves in front of p alone. settings is more YAML for the config.
func startProxy(t *testing.T, p *provider, settings string, flags ...string) *proxy {
	t.Helper()
	return startProxyWith(t, onlyProvider("fake", p.url)+settings, flags...)
}

// startProxyWith takes all of the config but its addresses. It must name its providers.
func startProxyWith(t *testing.T, settings string, flags ...string) *proxy {
	t.Helper()
	return launchProxy(t, binary, settings, "http", nil, flags...)
}

func onlyProvider(name, url string) string {
	return fmt.Sprintf("providers: {%s: {base_url: %q}}\n", name, url)
}

func startTLSProxy(t *testing.T, p *provider, settings string) *proxy {
	t.Helper()
	certificate, err := fakellm.NewCertificate()
	must(t, err)
	settings += fmt.Sprintf("\ntls: {cert_file: %q, key_file: %q}",
		writeFile(t, "cert.pem", certificate.CertPEM), writeFile(t, "key.pem", certificate.KeyPEM))
	return launchProxy(t, binary, onlyProvider("fake", p.url)+settings, "https", certificate.CertPEM)
}

func launchProxy(t *testing.T, program, settings, scheme string, certPEM []byte, flags ...string) *proxy {
	t.Helper()
	addresses := freeAddresses(t, 2)
	config := fmt.Appendf(nil, "listen: %s\nadmin_listen: %s\n%s\n", addresses[0], addresses[1], settings)
	args := append([]string{"--config", writeFile(t, "finishline.yaml", config)}, flags...)
	child := start(t, command(t.Context(), program, args...))
	child.awaitListener(t, addresses[0])
	return &proxy{endpoint: newEndpoint(t, scheme+"://"+addresses[0], certPEM), process: child}
}

// route is the base URL for an SDK that is to reach the provider through p.
func (p *proxy) route() endpoint { return endpoint{url: p.url + "/fake", transport: p.transport} }

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// invocation is the part of the invocation JSON that the tests look at.
type invocation struct {
	Status     string
	StopReason string `json:"stop_reason"`
	Error      struct {
		Code    string
		Details struct{ Reason string }
	}
	Usage struct {
		ModelCalls int `json:"model_calls"`
	}
	Messages []struct {
		Provider string
		Repairs  []string
		Attempts []attempt

		NotRecovered string `json:"not_recovered"`
	}
	Session struct {
		Cost json.Number `json:"estimated_cost_usd"`
	}
}

// attempt is a request that failed, and was followed by another.
type attempt struct{ Provider, Action string }

// outcome is the status, followed by any stop reason or error code.
func (inv invocation) outcome() string {
	return strings.TrimSpace(inv.Status + " " + inv.StopReason + inv.Error.Code)
}

// control calls a route under /v1/invocations/ and returns the HTTP status.
func (p *proxy) control(t *testing.T, method, path string) (inv invocation, status int) {
	t.Helper()
	return p.controlWith(t, method, path, "")
}

func (p *proxy) controlWith(t *testing.T, method, path, body string) (inv invocation, status int) {
	t.Helper()
	request, err := http.NewRequestWithContext(bounded(t), method, p.url+"/v1/invocations/"+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+apiKey)
	response, err := p.transport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		must(t, json.NewDecoder(response.Body).Decode(&inv))
	}
	return inv, response.StatusCode
}

// signal sends "interrupt" or "cancel".
func (p *proxy) signal(t *testing.T, id, verb string) {
	t.Helper()
	if _, status := p.control(t, http.MethodPost, id+"/"+verb); status != http.StatusOK {
		t.Fatalf("%s answered %d", verb, status)
	}
}

func (p *proxy) wantOutcome(t *testing.T, id, want string) invocation {
	t.Helper()
	inv, status := p.control(t, http.MethodGet, id)
	if inv.outcome() != want {
		t.Errorf("the invocation is %q (HTTP %d), want %q", inv.outcome(), status, want)
	}
	return inv
}
