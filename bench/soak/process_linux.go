package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// suspend stops a process, or lets it go on.
func suspend(p *os.Process, stopped bool) error {
	if stopped {
		return p.Signal(syscall.SIGSTOP)
	}
	return p.Signal(syscall.SIGCONT)
}

// peakResident returns the most memory that a running process has had, or 0 if that is not known.
func peakResident(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kilobytes := 0
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}
