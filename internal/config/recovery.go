package config

import (
	"strconv"

	"github.com/finishline/finishline/normalize"
)

var holds = map[string]normalize.Hold{"none": normalize.HoldNone, "calls": normalize.HoldCalls, "reasoning": normalize.HoldReasoning, "all": normalize.HoldAll}

func (r fieldReader) recoverKeys(to *normalize.Recovery) keys {
	return keys{
		"attempts":    r.attempts(&to.Attempts),
		"hold":        r.oneOf(func(word string) { to.Hold = holds[word] }, "none", "calls", "reasoning", "all"),
		"continue":    r.boolean(&to.Continue),
		"lift_calls":  r.boolean(&to.LiftCalls),
		"check_calls": r.boolean(&to.CheckCalls),
		"stop_loops":  r.boolean(&to.StopLoops),
	}
}

// attempts keeps 1 as 0, so that recovery that is off is always the zero value.
func (r fieldReader) attempts(to *int) func(field) {
	return r.single(func(f field) {
		n, err := strconv.Atoi(f.text)
		switch {
		case err != nil || n < 1 || n > normalize.MaxAttempts:
			r.reject(f, "must be a whole number from 1 to %d; it counts the first request, so 1 never retries", normalize.MaxAttempts)
		case n == 1:
			*to = 0
		default:
			*to = n
		}
	})
}

// readRecover returns inherited with each key of the section f put in its place.
func (r fieldReader) readRecover(f field, inherited normalize.Recovery) normalize.Recovery {
	if f.kind == scalar {
		r.fail(f, `expected "key: value" pairs, such as {attempts: 3, hold: calls, continue: true, lift_calls: true}`)
		return inherited
	}
	r.section(f, r.recoverKeys(&inherited))
	return inherited
}

// readTopRecover reads what every provider inherits, so it comes before them.
func (r *reader) readTopRecover(f field) {
	r.config.Recover = r.readRecover(f, normalize.Recovery{})
	if r.overrides.Recover {
		r.config.Recover = normalize.FullRecovery()
	}
	if level := r.overrides.Hold; level != "" {
		r.recoverKeys(&r.config.Recover)["hold"](field{path: "--hold", node: node{kind: scalar, text: level}})
	}
}

const needsAttempts = "has no effect with one attempt; set recover.attempts to 2 or more"

func continuesInVain(recovery normalize.Recovery) bool {
	return recovery.Continue && recovery.Attempts < 2
}

// readProviderRecover warns of what the provider's own section causes.
// warnOfTopRecover warns, once, of what providers only inherit.
func (r *providerReader) readProviderRecover(f field) normalize.Recovery {
	recovery := r.readRecover(f, r.inherited)
	if continuesInVain(recovery) && !continuesInVain(r.inherited) {
		r.warn(f, "continue %s", needsAttempts)
	}
	return recovery
}

func (r *reader) warnOfTopRecover(f field) {
	if !continuesInVain(r.config.Recover) {
		return
	}
	for _, p := range r.config.Providers {
		if continuesInVain(p.Recover) {
			r.warn(f, "continue %s", needsAttempts)
			return
		}
	}
}
