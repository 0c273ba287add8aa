package e2e

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// The Go API that is promised is what a release showed: its runnable examples, and the
// code and names in its README and manual.
func TestWhatTheReleasesShowedStillWorks(t *testing.T) {
	for _, commit := range []string{firstRelease, lastRelease} {
		t.Run(commit, func(t *testing.T) {
			var manual string
			var runnable int
			for file := range strings.FieldsSeq(inRoot(t, "git", "ls-tree", "-r", "--name-only", commit)) {
				switch {
				case path.Base(file) == "example_test.go":
					runnable++
					source := writeFile(t, "example_test.go", []byte(inRoot(t, "git", "show", commit+":"+file)))
					if out := inRoot(t, "go", "test", "-v", source); !strings.Contains(out, "--- PASS: Example") {
						t.Errorf("%s ran no example:\n%s", file, out)
					}
				case file == "README.md", path.Dir(file) == "docs" && path.Ext(file) == ".md":
					manual += inRoot(t, "git", "show", commit+":"+file)
				}
			}
			names, blocks := namesIn(manual), goBlock.FindAllStringSubmatch(manual, -1)
			if runnable == 0 || len(names) == 0 || len(blocks) == 0 {
				t.Fatalf("found %d files of examples, %d names and %d blocks of Go", runnable, len(names), len(blocks))
			}
			for _, name := range names {
				pkg, symbol, _ := strings.Cut(name, ".")
				inRoot(t, "go", "doc", "-c", "./"+pkg, symbol)
			}
			for _, block := range blocks {
				checkGo(t, block[1])
			}
		})
	}
}

// inRoot returns the output of a command that must succeed in the repository's root.
func inRoot(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = ".."
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

var (
	goBlock       = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")
	qualifiedName = regexp.MustCompile(`\b(normalize|sse|proxy|transport)\.[A-Z]\w*`)
	importLine    = regexp.MustCompile(`(?m)^import ".*"$`)

	// The architecture page named these while it described the relay. Only the relay could use them.
	withdrawn = []string{"normalize.AfterAttempt", "normalize.AtSignal", "normalize.Seam"}

	// The transport's page names these fields without their package.
	transportFields = strings.Fields(`Transport.Base Transport.OnResult Transport.Reasons Transport.FailMissing Transport.Strict
		Transport.TrustStop Transport.IgnoreLeakedCalls Transport.Recover Transport.Prefill Transport.InlineOutcome
		Transport.MaxBodyBytes Transport.Timeouts Timeouts.Heartbeat Timeouts.Idle Result.Recovered`)
)

// namesIn returns the names of the public packages that a manual shows.
func namesIn(manual string) []string {
	names := qualifiedName.FindAllString(manual, -1)
	if slices.Contains(names, "transport.Transport") {
		for _, field := range transportFields {
			names = append(names, "transport."+field)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(withdrawn, name) })
}

// aroundFragment declares what the manual's fragments take for granted.
const aroundFragment = `package fragment

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)
$IMPORTS

var _ http.Client

func _(ctx context.Context, params openai.ChatCompletionNewParams, completion *openai.ChatCompletion, err error) error {
	$CODE
	_ = client
	return err
}
`

// checkGo runs a whole program against the proxy, and compiles a fragment.
func checkGo(t *testing.T, code string) {
	t.Helper()
	if strings.HasPrefix(code, "package main") {
		capped := fakellm.Reply{Text: []string{"Once upon a time"}, Ending: "MAX_TOKENS"}
		if got := (example{language: "go", code: code}).run(t, playing(false, capped)); got != "Once upon a time\nincomplete max_output_tokens\n" {
			t.Errorf("the manual's program printed\n%s", got)
		}
		return
	}
	body := strings.Replace(importLine.ReplaceAllString(code, ""), "completion, err :=", "completion, err =", 1)
	source := strings.NewReplacer("$IMPORTS", importLine.FindString(code), "$CODE", body).Replace(aroundFragment)
	inRoot(t, "go", "-C", "e2e", "build", writeFile(t, "fragment.go", []byte(source)))
}
