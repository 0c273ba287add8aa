package main

import (
	"fmt"
	"os"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime returns the CPU time that all threads of a process have used.
func cpuTime(pid int) (time.Duration, error) {
	// This is the id that clock_getcpuclockid(3) makes. /proc/PID/stat counts
	// in 10 ms ticks, too coarse for a slice.
	const schedulerClock = 2
	var now unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now); err != nil {
		return 0, fmt.Errorf("reading the CPU clock of process %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// residentBytes returns the size of a process's resident set.
func residentBytes(pid int) (int, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, fmt.Errorf("reading memory use: %w", err)
	}
	var size, resident int
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return 0, fmt.Errorf("reading memory use: %w", err)
	}
	return resident * os.Getpagesize(), nil
}

// raiseFileLimit asks for want descriptors for this process and its children,
// and returns how many each may have.
func raiseFileLimit(want int) (int, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 0, fmt.Errorf("reading the descriptor limit: %w", err)
	}
	var err error
	for _, n := range []uint64{max(limit.Max, uint64(want)), limit.Max} {
		err = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: n, Max: n})
		if err == nil {
			return int(min(n, uint64(want))), nil
		}
	}
	return 0, fmt.Errorf("setting the descriptor limit: %w", err)
}

func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return "unknown CPU"
}
