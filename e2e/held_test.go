package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

const holdsAll = "recover: {attempts: 2, hold: all}\n"

// Each SDK gets the first attempt's opening and some signs of life, and then the second attempt.
func TestSDKsTakeTheSignsOfLifeOfAHeldStream(t *testing.T) {
	for _, s := range sdks {
		t.Run(s.name, func(t *testing.T) {
			tr := newTrialWith(t, s, holdsAll+"timeouts: {heartbeat: 40ms}")
			cut := s.form.Script(fakellm.Reply{Text: slices.Repeat([]string{"word "}, 40)}, true)
			cut.Parts, cut.Pause = cut.Parts[:30], 8*time.Millisecond
			q := tr.provider.question(true, cut, s.form.Script(greeting, true))
			tr.proxied(t, q).want(t, answer{Text: wholeGreeting, Ending: s.form.StopWord})
			tr.provider.wantCalls(t, q, 2)
		})
	}
}

func TestAHeldCallResetsTheAISDKsChunkTimeOut(t *testing.T) {
	impatient := sdk{form: fakellm.Chat, open: inNode("vercel", "impatient")}
	arguments := slices.Concat([]string{`{"city":"Paris"`}, slices.Repeat([]string{" "}, 40), []string{"}"})
	slow := fakellm.Chat.Script(fakellm.Reply{Text: []string{"Hi"}, Call: &fakellm.Call{Name: "weather", Arguments: arguments}}, true)
	slow.Pause = 40 * time.Millisecond
	for heartbeat, finishes := range map[string]bool{"100ms": true, "0": false} {
		tr := newTrialWith(t, impatient, "recover: {hold: calls}\ntimeouts: {heartbeat: "+heartbeat+"}")
		if got := tr.proxied(t, tr.provider.question(true, slow)); (got.Ending == "tool_calls") != finishes {
			t.Errorf("with a heartbeat of %s: got %+v and error %v", heartbeat, got.answer, got.err)
		}
	}
}
