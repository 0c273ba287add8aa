package main

import (
	"fmt"
	"strings"
	"time"
)

// The providers in the proxy's config.
const (
	plain      = "plain"
	observed   = "observed"
	asking     = "asking"     // all of --recover, continued by ask
	prefilling = "prefilling" // the same, by prefill
	holding    = "holding"    // hold: all
	primary    = "primary"    // falls back on backup
	backup     = "backup"
	shifting   = "shifting" // retries under every other config
	down       = "down"     // fails every attempt

	backupModel = "backup-model"
)

const (
	maxAttempts = 3
	// valkeyTTL bounds what Valkey holds. It is longer than any wait for a record.
	valkeyTTL = time.Minute
	// memoryTTL lets no record expire, so the memory store's size does not depend on the pace of the calls.
	memoryTTL = 24 * time.Hour
	// maxBuffered is the most that max_buffered_bytes is set to. A crowd of large requests needs more.
	maxBuffered = 2 << 20
	largeSize   = 600 << 10
)

// attemptsAllowed returns a provider's recover.attempts in a generation of the config.
func attemptsAllowed(provider string, generation int) int {
	if provider == plain || provider == observed || provider == backup || provider == shifting && generation%2 == 0 {
		return 1
	}
	return maxAttempts
}

// A config is one version of a replica's file. Its generation is in each base URL, so a
// provider can tell which version sent a request.
type config struct {
	generation        int
	providerURL       string
	listen, adminAddr string
	storeURL          string
	storeTTL          time.Duration
	storeSize         int
}

// text returns the file.
func (c config) text() string {
	const recoverAll = ", hold: calls, continue: true, lift_calls: true, check_calls: true, stop_loops: true"
	var b strings.Builder
	fmt.Fprintf(&b, "listen: %s\nadmin_listen: %s\ntimeouts: {heartbeat: %s}\n", c.listen, c.adminAddr, heartbeatIn(c.generation))
	fmt.Fprintf(&b, "store: {url: %q, ttl: %s, max_invocations: %d}\n", c.storeURL, c.storeTTL, c.storeSize)
	fmt.Fprintf(&b, "max_buffered_bytes: %d\n", maxBuffered-c.generation%2*maxBuffered/4)
	fmt.Fprintf(&b, "prices: {\"*-model\": {input: %d, output: 2}}\n", 1+c.generation%3)
	fmt.Fprintf(&b, "default_provider: %s\nproviders:\n", plain)
	for _, p := range []struct{ name, recover, rest string }{
		{plain, "", ""}, {backup, "", ""}, {shifting, "", ""}, {down, "", ""},
		{observed, "", ", observe: true"},
		{asking, recoverAll, ", continuation: ask"},
		{prefilling, recoverAll, ", continuation: prefill"},
		{holding, ", hold: all", ""},
		{primary, "", fmt.Sprintf(", fallbacks: [{provider: %s, model: %s}]", backup, backupModel)},
	} {
		fmt.Fprintf(&b, "  %s: {base_url: \"%s/%[1]s/%[3]d\", recover: {attempts: %d%s}%s}\n",
			p.name, c.providerURL, c.generation, attemptsAllowed(p.name, c.generation), p.recover, p.rest)
	}
	return b.String()
}
