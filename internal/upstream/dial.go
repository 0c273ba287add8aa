package upstream

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/finishline/finishline/internal/sock"
)

// Dial opens a new connection. ctx bounds the whole of it: DNS, any proxy's
// tunnel and the TLS handshake.
func (p *Pool) Dial(ctx context.Context) (conn *Conn, err error) {
	// Dialling and handshakes need a deep stack, which a stream's goroutine would
	// otherwise keep for as long as it lives.
	var dialling sync.WaitGroup
	dialling.Go(func() { conn, err = p.dial(ctx) })
	dialling.Wait()
	return conn, err
}

func (p *Pool) dial(ctx context.Context) (*Conn, error) {
	address := p.address
	if p.proxy != nil {
		address = net.JoinHostPort(p.proxy.Hostname(), cmp.Or(p.proxy.Port(), proxyPorts[p.proxy.Scheme]))
	}
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = tcp.Close() })
	c, err := p.establish(tcp.(*net.TCPConn))
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = tcp.Close()
		return nil, err
	}
	return c, nil
}

func (p *Pool) establish(tcp *net.TCPConn) (*Conn, error) {
	socket, err := sock.Wrap(tcp, time.Hour) // until the first request sets its own
	if err != nil {
		return nil, err
	}
	c := &Conn{pool: p, socket: socket}
	if p.tls == nil {
		return c, nil
	}
	c.under.Conn = socket
	var carrier net.Conn = &c.under
	if p.proxy != nil {
		carrier, err = p.tunnel(carrier)
		if err != nil {
			return nil, fmt.Errorf("HTTPS_PROXY: %w", err)
		}
	}
	c.tls = tls.Client(carrier, p.tls)
	return c, c.tls.Handshake()
}

// proxyPorts has the default port of each kind of proxy.
var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// errBadProxy does not quote the value, which may hold a password.
var errBadProxy = errors.New("HTTPS_PROXY is not a valid http, https or socks5 URL; percent-encode any punctuation in its password")

// proxyFor returns the proxy through which to reach an HTTPS origin, or nil.
func proxyFor(origin *url.URL, getenv func(string) string) (*url.URL, error) {
	// httpproxy is asked only about NO_PROXY: given a bad URL, it would go direct.
	rules := httpproxy.Config{HTTPSProxy: "any", NoProxy: cmp.Or(getenv("NO_PROXY"), getenv("no_proxy"))}
	value := cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy"))
	if used, err := rules.ProxyFunc()(origin); used == nil || value == "" {
		return nil, err
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || proxyPorts[u.Scheme] == "" {
		return nil, errBadProxy
	}
	return u, nil
}

// tunnel asks the proxy at the other end of conn for a way to the origin.
func (p *Pool) tunnel(conn net.Conn) (net.Conn, error) {
	switch p.proxy.Scheme {
	case "socks5", "socks5h":
		socks, err := proxy.FromURL(p.proxy, dialled{conn})
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", p.address)
	case "https":
		conn = tls.Client(conn, &tls.Config{ServerName: p.proxy.Hostname()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: p.address}, Host: p.address, Header: http.Header{}}
	if user := p.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	// The origin says nothing until our handshake, so no byte of its is buffered here.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHead)), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("CONNECT was answered with status %d", response.StatusCode)
	}
	return conn, nil
}

// dialled is a dialler whose connection is already made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
