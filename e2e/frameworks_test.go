package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// The grades of a turn.
const (
	passed = "P" // the right text, and one run of the tool with the right arguments
	raised = "E" // an exception or an error event
	silent = "S" // neither the right turn nor an error
	misran = "M" // the tool ran twice, or with wrong arguments
)

var finishedTurn = answer{Text: wholeForecast, Call: wholeCall, Ran: 1}

func (r result) grade() string {
	switch {
	case r.Ran > 0 && r.Call != wholeCall:
		return misran
	case r.err != nil:
		return raised
	case r.answer != finishedTurn:
		return silent
	default:
		return passed
	}
}

// The paths from a framework to its provider.
const (
	directPath = iota
	plainPath
	recoverPath
	holdReasoningPath
	holdAllPath
	pathCount
)

var pathNames = [pathCount]string{"direct", "recovery off", "recover", "hold reasoning", "hold all"}

// framework is an agent loop on one API.
type framework struct {
	name string
	form *fakellm.Form
	open opener
	// grades has, for each path, a grade for each of commonFaults.
	grades [pathCount]string
}

var (
	// By default the runner continues a thread at the provider, and such a request is never sent again.
	threadedRunner = framework{
		"Anthropic's tool runner", fakellm.Anthropic, inNode("frameworks/anthropic", "threaded"), [...]string{"EEES", "EEES", "EEES", "PEPS", "PEPS"},
	}
	// By default the provider stores a response, and such a response is never joined.
	storedAgents = framework{
		"@openai/agents, Responses", fakellm.Responses, inNode("frameworks/agents", "responses"), [...]string{"EEEE", "EEEE", "EEEE", "PEPP", "PPPP"},
	}
	unstoredAgents = framework{
		"@openai/agents, with `store: false`", fakellm.Responses, inNode("frameworks/agents", "unstored"), [...]string{"EEEE", "EEEE", "PPPE", "PPPP", "PPPP"},
	}
	storedVercel = framework{
		"Vercel AI SDK, Responses", fakellm.Responses, inNode("frameworks/vercel", "responses"), [...]string{"SSSS", "EEES", "EEEE", "PEPP", "PPPP"},
	}
	unstoredVercel = framework{
		"Vercel AI SDK, with `store: false`", fakellm.Responses, inNode("frameworks/vercel", "unstored"), [...]string{"SSSS", "EEES", "PPPE", "PPPP", "PPPP"},
	}
	unthreadedRunner = framework{
		"The same, with `thread: false`", fakellm.Anthropic, inNode("frameworks/anthropic", "unthreaded"), [...]string{"EEES", "EEES", "PPPS", "PPPP", "PPPP"},
	}
)

// frameworksWith returns the ten setups, given the three that can leave state at the provider.
func frameworksWith(openaiAgents, vercel, runner framework) []framework {
	return []framework{
		openaiAgents,
		{"@openai/agents, chat", fakellm.Chat, inNode("frameworks/agents", "chat"), [...]string{"PSPP", "EEEP", "PPPP", "PPPP", "PPPP"}},
		{"Vercel AI SDK, chat", fakellm.Chat, inNode("frameworks/vercel", "chat"), [...]string{"SSPS", "PEES", "PPPP", "PPPP", "PPPP"}},
		vercel,
		{"Vercel AI SDK, Anthropic", fakellm.Anthropic, inNode("frameworks/vercel", "anthropic"), [...]string{"SSSS", "EEES", "PPPS", "PPPP", "PPPP"}},
		{"Vercel AI SDK, Gemini", fakellm.Gemini, inNode("frameworks/vercel", "google"), [...]string{"SSSS", "EEES", "PPPP", "PPPP", "PPPP"}},
		{"LangGraph, chat", fakellm.Chat, inNode("frameworks/langgraph", "openai"), [...]string{"SSMS", "EEES", "PPPP", "PPPP", "PPPP"}},
		{"LangGraph, Anthropic", fakellm.Anthropic, inNode("frameworks/langgraph", "anthropic"), [...]string{"SSMS", "EEES", "PPPS", "PPPP", "PPPP"}},
		{"@google/genai", fakellm.Gemini, inNode("frameworks/genai", "automatic"), [...]string{"SSES", "EEES", "PPPP", "PPPP", "PPPP"}},
		runner,
	}
}

var (
	defaultFrameworks   = frameworksWith(storedAgents, storedVercel, threadedRunner)
	statelessFrameworks = frameworksWith(unstoredAgents, unstoredVercel, unthreadedRunner)
	allFrameworks       = slices.Concat(defaultFrameworks, []framework{unstoredAgents, unstoredVercel, unthreadedRunner})
)

// frameworkTrial is a framework in one Node process, with a provider of its own.
// Each scenario is a method, and starts the proxies that it needs.
type frameworkTrial struct {
	framework
	ask   asker
	model *forecaster
}

func TestFrameworks(t *testing.T) {
	for _, f := range allFrameworks {
		t.Run(strings.ReplaceAll(f.name, "/", " "), func(t *testing.T) {
			t.Parallel()
			tr := &frameworkTrial{framework: f, ask: f.open(t), model: startForecaster(t, manner{form: f.form, unsigned: true})}
			for path, name := range pathNames {
				t.Run(name, func(t *testing.T) { tr.faults(t, path) })
			}
			t.Run("dropped connections", tr.droppedConnections)
			t.Run("cap in a call", tr.capInCall)
			t.Run("interrupt during a tool", tr.interruptDuringTool)
			t.Run("spent limit", tr.spentLimit)
		})
	}
}

func (tr *frameworkTrial) startPath(t *testing.T, path int) endpoint {
	t.Helper()
	switch path {
	case plainPath:
		return startProxy(t, tr.model.provider, "").route()
	case recoverPath:
		return startProxy(t, tr.model.provider, "", "--recover").route()
	case holdReasoningPath:
		return startProxy(t, tr.model.provider, "", "--recover", "--hold", "reasoning").route()
	case holdAllPath:
		return startProxy(t, tr.model.provider, "recover: {attempts: 3, hold: all}").route()
	default:
		return tr.model.endpoint
	}
}

// meet runs a turn, and checks that it came to the fault.
func (tr *frameworkTrial) meet(t *testing.T, e endpoint, flaw fault) result {
	t.Helper()
	q := tr.model.turnWith(flaw)
	got := tr.ask.at(t, e, q)
	if !tr.model.spoiled(q) {
		t.Errorf("%s: the turn ended before the fault, with %+v and error %v", flaw.name, got.answer, got.err)
	}
	return got
}

func (tr *frameworkTrial) wantGrades(t *testing.T, e endpoint, end fakellm.End, grades string) {
	t.Helper()
	for i, flaw := range commonFaults(end) {
		if got, want := tr.meet(t, e, flaw), grades[i:i+1]; got.grade() != want {
			t.Errorf("%s: the grade is %s, want %s: got %+v and error %v", flaw.name, got.grade(), want, got.answer, got.err)
		}
	}
}

func (tr *frameworkTrial) faults(t *testing.T, path int) {
	e := tr.startPath(t, path)
	tr.ask.at(t, e, soundTurn()).want(t, finishedTurn)
	tr.wantGrades(t, e, fakellm.Clean, tr.grades[path])
}

// A framework notices a cut that also breaks HTTP. Recovery does the same for both kinds.
func (tr *frameworkTrial) droppedConnections(t *testing.T) {
	for _, flaw := range cuts(fakellm.FIN) {
		if got := tr.meet(t, tr.model.endpoint, flaw); got.grade() != raised && got.grade() != passed {
			t.Errorf("%s, direct: got %+v and error %v", flaw.name, got.answer, got.err)
		}
	}
	tr.wantGrades(t, tr.startPath(t, recoverPath), fakellm.FIN, tr.grades[recoverPath])
}

func (tr *frameworkTrial) capInCall(t *testing.T) {
	if got := tr.meet(t, tr.startPath(t, recoverPath), cappedCallFault); got.Ran != 0 {
		t.Errorf("it ran %s", got.Call)
	}
}

// tally counts, for each path, the turns that have one of the grades. TestFrameworks shows that those are true.
func tally(setups []framework, grades ...string) (counts [pathCount]int) {
	for _, f := range setups {
		for path := range counts {
			for _, grade := range grades {
				counts[path] += strings.Count(f.grades[path], grade)
			}
		}
	}
	return counts
}

// atFault returns the setups with only their grades for one of commonFaults.
func atFault(setups []framework, fault int) (narrowed []framework) {
	for _, f := range setups {
		for path, grades := range f.grades {
			f.grades[path] = grades[fault : fault+1]
		}
		narrowed = append(narrowed, f)
	}
	return narrowed
}

func TestFrameworksWithNoStateMeetTheTargets(t *testing.T) {
	passes := tally(statelessFrameworks, passed)
	if passes[recoverPath] < 35 || passes[holdReasoningPath] != 40 || passes[holdAllPath] != 40 {
		t.Errorf("%v pass on the paths %q, want at least 35 with --recover, and 40 once reasoning is held", passes, pathNames)
	}
	for _, f := range statelessFrameworks {
		grades := f.grades[recoverPath]
		if f.form == fakellm.Anthropic {
			grades = grades[:len(cuts(fakellm.Clean))] // an empty turn after a tool result is a known way to end
		}
		if strings.ContainsAny(grades, silent+misran) {
			t.Errorf("%s: with --recover, a turn ends wrong and raises nothing", f.name)
		}
	}
}

func TestFrameworksInTheDocs(t *testing.T) {
	row := func(name string, counts [pathCount]int) string {
		return fmt.Sprintf("| %s | %d | %d | %d | %d | %d |", name, counts[0], counts[1], counts[2], counts[3], counts[4])
	}
	const manual = "../docs/recovery.md"
	right, wrong := tally(defaultFrameworks, passed), tally(defaultFrameworks, silent, misran)
	pages := map[string][]string{
		manual: {row("Right, of 40", right), row("Wrong, with no error", wrong)},
		"../README.md": {
			fmt.Sprintf("right of 40 | %d | %d | %d |", right[0], right[1], right[2]),
			fmt.Sprintf("wrong with no error | %d | %d | %d |", wrong[0], wrong[1], wrong[2]),
		},
	}
	for _, f := range defaultFrameworks {
		pages[manual] = append(pages[manual], row(f.name, tally([]framework{f}, passed)))
	}
	stateless := tally(statelessFrameworks, passed)
	pages[manual] = append(pages[manual], fmt.Sprintf("are %d, %d and %d right", stateless[recoverPath], stateless[holdReasoningPath], stateless[holdAllPath]))
	// In the order of commonFaults.
	for i, name := range []string{"A cut before any output", "A cut in the answer", "A cut inside the tool call", "An empty turn"} {
		pages[manual] = append(pages[manual], row(name, tally(atFault(defaultFrameworks, i), passed)))
	}
	for page, rows := range pages {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, want := range rows {
			if !strings.Contains(strings.ReplaceAll(string(text), "**", ""), want) {
				t.Errorf("%s lacks the row %s", page, want)
			}
		}
	}
}
