package proxy

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/finishline/finishline/internal/fakellm"
)

// TestRecordedServers replays what real servers sent. CONTRIBUTING.md says how to record it again.
func TestRecordedServers(t *testing.T) {
	each(t, recordings(t), func(t *testing.T, recording fakellm.Recording) {
		for _, partSize := range []int{1 << 20, 61} {
			t.Run(fmt.Sprintf("parts of %d", partSize), func(t *testing.T) { replay(t, recording, partSize) })
		}
	})
}

func recordings(t *testing.T) map[string]fakellm.Recording {
	const folder = "testdata/recorded"
	all := map[string]fakellm.Recording{}
	for _, file := range must(os.ReadDir(folder)) {
		var list []fakellm.Recording
		check(yaml.UnmarshalWithOptions(must(os.ReadFile(filepath.Join(folder, file.Name()))), &list, yaml.Strict()))
		if len(list) == 0 {
			t.Errorf("%s has no recordings", file.Name())
		}
		for _, recording := range list {
			all[strings.TrimSuffix(file.Name(), ".yaml")+"/"+recording.Name] = recording
		}
	}
	return all
}

func replay(t *testing.T, recording fakellm.Recording, partSize int) {
	r := newRig(t, setup{
		config:  "providers: {" + recording.Preset + ": {base_url: $URL/v1}}\n",
		scripts: scripts(recording.Script(partSize)),
	})
	a := r.post("/"+recording.Preset+recording.Path, recording.Request, "Finishline-Invocation-Id: replayed")
	if recording.Edit == "" {
		equal(t, "status", a.StatusCode, recording.Status)
		equal(t, "body", a.text, recording.Body)
	} else {
		a.wantText(recording.Edit)
	}
	// A stream that fails is broken off, so that no SDK takes it for a whole one.
	failedStream := a.StatusCode == http.StatusOK && strings.HasPrefix(recording.Outcome, "failed provider_error")
	equal(t, "the body is broken off", a.err != nil, failedStream)

	record := r.get(controlPrefix + "replayed")
	words := record.json("status") + " " + record.json("stop_reason") + " " + record.json("error.code") + " " + record.json("error.details.reason")
	equal(t, "outcome", strings.Join(strings.Fields(words), " "), recording.Outcome)
}
