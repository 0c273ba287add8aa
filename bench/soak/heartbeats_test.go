package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestHeartbeatsAreAllowedOnlyWhereConfiguredAndHideNoFault(t *testing.T) {
	const off, on = 1, 3
	ping := []byte(": ping\n")
	all := func(frames [][]byte) [][]byte { return frames }
	for name, test := range map[string]struct {
		generation int
		spoil      func(frames [][]byte) [][]byte
		want       count
	}{
		"on":           {on, all, ""},
		"off":          {off, all, otherRule},
		"text lost":    {on, func(f [][]byte) [][]byte { return slices.Concat(f[:2], f[3:]) }, textLost},
		"text doubled": {on, func(f [][]byte) [][]byte { return slices.Concat(f[:3], f[2:]) }, textDoubled},
		"two openings": {on, func(f [][]byte) [][]byte { return slices.Concat(f[:1], f) }, otherRule},
		"no end":       {on, func(f [][]byte) [][]byte { return f[:len(f)-1] }, otherRule},
	} {
		for _, c := range []servedCall{streamWith(fakellm.Chat, plain, sound), streamWith(fakellm.Chat, holding, cut, sound)} {
			c.attempts[0].generation, c.body = test.generation, bytes.Join(test.spoil(c.last().frames), ping)
			checkCounted(t, name+", "+c.provider, tallyOf(judge(c.plan, c.attempts, c.result)), test.want)
		}
	}
}

func TestACallerMayLeaveAtAnyByteOfAStreamThatMayHaveHeartbeats(t *testing.T) {
	for _, form := range []*fakellm.Form{fakellm.Chat, fakellm.Gemini, fakellm.GeminiArray, fakellm.Ollama} {
		c := streamWith(form, plain, leaveRacing)
		c.attempts[0].generation = 3
		for size := range len(c.body) {
			r := c.result
			r.body, r.clean = c.body[:size], false
			v := judge(c.plan, c.attempts, r)
			if v.found() {
				t.Fatalf("%s, after %d bytes: %s", form.Name, size, v.rule)
			}
		}
	}
}

func TestHeartbeatsInsideAFrameOrBeforeTheOpeningAreUndone(t *testing.T) {
	const role = `"role":"assistant",`
	opening := `data: {"id":"a","choices":[{"index":0,"delta":{` + role + `"content":""},"logprobs":null,"finish_reason":null}]}` + "\n\n"
	early := strings.Replace(opening, `"logprobs":null,`, "", 1)
	for got, want := range map[string]string{
		early + strings.Replace(opening, role, "", 1): opening,
		": wait\n\n\r\n\r\n\r\n\r\ndata: {}\n\n":      ": wait\n\ndata: {}\n\n",
		opening + opening:                             opening + opening,
	} {
		if undone := string(withoutHeartbeats(fakellm.Chat, []byte(got))); undone != want {
			t.Errorf("%q became %q", got, undone)
		}
	}
}
