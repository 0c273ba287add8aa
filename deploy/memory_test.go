//go:build deploy

package deploy

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/fakellm"
)

// largest is just within the default max_body_bytes.
var largest = call.DefaultSettings.MaxBodyBytes - 4<<10

// payload is a request's or a response's body.
type payload struct {
	contentType, encoding string
	body                  []byte
}

func (p payload) gzipped() payload {
	return payload{p.contentType, "gzip", bytes.Join(fakellm.Compress("gzip", p.body), nil)}
}

// largestCalls returns requests and responses that each make the proxy copy all that it can:
// tools are offered, a cap is added, and the reason needs repair. One response loops, and so is retried.
func largestCalls() (requests, responses []payload) {
	var passage string // too long for its repeats to count as a loop
	for i := range 1000 {
		passage += fmt.Sprintf("%d ", i)
	}
	text := strings.Repeat(passage, largest/len(passage))
	for _, content := range []string{"Hi", text} {
		request := `{"model":"m","stream":true,"tools":[{"function":{"name":"f"}}],"messages":[{"role":"user","content":"` + content + `"}]}`
		requests = append(requests, payload{fakellm.JSON, "", []byte(request)})
	}
	whole := payload{fakellm.JSON, "", fakellm.Chat.Whole(fakellm.Reply{Text: []string{text}, Ending: "MAX_TOKENS"})}
	looping := payload{fakellm.JSON, "", fakellm.Chat.Whole(fakellm.Reply{Text: []string{strings.Repeat("y", largest)}, Ending: "MAX_TOKENS"})}
	oneEvent := `data: {"choices":[{"index":0,"delta":{"content":"` + text + `"},"finish_reason":"MAX_TOKENS"}]}` + "\n\ndata: [DONE]\n\n"
	held := fakellm.Reply{Call: &fakellm.Call{Name: "f", Arguments: slices.Concat([]string{`{"a":"`}, slices.Repeat([]string{text[:1<<20]}, 60), []string{`"}`})}}
	return append(requests, requests[1].gzipped()), []payload{
		whole, whole.gzipped(), looping, {fakellm.SSE, "", []byte(oneEvent)}, {fakellm.SSE, "", fakellm.Chat.Stream(held).Bytes()},
	}
}

func TestTheManifestsMemoryLimitsHold(t *testing.T) {
	requests, responses := largestCalls()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		i, _ := strconv.Atoi(r.Header.Get("X-Response"))
		w.Header()["Content-Type"], w.Header()["Content-Encoding"] = []string{responses[i].contentType}, strings.Fields(responses[i].encoding)
		_, _ = w.Write(responses[i].body)
	}))
	defer provider.Close()
	for _, name := range []string{"sidecar", "shared"} {
		t.Run(name, func(t *testing.T) {
			proxy := startAsIn(t, name, provider.URL, "")
			var callers sync.WaitGroup
			var served atomic.Int32
			for i := range len(requests) * len(responses) {
				callers.Go(func() {
					if callWith(t, proxy.address, requests[i%len(requests)], i%len(responses)) {
						served.Add(1)
					}
				})
			}
			callers.Wait()
			proxy.wantWithinLimit(t, int(served.Load()), 3)
		})
	}
}

// limitedProxy runs with a manifest's memory settings, and with recovery.
type limitedProxy struct {
	address  string
	pid      int
	limitMiB int
}

func startAsIn(t *testing.T, manifest, upstream, moreConfig string, moreEnv ...string) limitedProxy {
	deployment, configMap := kustomize(t, "kubernetes/"+manifest)
	pod := deployment.Spec.Template.Spec
	container, addresses := slices.Concat(pod.InitContainers, pod.Containers)[0], freeAddresses(t, 2)
	proxy := exec.Command(binary, "--recover", "--upstream", upstream, "--listen", addresses[0], "--admin-listen", addresses[1])
	config := append(regexp.MustCompile(`(?m)^max_.*`).FindAllString(configMap.Data["config.yaml"], -1), moreConfig)
	proxy.Env = append([]string{
		"GOMEMLIMIT=" + environment(t, container)["GOMEMLIMIT"], "FINISHLINE_CONFIG=" + write(t, "config.yaml", strings.Join(config, "\n")),
	}, moreEnv...)
	start(t, proxy)
	eventually(t, func() error {
		_, err := get("http://" + addresses[1] + "/readyz")
		return err
	})
	return limitedProxy{addresses[0], proxy.Process.Pid, inMiB(t, container.Resources.Limits["memory"])}
}

func (p limitedProxy) wantWithinLimit(t *testing.T, served, atLeast int) {
	peak := peakMiB(t, p.pid)
	t.Logf("%d calls were served, with a peak of %d MiB under a limit of %d", served, peak, p.limitMiB)
	if peak >= p.limitMiB || served < atLeast {
		t.Fail()
	}
}

// callWith reports whether a call was served. It may instead be overloaded.
func callWith(t *testing.T, address string, p payload, response int) bool {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/v1/chat/completions", bytes.NewReader(p.body))
	request.Header = http.Header{
		"Content-Encoding": strings.Fields(p.encoding), "X-Response": {strconv.Itoa(response)}, "Finishline-Max-Output-Tokens": {"1000"},
	}
	answer, err := (&http.Client{Timeout: 3 * time.Minute}).Do(request)
	if err != nil {
		t.Error(err)
		return false
	}
	defer answer.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(answer.Body, 16<<10))
	rest, err := io.Copy(io.Discard, answer.Body)
	served := err == nil && answer.StatusCode == http.StatusOK && rest > int64(largest)/2
	if !served && !bytes.Contains(start, []byte(`"overloaded"`)) {
		t.Errorf("response %d: status %d and %v after %.500s", response, answer.StatusCode, err, start)
	}
	return served
}

func peakMiB(t *testing.T, pid int) int {
	kib, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(read(t, fmt.Sprintf("/proc/%d/status", pid)))[1])
	if err != nil {
		t.Fatal(err)
	}
	return kib >> 10
}

func inMiB(t *testing.T, quantity string) int {
	var n int
	var unit string
	if _, err := fmt.Sscanf(quantity, "%d%s", &n, &unit); err != nil {
		t.Fatal(err)
	}
	return n * map[string]int{"Mi": 1, "Gi": 1 << 10}[unit]
}
