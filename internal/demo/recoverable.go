package demo

import (
	"strings"
	"sync"

	"github.com/finishline/finishline/internal/fakellm"
)

// The models whose faults recovery meets.
const (
	cutModel       = "cut"
	restartsModel  = "cut-then-restarts"
	emptyModel     = "empty-once"
	leakModel      = "leaked-call"
	wrongToolModel = "wrong-tool"
)

const (
	advice = "You may delete the backups once the copy is checked."
	leak   = `<tool_call> {"name": "get_weather", "arguments": {"city": "Paris"}} </tool_call>`
)

// words splits a text into the pieces of a stream.
func words(text string) []string {
	pieces := strings.Split(text, " ")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = " " + pieces[i]
	}
	return pieces
}

// cut stops a stream half-way but ends its HTTP body properly, as a gateway
// does when its own upstream dies. SDKs take that for the end.
func cut(q question) fakellm.Script {
	reply := fakellm.Reply{Text: words(advice)}
	script := q.script(reply)
	if q.stream {
		script.Parts = script.Parts[:q.form.Stream(reply).Ending-5]
	} else {
		script.Parts[0], script.End = script.Parts[0][:len(script.Parts[0])/2], fakellm.FIN
	}
	return script
}

// cutThenGoesOn cuts a fresh answer. Asked to go on, it starts at the words that the request quotes.
func cutThenGoesOn(q question) fakellm.Script {
	paragraphs := strings.Split(q.last("user"), "\n\n")
	at := strings.Index(advice, paragraphs[len(paragraphs)-1])
	if q.last("assistant") == "" || at < 0 {
		return cut(q)
	}
	return q.script(fakellm.Reply{Text: words(advice[at:])})
}

// cutThenRestarts cuts a fresh answer. Asked to go on, it starts another, which does not join.
func cutThenRestarts(q question) fakellm.Script {
	if q.last("assistant") == "" {
		return cut(q)
	}
	return q.script(fakellm.Reply{Text: words("Certainly! Keep the backups for now.")})
}

// emptyOnce returns a behaviour that gives no output at every other request to a path.
func emptyOnce() behaviour {
	var mu sync.Mutex
	wasEmpty := map[string]bool{}
	return func(q question) fakellm.Script {
		mu.Lock()
		defer mu.Unlock()
		if wasEmpty[q.URI] {
			delete(wasEmpty, q.URI)
			return q.script(fakellm.Reply{Text: greeting})
		}
		wasEmpty[q.URI] = true
		return q.script(fakellm.Reply{})
	}
}

// leaks writes a tool call as text, as a server with no parser for it does. Given the tool's result, it answers.
func leaks(q question) fakellm.Script {
	if result := q.last("tool"); result != "" {
		return q.script(fakellm.Reply{Text: words("It is " + result + ".")})
	}
	return q.script(fakellm.Reply{Text: words(leak)})
}

// callsWrongTool calls a tool that was not offered, until it is told the right name.
func callsWrongTool(q question) fakellm.Script {
	call := *weather
	if !strings.Contains(q.last("user"), call.Name) {
		call.Name = "forecast"
	}
	return q.script(fakellm.Reply{Call: &call, Ending: q.form.ToolWord})
}
