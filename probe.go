package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/probe"
)

func defineProbe(flags *pflag.FlagSet) func() error {
	path, options := "", probe.Options{Timeout: 2 * time.Minute, Progress: os.Stderr}
	envFlag(flags, &path, "config", "The YAML config `FILE` that has the provider. Without one, every preset is a provider")
	upstream := flags.String("upstream", "", "Base `URL` of a server to probe, in place of a provider. No config is read.")
	flags.StringVar(&options.Model, "model", "", "The `MODEL` to probe.")
	flags.StringVar(&options.API, "api", "chat", "The `API` to call: "+probe.APINames+".")
	keyEnv := flags.String("key-env", "", "The `NAME` of the variable with the key, if the provider has no api_key_env.")
	asJSON := flags.Bool("json", false, "Print the report as JSON.")
	return func() (err error) {
		switch {
		case (flags.Arg(0) == "") == (*upstream == ""):
			return usageError("name either a provider or --upstream=URL")
		case options.Model == "":
			return usageError("missing flags: --model=MODEL")
		}
		options.Provider, err = providerToProbe(path, flags.Arg(0), *upstream)
		if err != nil {
			return err
		}
		options.Key, options.KeyEnv, err = keyToProbeWith(options.Provider, *keyEnv)
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		defer stop()
		report, err := probe.Run(ctx, options)
		switch {
		case errors.Is(err, probe.ErrAPI):
			return usageError("--api: " + err.Error())
		case err != nil:
			return err
		case *asJSON:
			return json.NewEncoder(os.Stdout).Encode(report)
		}
		_, err = fmt.Print(report.Text())
		return err
	}
}

// providerToProbe reads no file for an upstream, since the file's key is meant for another server.
func providerToProbe(path, name, upstream string) (*config.Provider, error) {
	if upstream != "" {
		path, name = "", "default"
	}
	loaded, err := config.Load(path, config.Overrides{Upstream: upstream, CheckOnly: true}, os.Getenv)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range loaded.Providers {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, usageError("no such provider; give --upstream=URL, or one of " + strings.Join(names, ", "))
}

// keyToProbeWith returns a key and its variable. Its errors never repeat keyEnv, which may be a key given by mistake.
func keyToProbeWith(p *config.Provider, keyEnv string) (key, variable string, err error) {
	key = strings.TrimSpace(os.Getenv(keyEnv))
	switch {
	case p.MissingKey != "":
		return "", "", errors.New(p.MissingKey)
	case p.KeyEnv != "":
		return p.Key, p.KeyEnv, nil
	case keyEnv != "" && key == "":
		return "", "", usageError("--key-env: must be the name of a variable that is set")
	case strings.ContainsFunc(key, unicode.IsControl):
		return "", "", usageError("--key-env: the key has a line break or control character")
	}
	return key, keyEnv, nil
}
