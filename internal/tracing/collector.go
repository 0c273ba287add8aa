package tracing

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http/httpproxy"
)

// collector is where spans go, and how.
type collector struct {
	url     *url.URL
	header  http.Header
	gzip    bool
	timeout time.Duration // for a batch with its retries; 0 is none
	tls     *tls.Config
	proxy   *url.URL // nil is none
}

const (
	anySignal  = "OTEL_EXPORTER_OTLP_"
	onlyTraces = anySignal + "TRACES_"
)

// option returns the variable that decides one of the exporter's options, and its value.
func (e environment) option(suffix string) (name, value string) {
	name = onlyTraces + suffix
	if e.get(name) == "" {
		name = anySignal + suffix
	}
	return name, e.get(name)
}

func (e environment) collector() (c collector, err error) {
	if name, protocol := e.option("PROTOCOL"); protocol != "" && !strings.EqualFold(protocol, "http/protobuf") {
		return c, errors.New(name + ": only http/protobuf is supported, which collectors usually take on port 4318")
	}
	c.url, err = e.endpoint()
	if err != nil {
		return c, err
	}
	c.header, err = e.headers()
	if err != nil {
		return c, err
	}
	c.proxy, err = e.proxyFor(c.url)
	if err != nil {
		return c, err
	}
	c.tls = &tls.Config{}
	c.tls.RootCAs, err = e.roots()
	if err != nil {
		return c, err
	}
	c.tls.Certificates, err = e.clientCertificates()
	timeout, _ := e.option("TIMEOUT")
	c.timeout, c.gzip = e.milliseconds(timeout, 10_000, 0), e.compresses()
	return c, err
}

func (e environment) endpoint() (*url.URL, error) {
	name, value := e.option("ENDPOINT")
	u, err := url.Parse(cmp.Or(value, "http://localhost:4318"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New(name + ": not an http or https URL, such as http://collector:4318")
	}
	u.Path = cmp.Or(u.Path, "/")
	if !strings.HasPrefix(name, onlyTraces) {
		u = u.JoinPath("v1/traces")
	}
	return u, nil
}

func (e environment) headers() (http.Header, error) {
	name, value := e.option("HEADERS")
	pairs, valid := splitPairs(value)
	if !valid {
		return nil, errors.New(name + ": not " + pairsRule)
	}
	header := http.Header{}
	for i, p := range pairs {
		if !httpguts.ValidHeaderFieldName(p.key) || !httpguts.ValidHeaderFieldValue(p.value) {
			return nil, fmt.Errorf("%s: pair %d is not a valid HTTP header", name, i+1)
		}
		header.Set(p.key, p.value)
	}
	return header, nil
}

func (e environment) compresses() bool {
	name, value := e.option("COMPRESSION")
	gzip := strings.EqualFold(value, "gzip")
	if !gzip && value != "" && !strings.EqualFold(value, "none") {
		e.ignore(name, "gzip or none")
	}
	return gzip
}

func (e environment) proxyFor(endpoint *url.URL) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(e.get(name), e.get(strings.ToLower(name))) }
	rules := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	return rules.ProxyFunc()(endpoint)
}

// roots returns the certificates to trust, or nil for the system's.
func (e environment) roots() (*x509.CertPool, error) {
	name, path := e.option("CERTIFICATE")
	if path == "" {
		return nil, nil
	}
	pem, err := readFile(name, path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New(name + ": the file has no PEM certificate")
	}
	return roots, nil
}

func (e environment) clientCertificates() ([]tls.Certificate, error) {
	certName, certPath := e.option("CLIENT_CERTIFICATE")
	keyName, keyPath := e.option("CLIENT_KEY")
	switch {
	case certPath == "" && keyPath == "":
		return nil, nil
	case certPath == "" || keyPath == "":
		return nil, errors.New(certName + " and " + keyName + ": set both or neither")
	}
	certPEM, certErr := readFile(certName, certPath)
	keyPEM, keyErr := readFile(keyName, keyPath)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", certName, keyName, err)
	}
	return []tls.Certificate{certificate}, nil
}

// readFile leaves the path out of its error, since a key is easily put in the place of its path.
func readFile(variable, path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("%s: reading the file: %w", variable, failure.Err)
	}
	return data, err
}
