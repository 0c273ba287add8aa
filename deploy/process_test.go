//go:build deploy

package deploy

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
)

// binary is the proxy, built from this checkout.
var binary string

var client = http.Client{Timeout: 10 * time.Second}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "finishline-deploy")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "finishline")
	if out, err := exec.Command("go", "build", "-o", binary, "..").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build the proxy: %v\n%s", err, out))
	}
	m.Run()
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

// start runs a server until the test ends, and shows its output on failure.
func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s:\n%s", cmd, out.Bytes()[max(0, out.Len()-4000):])
		}
	})
}

// startDemo runs the compose file's command on loopback, outside the checkout,
// and returns the admin address once it is ready.
func startDemo(t *testing.T, program string) string {
	t.Helper()
	addresses := freeAddresses(t, 2)
	local := strings.NewReplacer("0.0.0.0:8787", addresses[0], "0.0.0.0:8788", addresses[1])
	cmd := exec.Command(program)
	for _, arg := range readCompose(t).Services["finishline"].Command {
		cmd.Args = append(cmd.Args, local.Replace(arg))
	}
	cmd.Dir = t.TempDir()
	start(t, cmd)
	eventually(t, func() error {
		_, err := get("http://" + addresses[1] + "/readyz")
		return err
	})
	return addresses[1]
}

func freeAddresses(t *testing.T, n int) []string {
	t.Helper()
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close() // held until all are chosen, so that they differ
		addresses[i] = listener.Addr().String()
	}
	return addresses
}

// eventually polls another process until check passes.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func get(url string) ([]byte, error) {
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// write puts text in a temporary file and returns its path.
func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
