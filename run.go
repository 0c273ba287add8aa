package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/finishline/finishline/internal/launch"
	"github.com/finishline/finishline/proxy"
)

// exitStatus ends the program with this status, and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func defineRun(flags *pflag.FlagSet) func() error {
	const anyPort = "127.0.0.1:0"
	options := proxy.Options{Version: buildVersion(), Listen: anyPort, AdminListen: anyPort, Log: io.Discard}
	flags.SetInterspersed(false) // the command's flags are its own, even with no --
	envFlag(flags, &options.ConfigFile, "config", configHelp)
	providerFlags(flags, &options.Upstream, &options.Hold, &options.Observe)
	return func() error {
		silenceOTel()
		scope := launch.NewScope(os.Getenv, options.Upstream != "")
		options.Command, options.Recover = scope, !options.Observe
		server, err := proxy.Start(options)
		if err != nil {
			return err
		}
		exit, err := scope.Run(flags.Args(), "http://"+server.Addr())
		// A call that is still open has lost its caller, or belongs to a process that the command left running.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		server.Shutdown(ctx)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		} else {
			fmt.Fprint(os.Stderr, scope.Tally.Summary(options.Observe))
		}
		exit.PassOnInterrupt()
		return exitStatus(exit.Status)
	}
}
