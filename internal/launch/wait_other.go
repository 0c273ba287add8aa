//go:build !unix

package launch

import (
	"os"
	"os/exec"
)

// The console sends Ctrl-C to the command too.
var caughtSignals = []os.Signal{os.Interrupt}

func wait(cmd *exec.Cmd, _ <-chan os.Signal) (status int, err error) {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 1, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// PassOnInterrupt has nothing to do where a process cannot end by a signal.
func PassOnInterrupt(int) {}
