package call

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/normalize"
)

const wholeText = "Before you go, pack a \"warm\" coat: é, 雪 and wind.\nThen, then call home."

var theCall = &fakellm.Call{Name: "weather", Arguments: []string{`{"city":"Tromso",`, `"days":31337}`}}

// textPaths say where each API's frames have their text.
var textPaths = map[string]string{
	"chat": "choices.0.delta.content", "completions": "choices.0.text", "responses": `[@this].#(type=="response.output_text.delta").delta`,
	"anthropic": "delta.text", "gemini": `candidates.0.content.parts.#(thought!=~true).text`, "gemini_interactions": "delta.text",
	"cohere": "delta.message.content.text", "bedrock": "delta.text", "ollama": "message.content",
}

// cutModel is a provider that obeys a request to go on, and whose streams are cut.
type cutModel struct {
	script
	form     *fakellm.Form
	call     *fakellm.Call
	first    []byte // its first answer, whole
	random   *rand.Rand
	cuts     []int // for each request, the bytes that it sends; later ones send all
	breaks   bool  // a cut is an error, not the body's end
	requests int
	wasCut   bool
}

func (m *cutModel) stream(id int, text string) []byte {
	reply := fakellm.Reply{ID: fmt.Sprint("id-", id), Call: m.call}
	if text != "" { // reasoning alone after a prefill may be the rest of the answer, and does not join
		reply.Thought = []string{"hm", "m."}
	}
	for rest := []rune(text); len(rest) > 0; {
		n := min(1+m.random.IntN(30), len(rest))
		reply.Text, rest = append(reply.Text, string(rest[:n])), rest[n:]
	}
	return m.form.Stream(reply).Bytes()
}

func newCutModel(form *fakellm.Form, call *fakellm.Call, random *rand.Rand) cutModel {
	m := cutModel{form: form, call: call, random: random}
	m.first = m.stream(0, wholeText)
	return m
}

func (m *cutModel) Send(body []byte) (Exchange, error) {
	stream := m.first
	if m.requests > 0 {
		text, messages := wholeText, gjson.GetBytes(body, "[messages,input,contents].0").Array()
		textOf := func(i int) string {
			return messages[i].Get(`[content.#(type=="text").text,parts.0.text,content].0`).Str
		}
		if len(messages) > 1 {
			text = strings.TrimPrefix(text, textOf(1))
		}
		if len(messages) > 2 {
			_, lastWords, _ := strings.Cut(textOf(2), "\n\n")
			text = lastWords + text
		}
		stream = m.stream(m.requests, text)
	}
	m.wasCut = m.requests < len(m.cuts)
	if m.wasCut {
		stream = stream[:min(m.cuts[m.requests], len(stream))]
	}
	m.requests, m.reads = m.requests+1, nil
	for part := range slices.Chunk(stream, 1+m.random.IntN(400)) {
		m.reads = append(m.reads, part)
	}
	return m, nil
}

func (m *cutModel) Next(until time.Time) ([]byte, error) {
	if len(m.reads) == 0 && m.wasCut && m.breaks {
		return nil, io.ErrUnexpectedEOF
	}
	return m.script.Next(until)
}

// targetList is [Fallbacks]. A first request to each needs no wait.
type targetList []*Target

func (l targetList) Targets() []*Target { return l }

func (m *cutModel) run(recovery normalize.Recovery, prefill bool) (*caller, normalize.Outcome) {
	path, query, _ := strings.Cut(m.form.Path(true), "?")
	target := Target{Timeouts: &DefaultTimeouts, Provider: &Provider{Settings: DefaultSettings, Budget: new(retry.Budget), PrefillChat: prefill, PrefillMessages: prefill, StoresNothing: true}, Source: m}
	got, record := new(caller), new(Alone)
	c := Call{Spec: Spec{
		API: dialect.ForPath(path), Body: m.form.Request("Hi", true), Began: time.Now(),
		Target: target, Recovery: recovery, Fallbacks: targetList{new(target), new(target)},
		Sink: got, Record: record, Observer: record, Signals: new(Signals),
	}}
	c.API.ReadRequest(&c.Request, path, query, jsonscan.Of(c.Body))
	c.Run()
	return got, record.Outcome()
}

// textIn returns the text of a stream, as a client would join it.
func textIn(form *fakellm.Form, stream []byte) (text string) {
	framing := dialect.Chat.Framing(&request.Request{Array: true}, form.StreamType)
	for len(stream) > 0 {
		n := framing.Split(stream)
		var f frame.Frame
		if n > 0 {
			f = framing.Parse(stream[:n])
		} else {
			f, _, _ = framing.Rest(stream)
			n = len(stream)
		}
		text, stream = text+gjson.GetBytes(f.Data, textPaths[form.API]).Str, stream[n:]
	}
	return text
}

// judgeCut says what is wrong with what the caller got.
func (m *cutModel) judgeCut(got *caller, outcome normalize.Outcome, mustFinish bool) error {
	if check := strictReaders[m.form]; check != nil && outcome.Status != normalize.Failed {
		if err := check(eventsIn(got.body)); err != nil {
			return err
		}
	}
	text, failed := textIn(m.form, got.body), outcome.Status == normalize.Failed
	switch {
	case failed != got.aborted:
		return fmt.Errorf("the outcome is %v, and aborted is %t", outcome, got.aborted)
	case failed && (mustFinish || len(got.body) == 0):
		return fmt.Errorf("it failed: %w", outcome.Error)
	case failed && !strings.HasPrefix(wholeText, text), !failed && text != wholeText:
		return fmt.Errorf("the text is %q", text)
	}
	ids := 0
	for id := range 3 {
		ids += min(bytes.Count(got.body, fmt.Append(nil, `"id-`, id)), 1)
	}
	if ids > 1 {
		return errors.New("it has several ids")
	}
	if m.form == fakellm.Responses && !failed { // its strict reader has checked the items
		return nil
	}
	for _, part := range []string{"weather", "Tromso", "31337", `"assistant"`, "message_start", "message_delta"} {
		have, want := bytes.Count(got.body, []byte(part)), bytes.Count(m.first, []byte(part))
		if isCall := !strings.ContainsAny(part, `_"`); failed && isCall && have > 0 || !failed && (isCall || want == 1) && have != want {
			return fmt.Errorf("%s stands in it %d times", part, have)
		}
	}
	return nil
}

// The caller gets the whole answer exactly once, or an error and no part of a call.
func TestAStreamCutAtEveryByte(t *testing.T) {
	for _, form := range fakellm.Forms {
		for _, hold := range []normalize.Hold{normalize.HoldCalls, normalize.HoldReasoning, normalize.HoldAll} {
			t.Run(fmt.Sprint(form.Name, " hold ", hold), func(t *testing.T) {
				t.Parallel()
				recovery, random := normalize.FullRecovery(), rand.New(rand.NewPCG(uint64(hold), 7))
				recovery.Hold = hold
				goesOn := slices.Contains([]string{"chat", "anthropic", "responses", "gemini", "ollama"}, form.API)
				// The answer with a call has text too, so a sample will do for the one without.
				for step, call := range []*fakellm.Call{theCall, nil} {
					model := newCutModel(form, call, random)
					size := len(model.first)
					stride := 1 + 10*step
					if hold != normalize.HoldCalls { // less has left, so fewer places differ
						stride += 6
					}
					for at := 0; at <= size; at += stride {
						m := model
						m.cuts, m.breaks = []int{at}, random.IntN(2) == 0
						if random.IntN(3) == 0 {
							m.cuts = append(m.cuts, random.IntN(size))
						}
						got, outcome := m.run(recovery, random.IntN(2) == 0)
						// Only a cut between a thought and its signature is lost, and only if the thought has left.
						inThought := bytes.Contains(got.body, []byte(`"hm"`)) && !bytes.Contains(got.body, []byte(`"sig-`)) && form.API != "gemini" && form.API != "ollama"
						mustFinish := hold == normalize.HoldAll || goesOn && (hold == normalize.HoldReasoning || !inThought)
						if err := m.judgeCut(got, outcome, mustFinish); err != nil {
							t.Fatalf("cut at %v of %d: %v\n%s", m.cuts, size, err, got.body)
						}
					}
				}
			})
		}
	}
}

func TestASoundStreamIsUnchangedByRecovery(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, form := range fakellm.Forms {
		for hold := range normalize.HoldAll + 1 {
			for _, call := range []*fakellm.Call{nil, theCall} {
				m := newCutModel(form, call, random)
				want, _ := m.run(normalize.Recovery{}, false)
				m.requests = 0
				got, _ := m.run(normalize.Recovery{Attempts: 3, Hold: hold, Continue: true, LiftCalls: true}, false)
				if m.requests != 1 || !bytes.Equal(got.body, want.body) {
					t.Errorf("%s, hold %d: %d requests gave\n%s\nwant\n%s", form.Name, hold, m.requests, got.body, want.body)
				}
			}
		}
	}
}
