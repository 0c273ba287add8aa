//go:build unix

package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// serveBefore returns the arguments that serve a provider with this script.
func serveBefore(t *testing.T, script fakellm.Script) []string {
	t.Helper()
	provider, err := fakellm.Start(fakellm.Always(script))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Close)
	return []string{"--upstream", provider.URL, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"}
}

func withUlimit(cmd *exec.Cmd, limit string) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

// listening returns the addresses of a process that serves.
func (p *process) listening() (address, admin string) {
	_, line := p.until(`"listening"`)
	return gjson.Get(line, "address").Str, gjson.Get(line, "admin").Str
}

func scrape(t *testing.T, admin string) string {
	t.Helper()
	response, err := http.Get("http://" + admin + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

func TestBothListenersOutliveALackOfDescriptors(t *testing.T) {
	t.Parallel()
	cmd := command(t, serveBefore(t, fakellm.Chat.Script(fakellm.Reply{Text: []string{"Hi"}}, false))...)
	p := start(t, withUlimit(cmd, "-n 40"))
	address, admin := p.listening()
	var idle []net.Conn
	for _, to := range []string{address, admin} {
		for range 45 {
			conn, err := net.Dial("tcp", to)
			if err != nil {
				t.Fatal(err)
			}
			idle = append(idle, conn)
		}
		p.until("too many open files")
	}
	for _, conn := range idle {
		_ = conn.Close()
	}
	p.until("accepting connections again")
	if text := scrape(t, admin); !strings.Contains(text, "finishline_build_info") {
		t.Errorf("the scrape gave %q", text)
	}
	answer := ""
	for limit := time.Now().Add(20 * time.Second); !strings.Contains(answer, `"Hi"`); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("the call gave %q", answer)
		}
		answer = post(t, "http://"+address+"/v1/chat/completions", "{}")
	}
}

func TestAFullDiskLosesOnlyCaptures(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := command(t, serveBefore(t, fakellm.Script{Status: http.StatusTooManyRequests, Parts: [][]byte{[]byte("slow down")}})...)
	cmd.Env = append(cmd.Env, "FINISHLINE_CONFIG="+file(t, "capture: {dir: '"+dir+"'}"))
	p := start(t, withUlimit(cmd, "-f 0")) // a file can be made, and takes no bytes
	address, admin := p.listening()
	if answer := post(t, "http://"+address+"/v1/chat/completions", "{}"); answer != "slow down" {
		t.Errorf("the call gave %q", answer)
	}
	p.until("capture lost")
	if left, _ := os.ReadDir(dir); len(left) > 0 || !strings.Contains(scrape(t, admin), `finishline_dropped_total{kind="capture"} 1`) {
		t.Errorf("the loss is not counted, or these are left: %v", left)
	}
}

func TestAStderrThatIsUnreadOrClosedStopsNothing(t *testing.T) {
	for _, state := range []string{"unread", "closed"} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			cmd := command(t, serveBefore(t, fakellm.Script{Status: http.StatusTooManyRequests})...)
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer reader.Close()
			cmd.Stderr = writer
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			_ = writer.Close()
			address, admin := (&process{cmd, t, bufio.NewScanner(reader)}).listening()
			if state == "closed" {
				_ = reader.Close()
			}
			request := `{"model":"` + strings.Repeat(`\u0001`, 250) + `"}` // it makes a long line
			for calls := 0; strings.Contains(scrape(t, admin), `finishline_dropped_total{kind="log_line"} 0`); calls += 100 {
				if calls > 10_000 {
					t.Fatal("no line was dropped")
				}
				for range 100 {
					post(t, "http://"+address+"/v1/chat/completions", request)
				}
			}
			_ = cmd.Process.Signal(syscall.SIGTERM)
			if err := cmd.Wait(); err != nil {
				t.Error(err)
			}
		})
	}
}
