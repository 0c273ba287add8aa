//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNeedsLinux = errors.New("measuring another process needs Linux")

func cpuTime(int) (time.Duration, error) { return 0, errNeedsLinux }

func residentBytes(int) (int, error) { return 0, errNeedsLinux }

func raiseFileLimit(int) (int, error) { return 0, errNeedsLinux }

func cpuModel() string { return "unknown CPU" }
