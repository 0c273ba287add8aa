package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the absolute path of the finishline under test.
var binary string

func TestMain(m *testing.M) {
	if err := runWithBinary(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithBinary(m *testing.M) (err error) {
	if given := os.Getenv("FINISHLINE_BINARY"); given != "" {
		binary, err = filepath.Abs(given)
		if err != nil {
			return fmt.Errorf("FINISHLINE_BINARY: %w", err)
		}
		m.Run()
		return nil
	}
	dir, err := os.MkdirTemp("", "finishline-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "finishline.exe") // Windows needs the suffix, and the others ignore it
	if out, err := exec.Command("go", "build", "-C", "..", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("build finishline: %w\n%s", err, out)
	}
	m.Run()
	return nil
}
