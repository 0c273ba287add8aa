//go:build !linux

package main

import (
	"errors"
	"os"
)

func suspend(*os.Process, bool) error { return errors.ErrUnsupported }

func peakResident(int) int { return 0 }
