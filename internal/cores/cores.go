// Package cores runs the process on one processor for as long as that is enough.
//
// With a processor idle, Go's scheduler wakes a second thread for each event of a stream, which
// looks for work and finds none. That is about a tenth of the CPU of a proxy that mostly waits.
package cores

import (
	"os"
	"runtime"
	"time"
)

const (
	interval = 100 * time.Millisecond
	// Shares of one processor. The same work costs more on several, so the two are well apart.
	busy, calm = 0.6, 0.3
	// calmIntervals in a row lead back to one processor. Each change stops the world for a moment.
	calmIntervals = 50
)

// Follow sets the number of processors by the process's use of CPU, until the process ends. It
// does nothing if GOMAXPROCS is set, or where the use of CPU is not known.
func Follow() {
	used, known := cpuTime()
	if !known || os.Getenv("GOMAXPROCS") != "" || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	runtime.GOMAXPROCS(1)
	go func() {
		var c choice
		for since := time.Now(); ; since = time.Now() {
			time.Sleep(interval)
			before, hadAll := used, c.all
			used, _ = cpuTime()
			c.note(float64(used-before) / float64(time.Since(since)))
			if c.all && !hadAll {
				runtime.SetDefaultGOMAXPROCS()
			} else if hadAll && !c.all {
				runtime.GOMAXPROCS(1)
			}
		}
	}()
}

// choice is whether to use all processors, or one.
type choice struct {
	all     bool
	calmFor int
}

// note takes the share of one processor that the last interval used.
func (c *choice) note(share float64) {
	c.calmFor++
	if share > calm {
		c.calmFor = 0
	}
	c.all = share > busy || c.all && c.calmFor < calmIntervals
}
