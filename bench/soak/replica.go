package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/finishline/finishline/bench/internal/child"
)

// The first replica has the memory store, and the other two share Valkey.
const replicaCount = 3

// peerOf returns one of the replicas that have the same store as this one.
func peerOf(replica int, random *rand.Rand) int {
	if replica == 0 {
		return 0
	}
	return 1 + random.IntN(replicaCount-1)
}

// A replica is one running proxy.
type replica struct {
	*child.Process
	name, dir       string
	addr, adminAddr string
	shared          bool
	client          *http.Client // for all but the calls themselves

	begun      atomic.Int64 // calls sent to it
	largeBytes atomic.Int64 // of its open large requests

	config  config       // the last that it took; only the goroutine that reloads may use it
	reloads int          // likewise
	offered atomic.Int64 // the newest generation that it may have taken
	applied atomic.Int64 // the newest that it is known to have taken
}

func (s *soak) startReplica(ctx context.Context, dir string, index int) (*replica, error) {
	addrs, err := child.FreeAddrs(ctx, 2)
	if err != nil {
		return nil, err
	}
	r := &replica{
		name: "Memory store", dir: filepath.Join(dir, fmt.Sprint("replica-", index)), addr: addrs[0], adminAddr: addrs[1], shared: index > 0,
		client: &http.Client{Timeout: callTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: s.callers, DisableCompression: true}},
	}
	r.config = config{
		generation: 1, providerURL: s.providerURLs[0], listen: r.addr, adminAddr: r.adminAddr,
		storeURL: "memory", storeTTL: memoryTTL, storeSize: s.storeSize(),
	}
	if r.shared {
		r.name, r.config.storeURL, r.config.storeTTL = fmt.Sprint("Valkey, replica ", index), "redis://"+s.valkey.addr, valkeyTTL
	}
	r.offered.Store(1)
	r.applied.Store(1)
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return nil, err
	}
	if err := r.writeConfig(r.config.text()); err != nil {
		return nil, err
	}
	r.Process, err = child.Start(ctx, r.dir, r.adminAddr, nil, s.binary, "--config", r.configPath())
	return r, err
}

func (r *replica) configPath() string { return filepath.Join(r.dir, "config.yaml") }

func (r *replica) writeConfig(text string) error {
	if err := os.WriteFile(r.configPath(), []byte(text), 0o600); err != nil {
		return fmt.Errorf("writing the config: %w", err)
	}
	return nil
}

// stop ends the proxy, and checks how it exited and what it logged.
func (r *replica) stop(tally *tally) {
	r.client.CloseIdleConnections()
	if err := r.Stop(); err != nil {
		log := r.Log()
		tally.add(other("a proxy did not exit with status 0"), fmt.Sprintf("%s: %v; its log ends:\n%s", r.name, err, log[max(0, len(log)-2000):]))
	}
	logs, _ := filepath.Glob(filepath.Join(r.dir, "*.log")) // the pattern is well-formed
	for _, path := range logs {
		if err := checkLog(path, tally); err != nil {
			tally.add(other("a log could not be read"), err.Error())
		}
	}
}

// checkLog reads a log line by line, as that of a long run is large. It shows what follows the first bad line.
func checkLog(path string, tally *tally) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		for _, sign := range []string{tagPrefix, "DATA RACE", "panic", "fatal error", "is lost"} {
			if example := lines.Text(); strings.Contains(example, sign) {
				for len(example) < 4000 && lines.Scan() {
					example += "\n" + lines.Text()
				}
				tally.add(other(fmt.Sprintf("a log has %q", sign)), "\n"+example)
				return nil
			}
		}
	}
	return lines.Err()
}
