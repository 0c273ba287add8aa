//go:build deploy

package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestSnapshotArchiveRunsTheDemo(t *testing.T) {
	run(t, atRoot("goreleaser", "check"))

	// The shipped config, for this machine alone and with its output elsewhere.
	dist := filepath.Join(t.TempDir(), "dist")
	config := regexp.MustCompile(`targets:(\n +- \w+)+`).ReplaceAllString(
		read(t, "../.goreleaser.yaml"), fmt.Sprintf("targets: [%s_%s]", runtime.GOOS, runtime.GOARCH))
	config += fmt.Sprintf("dist: %q\n", dist)
	run(t, atRoot("goreleaser", "release", "--snapshot", "--config", write(t, "goreleaser.yaml", config)))

	archives, _ := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("archives: %v", archives)
	}
	dir := t.TempDir()
	run(t, exec.Command("tar", "-xzf", archives[0], "-C", dir))
	for _, name := range []string{"LICENSE", "README.md", "docs/deploy.md", "deploy/grafana/dashboards/finishline.json"} {
		read(t, filepath.Join(dir, name))
	}
	program := filepath.Join(dir, "finishline")
	run(t, exec.Command(program, "check", "--config", filepath.Join(dir, "config.example.yaml")))
	if version := run(t, exec.Command(program, "--version")); !strings.Contains(string(version), "SNAPSHOT") {
		t.Errorf("--version printed %q", version)
	}

	admin := startDemo(t, program)
	eventually(t, func() error {
		page, err := get("http://" + admin + "/metrics")
		if err == nil && !regexp.MustCompile(`repair="upgraded"\} [1-9]`).Match(page) {
			err = fmt.Errorf("the demo repaired nothing:\n%s", page)
		}
		return err
	})
}

func TestBuildsForOtherSystems(t *testing.T) {
	for system, arch := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		build := atRoot("go", "build", "-trimpath", "-o", filepath.Join(t.TempDir(), "finishline"), ".")
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
		run(t, build)
	}
}

func atRoot(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = ".."
	return cmd
}
