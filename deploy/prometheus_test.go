//go:build deploy

package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestRules(t *testing.T) {
	run(t, exec.Command("promtool", "check", "config", "prometheus/prometheus.yml"))
	run(t, exec.Command("promtool", "check", "rules", "--lint-fatal", "prometheus/alerts.yml"))
	run(t, exec.Command("promtool", "test", "rules", "prometheus/alerts.test.yml"))
}

// TestUnderDemoTraffic asks a real Prometheus everything that Grafana would.
func TestUnderDemoTraffic(t *testing.T) {
	admin := startDemo(t, binary)
	server := startPrometheus(t, admin)

	t.Run("dashboard", func(t *testing.T) { checkDashboard(t, server) })
	t.Run("rules", func(t *testing.T) {
		queries := []string{`ALERTS{alertname="FinishlineNewUnknownReason", alertstate="firing"}`, "finishline_config_last_reload_successful", "finishline_store_up"}
		for _, match := range regexp.MustCompile(`record: (\S+)`).FindAllStringSubmatch(read(t, "prometheus/alerts.yml"), -1) {
			queries = append(queries, match[1])
		}
		server.awaitData(t, queries)
	})
	manual := read(t, "../docs/monitoring.md")
	t.Run("queries in the manual", func(t *testing.T) {
		_, block, _ := strings.Cut(manual, "```promql\n")
		block, _, _ = strings.Cut(block, "```")
		server.awaitData(t, strings.Split(block, "\n\n"))
	})
	t.Run("exposition", func(t *testing.T) {
		page, err := get("http://" + admin + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		lint := exec.Command("promtool", "check", "metrics")
		lint.Stdin = bytes.NewReader(page)
		run(t, lint)
		for _, match := range regexp.MustCompile(`# TYPE (finishline_\w+)`).FindAllSubmatch(page, -1) {
			if !strings.Contains(manual, "| `"+string(match[1])+"` |") {
				t.Errorf("%s is not in the manual", match[1])
			}
		}
	})
}

// prometheus is the address of a running server.
type prometheus string

// startPrometheus runs the shipped config and rules, sped up, against target.
func startPrometheus(t *testing.T, target string) prometheus {
	t.Helper()
	config := strings.NewReplacer(
		"finishline:8788", target,
		"alerts.yml", write(t, "alerts.yml", read(t, "prometheus/alerts.yml")),
		"scrape_interval: 5s", "scrape_interval: 1s",
		"evaluation_interval: 15s", "evaluation_interval: 1s",
	).Replace(read(t, "prometheus/prometheus.yml"))
	address := freeAddresses(t, 1)[0]
	start(t, exec.Command("prometheus", "--config.file", write(t, "prometheus.yml", config),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", address))
	return prometheus(address)
}

func (p prometheus) ask(path string, query url.Values) (gjson.Result, error) {
	body, err := get("http://" + string(p) + "/api/v1/" + path + "?" + query.Encode())
	return gjson.GetBytes(body, "data"), err
}

// awaitData waits until each query gives a number above zero. That is more than
// a result: "or vector(0)" has one even when its selector is misspelled.
func (p prometheus) awaitData(t *testing.T, queries []string) {
	t.Helper()
	eventually(t, func() error {
		var problems []error
		var pending []string
		for _, query := range queries {
			if err := p.hasData(query); err != nil {
				pending = append(pending, query)
				problems = append(problems, fmt.Errorf("%s: %w", query, err))
			}
		}
		queries = pending
		return errors.Join(problems...)
	})
}

func (p prometheus) hasData(query string) error {
	data, err := p.ask("query", url.Values{"query": {query}})
	if err != nil {
		return err
	}
	values := data.Get("result.#.value.1")
	for _, value := range values.Array() {
		// The demo's calls can be too short for a scrape to catch one in flight.
		if n := value.Float(); n > 0 && !math.IsInf(n, 0) || strings.Contains(query, "finishline_calls_in_flight") {
			return nil
		}
	}
	return fmt.Errorf("nothing above zero in %s", values)
}
