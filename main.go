// Command finishline is a reverse proxy that makes the end of an LLM response
// trustworthy.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/demo"
	"github.com/finishline/finishline/internal/explain"
	"github.com/finishline/finishline/proxy"
)

// version is set by the release build.
var version string

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve   serveCommand   `cmd:"" default:"withargs" help:"Run the proxy. This is the default command, and takes --config, --listen, --admin-listen and --upstream."`
	Demo    demoCommand    `cmd:"" help:"Show each fault before and after, with a built-in provider, and keep serving."`
	Check   checkCommand   `cmd:"" help:"Validate a config file."`
	Explain explainCommand `cmd:"" help:"Say how a saved response ended, and what would be repaired."`
}

// Addresses are the flags of the commands that listen.
type Addresses struct {
	Listen      string `env:"FINISHLINE_LISTEN" placeholder:"ADDR" help:"Address for callers (default 127.0.0.1:8787)."`
	AdminListen string `env:"FINISHLINE_ADMIN_LISTEN" placeholder:"ADDR" help:"Address for /metrics, /healthz and /readyz (default 127.0.0.1:8788)."`
}

type serveCommand struct {
	Config string `env:"FINISHLINE_CONFIG" placeholder:"FILE" help:"YAML config. Without one, every preset is a provider."`
	Addresses
	Upstream string `env:"FINISHLINE_UPSTREAM" placeholder:"URL" help:"Base URL of the default provider."`
}

func (c *serveCommand) Run() error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, os.Interrupt)
	server, err := proxy.Start(proxy.Options{
		ConfigFile: c.Config, Listen: c.Listen, AdminListen: c.AdminListen, Upstream: c.Upstream, Version: buildVersion(),
	})
	if err != nil {
		return err
	}
	for <-signals == syscall.SIGHUP {
		_ = server.Reload() // it logs a failure and keeps the old config
	}
	// A second signal cuts the open calls without waiting for them.
	impatient, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	server.Shutdown(impatient)
	return nil
}

type demoCommand struct {
	Addresses
	Traffic bool `help:"Keep sending varied calls, to fill a dashboard."`
}

func (c *demoCommand) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	return demo.Run(ctx, os.Stdout, demo.Options{Listen: c.Listen, AdminListen: c.AdminListen, Version: buildVersion(), Traffic: c.Traffic})
}

type checkCommand struct {
	Config string `env:"FINISHLINE_CONFIG" required:"" placeholder:"FILE" help:"The YAML config to validate."`
	Addresses
	Upstream string `env:"FINISHLINE_UPSTREAM" placeholder:"URL" help:"Base URL of the default provider."`
}

func (c *checkCommand) Run() error {
	overrides := config.Overrides{Listen: c.Listen, AdminListen: c.AdminListen, Upstream: c.Upstream, CheckOnly: true}
	loaded, err := config.Load(c.Config, overrides, os.Getenv)
	if err != nil {
		return err
	}
	for _, warning := range loaded.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning)
	}
	fmt.Printf("%s is valid; providers: %d\n", c.Config, len(loaded.Providers))
	return nil
}

type explainCommand struct {
	API  string   `placeholder:"API" help:"The response's API, if its content does not show it: ${apis}."`
	JSON bool     `help:"Print the invocation as JSON."`
	File *os.File `arg:"" help:"A response body or stream, with or without the head that curl -i prints. - is standard input."`
}

func (c *explainCommand) Run() error {
	defer c.File.Close()
	explanation, err := explain.Response(c.File, c.API)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", c.File.Name(), err)
	case c.JSON:
		_, err = fmt.Printf("%s\n", explanation.JSON())
	default:
		_, err = fmt.Print(explanation.Text())
	}
	return err
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	if version == "" {
		return "dev"
	}
	return version
}

func newParser() *kong.Kong {
	return kong.Must(new(commands), kong.Name("finishline"),
		kong.Description("A reverse proxy that makes the end of an LLM response trustworthy."),
		kong.Vars{"version": "finishline " + buildVersion(), "apis": explain.APINames()},
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true, Compact: true}))
}

func main() {
	parser := newParser()
	ctx, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	if err := ctx.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
