// Package probe grades how one model at one provider ends its responses. The proxy's
// own call loop judges each response, and the probe only counts what it finds.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/normalize"
)

const (
	maxRequests = 20
	ampleCap    = 2000 // leaves room for reasoning
	smallCap    = 16   // the least that Responses takes
	cuts        = 3    // for each way to continue

	// A copy is the same each time, so a joined answer can be compared with one that was not cut.
	copyPrompt = "Copy this text exactly, and write nothing else: The ferry left at dawn with nine passengers and a crate of lemons. " +
		"By noon the wind had turned, so the captain steered for a small island, where an old woman sold bread, mended nets and " +
		"told every visitor that it would rain before evening."
	toolPrompt = "What is the weather in Paris? Use the tool."
)

// ErrAPI is returned for an API that is not among [APINames].
var ErrAPI = errors.New("must be " + APINames)

// Options say what to probe.
type Options struct {
	Provider    *config.Provider
	Model, API  string
	Key, KeyEnv string        // the key, if any, and the variable that it came from
	Timeout     time.Duration // for each call
	Progress    io.Writer
}

// A survey holds the answers to all questions.
type survey struct {
	*client
	plain, capped, calls []answer // each whole, then streamed
	forced, refused      answer   // under tool_choice
	asked, prefilled     []answer // after a cut
	words                normalize.Vocabulary
}

// Run probes a provider. It fails if the first request gets no answer, or if ctx ends.
func Run(ctx context.Context, o Options) (*Report, error) {
	a, known := apis[o.API]
	if !known {
		return nil, ErrAPI
	}
	s := &survey{client: newClient(o, a), words: normalize.Vocabulary{}}
	fmt.Fprintf(o.Progress, "Sending at most %d small requests, which may be billed, to %s with %s.\n",
		maxRequests, o.Provider.BaseURL.Host, cmp.Or(s.printable(o.KeyEnv), "no key"))
	err := s.begin(ctx)
	if err == nil {
		s.askAboutEndings(ctx)
		s.askAboutCalls(ctx)
		s.asked = s.cutStreams(ctx, "ask")
		if a.prefills {
			s.prefilled = s.cutStreams(ctx, "prefill")
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("stopped after %d of %d requests", s.requests, maxRequests)
	}
	if err != nil {
		return nil, err
	}
	return s.report(), nil
}

// begin asks for a whole answer, which shows whether the address, key and model are right.
func (s *survey) begin(ctx context.Context) error {
	const newCap = "max_completion_tokens"
	q := question{label: "a whole answer", prompt: copyPrompt}
	first := s.ask(ctx, q)
	if s.API == "chat" && first.status == http.StatusBadRequest && s.api.capPath != newCap && strings.Contains(first.problem, newCap) {
		s.api.capPath = newCap
		first = s.ask(ctx, q)
	}
	s.plain = []answer{first}
	switch denied := first.status == http.StatusUnauthorized || first.status == http.StatusForbidden; {
	case denied && s.Key == "":
		return errors.New("no key was sent; name its variable with --key-env: " + first.problem)
	case denied:
		return fmt.Errorf("the key in %s was refused: %s", s.printable(s.KeyEnv), first.problem)
	case first.problem != "":
		return errors.New(first.problem)
	}
	return nil
}

// askAboutEndings also sets the rules for later calls as the printed config will.
func (s *survey) askAboutEndings(ctx context.Context) {
	s.plain = append(s.plain, s.ask(ctx, question{label: "a stream", prompt: copyPrompt, stream: true}))
	s.rules.InferMissing = s.plain[1].Error.Has(normalize.Unconfirmed)
	s.learnWord(s.plain, normalize.Stop)
	s.capped = []answer{
		s.ask(ctx, question{label: "a whole answer with a low cap", prompt: copyPrompt, cap: smallCap}),
		s.ask(ctx, question{label: "a stream with a low cap", prompt: copyPrompt, cap: smallCap, stream: true}),
	}
	if s.capped[0].OutputTokens == smallCap {
		s.learnWord(s.capped, normalize.Length)
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z][\w.-]{0,39}$`)

// learnWord gives a class to an unknown word in which both answers end, unless it may report a failure.
func (s *survey) learnWord(both []answer, class normalize.Class) {
	word, reason := both[0].ending.Native, both[0].ending.Reason
	if !both[0].Error.Has(normalize.UnrecognizedEnding) || reason.ContradictsStop() || reason.BrokeOff() ||
		word != both[1].ending.Native || !plainWord.MatchString(word) || s.printable(word) != word {
		return
	}
	s.words[strings.ToLower(word)] = class
	s.rules.Reasons = maps.Clone(s.words)
	maps.Copy(s.rules.Reasons, s.Provider.Reasons)
}

func (s *survey) askAboutCalls(ctx context.Context) {
	s.calls = []answer{
		s.ask(ctx, question{label: "a whole tool call", prompt: toolPrompt, tools: true}),
		s.ask(ctx, question{label: "a streamed tool call", prompt: toolPrompt, tools: true, stream: true}),
	}
	if s.api.choicePath == "" {
		s.forced.problem, s.refused.problem = "the API has no tool_choice", "the API has no tool_choice"
		return
	}
	s.forced = s.ask(ctx, question{label: "tool_choice demands a call", prompt: "Say hello.", tools: true, stream: true, choice: s.api.forced})
	s.refused = s.ask(ctx, question{label: "tool_choice forbids a call", prompt: toolPrompt, tools: true, stream: true, choice: s.api.refused})
}

// cutStreams cuts streams at even steps through their text, and has each carried on. It gives up at one that it cannot cut.
func (s *survey) cutStreams(ctx context.Context, method string) (answers []answer) {
	const shortest = 64 // bytes of text
	size := len(s.plain[1].text)
	if size < shortest {
		return []answer{{problem: cmp.Or(s.plain[1].problem, "the streamed answer was too short to cut")}}
	}
	for i := 1; i <= cuts && !slices.ContainsFunc(answers, func(a answer) bool { return a.requests < 2 }); i++ {
		answers = append(answers, s.ask(ctx, question{
			label: "a cut, carried on by " + method, prompt: copyPrompt, stream: true, cutAt: size * i / (cuts + 1), prefill: method == "prefill",
		}))
	}
	return answers
}
