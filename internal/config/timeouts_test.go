package config

import (
	"testing"
	"time"

	"github.com/finishline/finishline/internal/call"
)

const topTimeouts = "timeouts: {connect: 1s, first_byte: 2s, first_output: 3s, idle: 4s, stall: 5s, settle: 6s, heartbeat: 7s}\n"

func TestAProvidersTimeoutsWinOneByOne(t *testing.T) {
	top := mustParse(t, topTimeouts, Overrides{}, nil).Timeouts.Timeouts
	for own, change := range map[string]func(*call.Timeouts){
		"":                 func(*call.Timeouts) {},
		"idle:":            func(*call.Timeouts) {},
		"connect: 1m":      func(want *call.Timeouts) { want.Connect = time.Minute },
		"first_byte: 1m":   func(want *call.Timeouts) { want.FirstByte = time.Minute },
		"first_output: 1m": func(want *call.Timeouts) { want.FirstOutput = time.Minute },
		"first_output: 0":  func(want *call.Timeouts) { want.FirstOutput = 0 },
		"idle: 1m":         func(want *call.Timeouts) { want.Idle = time.Minute },
		"stall: 0":         func(want *call.Timeouts) { want.Stall = 0 },
		"settle: 1m":       func(want *call.Timeouts) { want.Settle = time.Minute },
		"heartbeat: 0":     func(want *call.Timeouts) { want.SetHeartbeat(0) },
	} {
		want := top
		change(&want)
		providers := one + "    fallbacks: [spare]\n    timeouts:\n      " + own + "\n" + spare
		for _, text := range []string{topTimeouts + providers, providers + topTimeouts} {
			c := mustParse(t, text, Overrides{Recover: true}, nil)
			equal(t, text, c.Providers[0].Timeouts, want)
			equal(t, "the fallback's", c.Providers[1].Timeouts, top)
			equal(t, "the top level's", c.Timeouts.Timeouts, top)
		}
	}
}

func TestProvidersThatTheFileLeavesOutInheritTimeouts(t *testing.T) {
	c := mustParse(t, topTimeouts, Overrides{Upstream: "http://127.0.0.1:1"}, nil)
	equal(t, "first_output", c.Timeouts.FirstOutput, 3*time.Second)
	for _, p := range c.Providers {
		equal(t, p.Name, p.Timeouts, c.Timeouts.Timeouts)
	}
}

func TestAProvidersOwnIdleIsSetForItAlone(t *testing.T) {
	c := mustParse(t, one+"    timeouts: {idle: 10m}\n"+spare, Overrides{}, nil)
	equal(t, "set", c.Providers[0].Timeouts.IdleSet, true)
	equal(t, "the other's", c.Providers[1].Timeouts, call.DefaultTimeouts)
}
