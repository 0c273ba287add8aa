//go:build !unix

package launch

import (
	"os"
	"os/exec"
)

// The console sends Ctrl-C to the command too.
var caughtSignals = []os.Signal{os.Interrupt}

func wait(cmd *exec.Cmd, _ <-chan os.Signal) (Exit, error) {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return Exit{Status: 1}, err
	}
	return Exit{Status: cmd.ProcessState.ExitCode()}, nil
}

// PassOnInterrupt has nothing to do where a process cannot end by a signal.
func (Exit) PassOnInterrupt() {}
