package demo

import (
	"fmt"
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
		return name == "long-story" || chatCall{model: name}.offersTool() && !strings.HasSuffix(path, chatPath) // its tool is in chat's form
	})
	return append(faulty, slices.Repeat([]string{"chat-large", "chat-large", "chat-small", "endless-tools"}, 8)...)
}

// traffic keeps a few callers busy until the client's context ends. Failures are
// intended: they are there for the metrics and the admin page to show.
func traffic(c *client, proxy string) {
	var callers sync.WaitGroup
	for _, route := range routes {
		callers.Go(func() { c.callEveryModel(proxy+route.path, roundFor(route.path), route.pace) })
	}
	callers.Go(func() { c.runAway(proxy + "/demo" + chatPath) })
	callers.Go(func() { c.listenToStories(proxy + "/slow" + chatPath) })
	callers.Wait()
}

func (c *client) callEveryModel(url string, round []string, usualPace time.Duration) {
	for {
		for _, i := range rand.Perm(len(round)) {
			pace := usualPace/2 + rand.N(usualPace)
			_, _ = c.ask(chatCall{url: url, model: round[i], stream: rand.N(4) > 0, header: http.Header{paceHeader: {pace.String()}}})
			if !c.pause(50 * time.Millisecond) {
				return
			}
		}
	}
}

// runAway plays an agent with no limit, whose model always calls a tool. A while after
// its turn is cancelled, it starts another.
func (c *client) runAway(url string) {
	for n := 1; ; n++ {
		call := chatCall{url: url, model: "endless-tools", header: http.Header{
			idHeader: {fmt.Sprint("runaway-", n)}, sessionHeader: {"nightly-report"}, paceHeader: {"50ms"},
		}}
		for c.pause(200 * time.Millisecond) {
			if got, _ := c.ask(call); got.tool == "" {
				break
			}
		}
		if !c.pause(10 * time.Second) {
			return
		}
	}
}

// listenToStories keeps a long stream open.
func (c *client) listenToStories(url string) {
	for n := 1; c.pause(50 * time.Millisecond); n++ {
		_, _ = c.ask(chatCall{url: url, model: "long-story", stream: true, header: http.Header{
			idHeader: {fmt.Sprint("story-", n)}, sessionHeader: {"bedtime"},
		}})
	}
}

// pause waits, and reports false if the client's context has ended.
func (c *client) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-c.ctx.Done():
		return false
	}
}
