package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
)

// Exit is how a command ended.
type Exit struct {
	Status      int
	interrupted bool // SIGINT killed it in a terminal's foreground
}

// Run runs the command behind the proxy at this URL. If it cannot be started, the status is the
// one that a shell gives.
func (s *Scope) Run(args []string, proxy string) (Exit, error) {
	args = s.arguments(args, proxy)
	cmd := exec.Command(args[0], args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) { // as in a shell, PATH may name the working directory
		cmd.Err = nil
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdin, os.Stdout, os.Stderr, append(os.Environ(), s.variables(proxy)...)
	// Signals are caught and not ignored, since the command would inherit that.
	signals := make(chan os.Signal, 16)
	for _, caught := range caughtSignals {
		if !signal.Ignored(caught) {
			signal.Notify(signals, caught)
		}
	}
	err := cmd.Start()
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return Exit{Status: 127}, fmt.Errorf("finishline: %q: command not found", args[0])
	case err != nil:
		return Exit{Status: 126}, fmt.Errorf("finishline: %w", err)
	}
	return wait(cmd, signals)
}
