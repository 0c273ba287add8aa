package store

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
)

// capacity is what Valkey says of its memory. A server that will not say is taken to have room.
type capacity struct {
	nearlyFull bool   // a server has used four fifths of its maxmemory
	evictsBy   string // the policy of a server that drops keys when it is full
}

func (v *valkeyBackend) capacity() (c capacity) {
	var infos []string
	_ = v.conn.do(func(ctx context.Context, client valkey.Client) error {
		infos = together(slices.Collect(maps.Values(client.Nodes())), func(node valkey.Client) string {
			info, _ := node.Do(ctx, node.B().Info().Section("memory").Build()).ToString()
			return info
		})
		return nil
	})
	for _, info := range infos {
		used, _ := strconv.ParseInt(infoField(info, "used_memory"), 10, 64)
		limit, _ := strconv.ParseInt(infoField(info, "maxmemory"), 10, 64)
		if limit == 0 {
			continue
		}
		c.nearlyFull = c.nearlyFull || used > limit/5*4
		if policy := infoField(info, "maxmemory_policy"); policy != "noeviction" {
			c.evictsBy = policy
		}
	}
	return c
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}
