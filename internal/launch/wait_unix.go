//go:build unix

package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var caughtSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE,
}

// wait passes signals on until the command has ended. The command shares our process group, so
// the terminal's signals reach it by themselves.
func wait(cmd *exec.Cmd, signals <-chan os.Signal) (Exit, error) {
	go passOn(cmd.Process, signals)
	for {
		var state syscall.WaitStatus
		_, err := syscall.Wait4(cmd.Process.Pid, &state, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return Exit{Status: 1}, err
		case state.Signaled():
			// Our own copy of a Ctrl-C may not have arrived yet, so only the command's state is read.
			interrupted := state.Signal() == syscall.SIGINT && inForeground()
			return Exit{Status: 128 + int(state.Signal()), interrupted: interrupted}, nil
		case state.Exited():
			return Exit{Status: state.ExitStatus()}, nil
		case state.StopSignal() != syscall.SIGSTOP || inForeground(): // the shell sees only whether we have stopped
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		}
	}
}

// passOn runs until this process ends.
func passOn(command *os.Process, signals <-chan os.Signal) {
	for s := range signals {
		// Many agents quit at a second Ctrl-C, so one that the terminal has sent must not be repeated.
		typed := (s == syscall.SIGINT || s == syscall.SIGQUIT || s == syscall.SIGTSTP) && inForeground()
		if !typed && s != syscall.SIGPIPE {
			_ = command.Signal(s) // it may just have ended
		}
	}
}

// PassOnInterrupt ends this process by SIGINT if Ctrl-C has ended the command. Only then does a shell leave its loop.
func (e Exit) PassOnInterrupt() {
	if e.interrupted {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(time.Second) // another thread may take the signal
	}
}

// inForeground reports whether a terminal sends its signals to our process group.
func inForeground() bool {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(terminal) }()
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // it cannot fail for this process
	return err == nil && group == own
}
