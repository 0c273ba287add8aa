package valkey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"
)

const (
	// The store counts as failing for this long after it has refused an operation. A probe
	// can miss what an ACL forbids, and a full server has room again whenever a key expires.
	refusalLasts = time.Second

	redialEvery = time.Second

	clusterSlots  = 16384
	clusterProbes = 16 // spread over the slots, to reach every primary
)

// health is what the probes have found. Each change is logged once.
type health struct {
	down     atomic.Bool // no server answered, so nobody need wait for a time-out
	writable atomic.Bool // some server takes writes
	failing  atomic.Bool // some writes fail, or all
	refused  atomic.Pointer[refusal]

	// Only the goroutine that probes uses these.
	probeKeys []string
	redialed  time.Time
}

type refusal struct {
	cause error
	at    time.Time
}

// isRefusal reports whether err is the server's own answer, such as OOM or READONLY,
// and is about more than one key or slot.
func isRefusal(err error) bool {
	reply, answered := errors.AsType[*valkey.ValkeyError](err)
	return answered && !reply.IsTryAgain() && !strings.HasPrefix(reply.Error(), "WRONGTYPE")
}

func isUnanswered(err error) bool {
	_, answered := errors.AsType[*valkey.ValkeyError](err)
	return err != nil && !answered
}

// Reachable reports whether a server answered the last probe.
func (c *Client) Reachable() bool { return c.client() != nil }

// Writable reports whether some server took the last probe's write.
func (c *Client) Writable() bool { return c.writable.Load() }

// Failing reports whether some writes fail, or all.
func (c *Client) Failing() bool { return c.failing.Load() }

// Probe checks that Valkey takes writes, and reports whether it has just begun to.
// Only one goroutine may probe at a time.
func (c *Client) Probe() (recovered bool) {
	results := c.checkServers()
	cause, writable := cmp.Or(results...), slices.Contains(results, nil)
	down := !slices.ContainsFunc(results, func(err error) bool { return !isUnanswered(err) })
	if last := c.refused.Load(); cause == nil && last != nil && time.Since(last.at) < refusalLasts {
		cause = last.cause
	}
	wasDown, wasWritable, wasFailing := c.down.Swap(down), c.writable.Swap(writable), c.failing.Swap(cause != nil)
	switch {
	case down && !wasDown:
		c.log.Error("the store is unreachable; calls that send an id get 503", zap.Error(cause))
	case cause != nil && !down && (!wasFailing || wasDown):
		c.log.Error("writes to the store fail; calls that send an id get 503", zap.Error(cause))
	case cause == nil && wasFailing:
		c.log.Info("the store is reachable again, and takes writes")
	}
	return writable && !wasWritable
}

// checkServers returns the result of each trial write. If the server refuses, its address
// may lead to a better one by now, as after a failover, so a new connection is tried.
// A cluster needs none: it redirects its clients.
func (c *Client) checkServers() []error {
	if c.connected.Load() == nil {
		client, err := valkey.NewClient(c.options)
		if err != nil {
			return []error{fmt.Errorf("connect: %w", err)}
		}
		c.probeKeys = probeKeys(client)
		c.connected.Store(&client)
	}
	client := *c.connected.Load()
	results := c.tryWrites(client)
	if client.Mode() == valkey.ClientModeCluster || !isRefusal(results[0]) || time.Since(c.redialed) < redialEvery {
		return results
	}
	c.redialed = time.Now()
	fresh, err := valkey.NewClient(c.options)
	if err != nil {
		return results
	}
	if c.tryWrites(fresh)[0] != nil {
		fresh.Close()
		return results
	}
	c.log.Info("the store's server refused writes, and a new connection has replaced it", zap.Error(results[0]))
	c.connected.Store(&fresh)
	c.refused.Store(nil)
	c.writable.Store(false) // so that the probe reports a recovery
	client.Close()          // this ends the subscription, which is made again on the new connection
	return []error{nil}
}

// tryWrites extends sessions that never exist. That is refused as any write would be, but stores nothing.
func (c *Client) tryWrites(client valkey.Client) []error {
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	defer cancel()
	return together(c.probeKeys, func(k string) error {
		return spentScript.Exec(ctx, client, []string{k}, []string{"1"}).Error()
	})
}

// probeKeys returns one key, or for a cluster one in each range of slots.
func probeKeys(client valkey.Client) []string {
	name := func(n int) string { return "finishline:session:{probe:" + strconv.Itoa(n) + "}" }
	if client.Mode() != valkey.ClientModeCluster {
		return []string{name(0)}
	}
	keys := make([]string, clusterProbes)
	for n := 0; slices.Contains(keys, ""); n++ {
		command := client.B().Get().Key(name(n)).Build()
		keys[command.Slot()/(clusterSlots/clusterProbes)] = name(n)
	}
	return keys
}
