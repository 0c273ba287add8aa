// Command finishline is a reverse proxy that makes the end of an LLM response
// trustworthy.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/demo"
	"github.com/finishline/finishline/internal/explain"
	"github.com/finishline/finishline/internal/tracing"
	"github.com/finishline/finishline/proxy"
)

// version is set by the release build.
var version string

// A subcommand's define adds its flags, and returns what to run once they are parsed.
type subcommand struct {
	name, usage, summary string
	minArgs, maxArgs     int
	define               func(*pflag.FlagSet) (run func() error)
}

// The first subcommand is the default.
var subcommands = []subcommand{
	{"serve", "[flags]", "Run the proxy. This is the default command.", 0, 0, defineServe},
	{"run", "[flags] -- COMMAND...", "Run a program, such as an agent, behind a proxy with recovery.\n" +
		"It sets the SDKs' base URL variables, and sums up the calls at the end.", 1, math.MaxInt, defineRun},
	{"demo", "[flags]", "Show each fault before and after, with a built-in provider, and keep serving.", 0, 0, defineDemo},
	{"probe", "[provider] --model MODEL [flags]", "Grade how a real model ends its responses, with at most 20 billed requests.\n" +
		"--upstream may name a server in place of [provider].", 0, 1, defineProbe},
	{"check", "<file> [flags]", "Validate a config file.\n--config may name it in place of <file>.", 0, 1, defineCheck},
	{"explain", "<file> [flags]", "Say how a saved response ended, and what would be repaired.\n" +
		"<file> is a response body or stream, with or without the head that curl -i\nprints. - is standard input.", 1, 1, defineExplain},
}

func providerFlags(flags *pflag.FlagSet, upstream, hold *string, observes *bool) {
	envFlag(flags, upstream, "upstream", "Base `URL` of the default provider")
	envFlag(flags, hold, "hold", "The `LEVEL` of output that waits, so that a cut in it can be retried: none, calls, reasoning or all")
	envSwitch(flags, observes, "observe", "Change nothing, and only count and log what would have been repaired or failed")
}

func recoverFlag(flags *pflag.FlagSet, recovers *bool) {
	envSwitch(flags, recovers, "recover", "Retry a failed answer up to twice, carry on a cut one, stop a loop, and hold, lift and check tool calls. A retry may be billed")
}

const configHelp = "YAML config `FILE`. Without one, every preset is a provider"

func addressFlags(flags *pflag.FlagSet, listen, adminListen *string) {
	envFlag(flags, listen, "listen", "`ADDR` for callers, by default 127.0.0.1:8787")
	envFlag(flags, adminListen, "admin-listen", "`ADDR` for the admin page, /metrics and the health checks, by default 127.0.0.1:8788")
}

func defineServe(flags *pflag.FlagSet) func() error {
	options := proxy.Options{Version: buildVersion()}
	envFlag(flags, &options.ConfigFile, "config", configHelp)
	addressFlags(flags, &options.Listen, &options.AdminListen)
	recoverFlag(flags, &options.Recover)
	providerFlags(flags, &options.Upstream, &options.Hold, &options.Observe)
	return func() error {
		signal.Ignore(syscall.SIGPIPE) // a closed stderr loses only the log
		silenceOTel()
		signals := make(chan os.Signal, 4)
		signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, os.Interrupt)
		server, err := proxy.Start(options)
		if err != nil {
			return err
		}
		for <-signals == syscall.SIGHUP {
			_ = server.Reload() // it logs a failure and keeps the old config
		}
		// A second signal cuts the open calls without waiting for them.
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		defer stop()
		server.Shutdown(ctx)
		return nil
	}
}

// silenceOTel keeps the SDK from repeating a bad OTEL_* variable's warning as plain text, which a JSON log cannot have.
func silenceOTel() {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {}))
	otel.SetLogger(logr.Discard())
}

func defineDemo(flags *pflag.FlagSet) func() error {
	options := proxy.Options{Version: buildVersion()}
	addressFlags(flags, &options.Listen, &options.AdminListen)
	traffic := flags.Bool("traffic", false, "Keep sending varied calls, to fill a dashboard.")
	return func() error {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		defer stop()
		return demo.Run(ctx, os.Stdout, options, *traffic)
	}
}

func defineCheck(flags *pflag.FlagSet) func() error {
	path, overrides := "", config.Overrides{CheckOnly: true}
	envFlag(flags, &path, "config", "The YAML config `FILE` to validate")
	addressFlags(flags, &overrides.Listen, &overrides.AdminListen)
	recoverFlag(flags, &overrides.Recover)
	providerFlags(flags, &overrides.Upstream, &overrides.Hold, &overrides.Observe)
	return func() error {
		switch file := flags.Arg(0); {
		case file == "" && !flags.Changed("config"):
			return usageError("missing flags: --config=FILE, or name the file: check FILE")
		case file == "":
		case path != file && path != os.Getenv("FINISHLINE_CONFIG"):
			return usageError("<file> and --config name different files")
		default:
			path = file
		}
		loaded, err := config.Load(path, overrides, os.Getenv)
		if err != nil {
			return err
		}
		warnings := loaded.Warnings
		if loaded.Tracing {
			ignored, err := tracing.Check()
			if err != nil {
				return fmt.Errorf("tracing: %w", err)
			}
			warnings = append(warnings, ignored...)
		}
		for _, warning := range warnings {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
		fmt.Printf("%s is valid; providers: %d\n", path, len(loaded.Providers))
		return nil
	}
}

func defineExplain(flags *pflag.FlagSet) func() error {
	api := flags.String("api", "", "The response's `API`, if its content does not show it: "+explain.APINames()+".")
	asJSON := flags.Bool("json", false, "Print the invocation as JSON.")
	requestPath := flags.String("request", "", "The `FILE` with the request's body, for the rules that need its cap, tools, stop sequences or promised JSON.")
	return func() error {
		if *requestPath == "-" && flags.Arg(0) == "-" {
			return usageError("<file> and --request cannot both be standard input")
		}
		file, err := openInput(flags.Arg(0))
		if err != nil {
			return usageError("<file>: " + err.Error())
		}
		defer file.Close()
		var request io.ReadCloser
		if flags.Changed("request") {
			request, err = openInput(*requestPath)
			if err != nil {
				return usageError("--request: " + err.Error())
			}
			defer request.Close()
		}
		explanation, err := explain.Response(file, *api, request)
		switch {
		case errors.Is(err, explain.ErrRequest):
			return fmt.Errorf("%s: %w", *requestPath, err)
		case err != nil:
			return fmt.Errorf("%s: %w", file.Name(), err)
		case *asJSON:
			_, err = fmt.Printf("%s\n", explanation.JSON())
		default:
			_, err = fmt.Print(explanation.Text())
		}
		return err
	}
}

// openInput opens a file, or standard input for "-".
func openInput(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return cmp.Or(version, "dev")
}

// usageError is a mistake in the command line.
type usageError string

func (e usageError) Error() string { return "finishline: error: " + string(e) }

// flagSet returns the subcommand's flags, with those that every one has.
func (c subcommand) flagSet() (flags *pflag.FlagSet, run func() error) {
	flags = pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.BoolP("help", "h", false, "Show this help.")
	flags.Bool("version", false, "Print the version.")
	return flags, c.define(flags)
}

// flagHelp lists the flags, without the optional value that pflag shows after each switch.
func flagHelp(flags *pflag.FlagSet) string {
	const optional = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsagesWrapped(80), optional, strings.Repeat(" ", len(optional)))
}

// choose takes the subcommand's name from the start of args, if it is there.
func choose(args []string) (c subcommand, rest []string, named bool) {
	if len(args) == 0 {
		return subcommands[0], nil, false
	}
	if args[0] == "help" || args[0] == "version" {
		c, rest, named = choose(args[1:])
		return c, append([]string{"--" + args[0]}, rest...), named
	}
	for _, c := range subcommands {
		if c.name == args[0] {
			return c, args[1:], true
		}
	}
	return subcommands[0], args, false
}

func execute(args []string) error {
	c, args, named := choose(args)
	flags, run := c.flagSet()
	if err := flags.Parse(args); err != nil {
		return usageError(err.Error())
	}
	switch {
	case flags.NArg() > c.maxArgs:
		return usageError("unexpected argument " + flags.Arg(c.maxArgs))
	case flags.Changed("help") && named:
		fmt.Printf("Usage: finishline %s %s\n\n%s\n\nFlags:\n%s", c.name, c.usage, c.summary, flagHelp(flags))
	case flags.Changed("help"):
		fmt.Print("Usage: finishline <command> [flags]\n\nA reverse proxy that makes the end of an LLM response trustworthy.\n\nCommands:\n")
		for _, c := range subcommands {
			firstLine, _, _ := strings.Cut(c.summary, "\n")
			fmt.Printf("  %-9s%s\n", c.name, firstLine)
		}
		fmt.Print("  help     Show this help, or that of a command.\n  version  Print the version.\n")
		fmt.Printf("\nFlags of %s:\n%s\nRun \"finishline help <command>\" for more information on a command.\n", c.name, flagHelp(flags))
	case flags.Changed("version"):
		fmt.Println("finishline", buildVersion())
	case flags.NArg() < c.minArgs:
		return usageError("expected " + c.name + " " + c.usage)
	default:
		if err := readSwitches(flags); err != nil {
			return err
		}
		return run()
	}
	return nil
}

func main() {
	err := execute(os.Args[1:])
	if err == nil {
		return
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	fmt.Fprintln(os.Stderr, err)
	if _, ok := errors.AsType[usageError](err); ok {
		os.Exit(2)
	}
	os.Exit(1)
}
