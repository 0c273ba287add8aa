package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// documentedURL is where the examples expect the proxy.
const documentedURL = "http://127.0.0.1:8787"

// example is a program in the docs, with the block after it that shows its output.
type example struct {
	heading, language, code, output string
	config                          string // the YAML block under the same heading
}

// scene is what the provider does for an example.
type scene struct {
	scripts []fakellm.Script
	enterAt string // once the example has printed this, its user presses Enter
}

func playing(stream bool, replies ...fakellm.Reply) scene {
	var s scene
	for _, reply := range replies {
		s.scripts = append(s.scripts, fakellm.Chat.Script(reply, stream))
	}
	return s
}

func scenes() map[string]scene {
	capped := fakellm.Reply{Text: []string{"Once upon", " a time"}, Ending: "MAX_TOKENS", Usage: fakellm.Usage{Input: 12, Output: 50}}
	costly := weatherCall
	costly.Usage = fakellm.Usage{Input: 40_000, Output: 1000}
	forecast := fakellm.Reply{Text: []string{"It is sunny in Paris."}, Usage: costly.Usage}
	return map[string]scene{
		"The invocation":        playing(false, capped),
		"Python":                playing(false, capped),
		"Node":                  playing(true, capped),
		"Go":                    playing(false, capped),
		"Vercel AI SDK":         playing(true, capped),
		"A stop button":         {scripts: []fakellm.Script{halfStream(fakellm.Chat, fakellm.Hang)}, enterAt: halfGreeting},
		"A budgeted agent loop": playing(false, costly, costly, forecast),
	}
}

func TestExamplesInTheDocs(t *testing.T) {
	unplayed := scenes()
	for _, e := range append(readExamples(t, "outcomes.md"), readExamples(t, "turns.md")...) {
		s, ok := unplayed[e.heading]
		if !ok {
			t.Fatalf("the example under %q has no scene", e.heading)
		}
		delete(unplayed, e.heading)
		t.Run(e.heading, func(t *testing.T) {
			if got, want := canonical(e.run(t, s)), canonical(e.output); got != want {
				t.Errorf("it printed\n%s\nbut the page shows\n%s", got, want)
			}
		})
	}
	for heading := range unplayed {
		t.Errorf("there is no example under %q", heading)
	}
}

// TestGettingStarted types the page's commands into one shell, beside the demo that the page starts.
// TestMain's build stands for the page's go install.
func TestGettingStarted(t *testing.T) {
	addresses := freeAddresses(t, 2)
	var script, want string
	for _, e := range readExamples(t, "start.md") {
		switch {
		case e.code == "$ go install .\n":
		case e.code == "$ finishline demo\n":
			start(t, command(t.Context(), binary, "demo", "--listen", addresses[0], "--admin-listen", addresses[1])).awaitListener(t, addresses[0])
		case e.language == "sh" && strings.Contains(e.code, documentedURL):
			script += strings.ReplaceAll(e.code, documentedURL, "http://"+addresses[0])
			want += e.output
		default:
			t.Fatalf("cannot run the example under %q", e.heading)
		}
	}
	got, err := command(bounded(t), "sh", "-ec", script).CombinedOutput()
	if err != nil || want == "" || string(got) != want {
		t.Errorf("it printed\n%s\nwith error %v, but the page shows\n%s", got, err, want)
	}
}

// readExamples checks each config that it finds.
func TestConfigsInTheRecoveryManual(t *testing.T) { readExamples(t, "recovery.md") }

var headingOrBlock = regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^```(\\w+)\n(.*?)^```$")

func readExamples(t *testing.T, page string) (examples []example) {
	text, err := os.ReadFile(filepath.Join("..", "docs", page))
	must(t, err)
	var next example
	for _, match := range headingOrBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r", ""), -1) {
		switch heading, language, body := match[1], match[2], match[3]; language {
		case "":
			next = example{heading: heading}
		case "yaml":
			next.config = body
			if out, err := command(bounded(t), binary, "check", "--config", writeFile(t, "page.yaml", []byte(body))).CombinedOutput(); err != nil {
				t.Errorf("the config under %q: %v: %s", next.heading, err, out)
			}
		case "text", "json":
			examples[len(examples)-1].output = body
		default:
			next.language, next.code = language, body
			examples = append(examples, next)
		}
	}
	return examples
}

// run returns what the example prints. Only the proxy's address is changed.
func (e example) run(t *testing.T, s scene) string {
	if !strings.Contains(e.code, documentedURL) {
		t.Fatalf("it does not use %s, so it might reach a real provider", documentedURL)
	}
	provider := startProvider(t)
	provider.Set("", s.scripts[0], s.scripts[1:]...)
	cmd := e.command(t, strings.ReplaceAll(e.code, documentedURL, startProxy(t, provider, e.config).url))
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	screen := &terminal{keyboard: keyboard, enterAt: s.enterAt}
	var problems bytes.Buffer
	cmd.Stdout, cmd.Stderr = screen, &problems
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v\n%s%s", err, screen.shown, &problems)
	}
	return screen.shown
}

func (e example) command(t *testing.T, code string) *exec.Cmd {
	switch e.language {
	case "sh":
		return command(bounded(t), "sh", "-ec", code)
	case "python":
		return command(bounded(t), python(), "-c", code)
	case "js":
		return command(bounded(t), "node", "--input-type=module", "--eval", code)
	case "go":
		program := filepath.Join(t.TempDir(), "example.exe")
		if out, err := exec.Command("go", "build", "-o", program, writeFile(t, "main.go", []byte(code))).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return command(bounded(t), program)
	}
	t.Fatalf("cannot run %s", e.language)
	return nil
}

// terminal collects output, and presses Enter when that ends in enterAt.
type terminal struct {
	shown    string
	enterAt  string
	keyboard io.Writer
}

func (s *terminal) Write(p []byte) (int, error) {
	s.shown += string(p)
	if s.enterAt != "" && strings.HasSuffix(s.shown, s.enterAt) {
		_, err := io.WriteString(s.keyboard, "\n")
		return len(p), err
	}
	return len(p), nil
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`)

// canonical takes the times out of output, and the layout out of JSON.
func canonical(output string) string {
	output = timestamp.ReplaceAllString(strings.TrimSpace(output), "TIME")
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(output)) == nil {
		return compact.String()
	}
	return output
}
