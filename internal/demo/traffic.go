package demo

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// routes are where traffic goes, and how slow the provider is to be on each.
var routes = []struct {
	path string
	pace time.Duration
}{
	{"/demo" + chatPath, 5 * time.Millisecond},
	{"/slow" + chatPath, 30 * time.Millisecond},
	{"/native/v1/messages", 15 * time.Millisecond},
	{recoverPath, 5 * time.Millisecond},
}

// roundFor returns the models to call on a path: every fault once, among mostly sound calls.
func roundFor(path string) []string {
	faulty := slices.DeleteFunc(modelNames(), func(name string) bool {
		return name == "long-story" || name == leakModel && !strings.HasSuffix(path, chatPath) // its tool is in chat's form
	})
	return append(faulty, slices.Repeat([]string{"chat-large", "chat-large", "chat-small", "endless-tools"}, 8)...)
}

// traffic keeps a few callers busy until the client's context ends.
func traffic(c *client, proxy string) {
	const between = 50 * time.Millisecond
	var callers sync.WaitGroup
	for _, route := range routes {
		round := roundFor(route.path)
		callers.Go(func() {
			for c.ctx.Err() == nil {
				for _, i := range rand.Perm(len(round)) {
					pace := route.pace/2 + rand.N(route.pace)
					// Failures are intended: they are there for the metrics to show.
					_, _ = c.ask(chatCall{
						url: proxy + route.path, model: round[i], stream: rand.N(4) > 0, header: http.Header{paceHeader: {pace.String()}},
					})
					select {
					case <-time.After(between):
					case <-c.ctx.Done():
						return
					}
				}
			}
		})
	}
	callers.Wait()
}
