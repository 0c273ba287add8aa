// Package demo runs the real proxy in front of a provider that misbehaves on
// request, and shows each fault before and after.
package demo

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/proxy"
)

// config has one provider under four names, so that a dashboard has some to compare.
// The last has what --recover sets.
const config = `
default_provider: demo
providers:
  demo: {base_url: %[1]s/v1}
  slow: {base_url: %[1]s/v1}
  native: {base_url: %[1]s/v1}
  recover:
    base_url: %[1]s/recover/v1
    recover: {attempts: 3, hold: calls, continue: true, lift_calls: true, check_calls: true, stop_loops: true}
prices:
  "*": {input: 2.5, cached_input: 1.25, output: 10}
timeouts: {shutdown: 1s}
log: {level: error, format: console}
`

// Run prints the tour to out, then serves until ctx ends. It sets options.Config
// itself. With keepCalling it goes on calling the proxy after the tour.
func Run(ctx context.Context, out io.Writer, options proxy.Options, keepCalling bool) error {
	provider, err := fakellm.Start(newModels().answer)
	if err != nil {
		return err
	}
	defer provider.Close()
	options.Config = fmt.Appendf(nil, config, provider.URL)
	server, err := proxy.Start(options)
	if err != nil {
		return err
	}
	defer server.Shutdown(context.WithoutCancel(ctx))

	c := &client{Client: http.Client{Transport: new(http.Transport)}, ctx: ctx}
	defer c.CloseIdleConnections()
	t := tour{client: c, out: out, provider: provider.URL, proxy: localURL(server.Addr()), admin: localURL(server.AdminAddr())}
	if err := t.run(); err != nil && ctx.Err() == nil {
		return err
	}
	if keepCalling {
		traffic(c, t.proxy)
	}
	<-ctx.Done()
	return nil
}

// localURL returns the URL at which this machine reaches a listener.
func localURL(address string) string {
	if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return "http://" + address
}
