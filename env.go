package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// envFlag adds a flag that a variable can also set: FINISHLINE_A_B for --a-b.
// The word of help in backquotes names the value.
func envFlag(flags *pflag.FlagSet, value *string, name, help string) {
	variable := variableFor(name)
	flags.StringVar(value, name, "", help+" ($"+variable+").")
	if text, ok := os.LookupEnv(variable); ok {
		_ = flags.Set(name, text) // any text is a valid string
	}
}

// envSwitch is like envFlag, for a flag that needs no value.
func envSwitch(flags *pflag.FlagSet, value *bool, name, help string) {
	flags.BoolVar(value, name, false, help+" ($"+variableFor(name)+").")
	flags.Lookup(name).Annotations = map[string][]string{fromEnv: nil}
}

// fromEnv marks the flags that readSwitches sets.
const fromEnv = "env"

// readSwitches gives each envSwitch that the command line left out its variable's value.
func readSwitches(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableFor(flag.Name)
		text := strings.TrimSpace(os.Getenv(variable))
		if _, ok := flag.Annotations[fromEnv]; !ok || flag.Changed || text == "" {
			return
		}
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			_ = flag.Value.Set("true")
		case "false", "no", "off", "0":
		default:
			err = usageError(fmt.Sprintf("%s: %q: must be true or false", variable, text))
		}
	})
	return err
}

func variableFor(flag string) string {
	return "FINISHLINE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}
