package e2e

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestAFallbackFinishesTheAnswerOfAKilledServer(t *testing.T) {
	first, spare := startLlamaServer(t, counter), startLlamaServer(t, counter)
	proxy := startProxyWith(t, fmt.Sprintf(`providers:
  llama.cpp: {base_url: %q, fallbacks: [{provider: spare}]}
  spare: {base_url: %q, continuation: prefill}
`, first.url+"/v1", spare.url+"/v1"), "--recover")

	q := question{Key: apiKey, Model: modelName, Prompt: "Count", Stream: true, Headers: map[string]string{idHeader: rand.Text()}}
	kill := sync.OnceFunc(first.kill)
	q.onText = func(soFar string) {
		if strings.Contains(soFar, counter.words[10]) {
			kill()
		}
	}
	got := inNode("openai", "assembled")(t).at(t, endpoint{url: proxy.url + "/llama.cpp"}, q)
	got.want(t, answer{Text: strings.Join(counter.words, ""), Ending: "stop"})

	messages := proxy.wantOutcome(t, q.id(), "completed end_turn").Messages
	continued := []attempt{{Provider: "llama.cpp", Action: "continue"}}
	if len(messages) != 1 || messages[0].Provider != "spare" || !slices.Equal(messages[0].Attempts, continued) {
		t.Errorf("the messages are %+v, want one from the spare, after %+v", messages, continued)
	}
}
