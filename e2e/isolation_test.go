package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// isolated runs the body of a top-level test in new network and process namespaces, by starting this
// program again. Whatever the body starts has only loopback, sees none of the developer's variables,
// and dies with it.
func isolated(t *testing.T, body func(*testing.T)) {
	t.Helper()
	const marker = "E2E_ISOLATED"
	if os.Getenv(marker) != "" {
		interfaces, err := net.Interfaces()
		must(t, err)
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 {
				t.Fatalf("%s is up, so this is not a new network namespace", i.Name)
			}
		}
		if os.Getpid() != 1 {
			t.Fatal("this is not a new process namespace")
		}
		out, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput()
		if err != nil {
			t.Fatalf("ip: %v\n%s", err, out)
		}
		body(t)
		return
	}
	self, err := os.Executable()
	must(t, err)
	args := []string{"--net", "--pid", "--mount-proc", "--kill-child"}
	if os.Getuid() != 0 {
		args = append(args, "--map-root-user")
	}
	cmd := exec.CommandContext(t.Context(), "unshare", append(args, self, "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")...)
	cmd.Env = []string{marker + "=true", "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "FINISHLINE_BINARY=" + binary}
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in the namespaces: %v\n%s", err, out)
	}
}
