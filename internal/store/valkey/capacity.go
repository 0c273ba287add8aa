package valkey

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/valkey-io/valkey-go"
)

// Capacity reports whether a server has used four fifths of its maxmemory, and the policy of any
// that drops keys when it is full. A server that will not say is taken to have room.
func (c *Client) Capacity() (nearlyFull bool, evictsBy string) {
	var infos []string
	_ = c.do(func(ctx context.Context, client valkey.Client) error {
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
		nearlyFull = nearlyFull || used > limit/5*4
		if policy := infoField(info, "maxmemory_policy"); policy != "noeviction" {
			evictsBy = policy
		}
	}
	return nearlyFull, evictsBy
}

func infoField(info, name string) string {
	_, rest, _ := strings.Cut(info, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}
