//go:build deploy

package deploy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type dashboard struct {
	Templating struct {
		List []struct{ Type, Name, Query string }
	}
	Panels []panel
}

type panel struct {
	Type, Title string
	Datasource  struct{ UID string }
	Targets     []struct{ Expr string }
	Panels      []panel // of a collapsed row
}

// selectAll fills in the variables as Grafana does when All is selected.
var selectAll = strings.NewReplacer("$provider", ".*", "$model", ".*", "$__rate_interval", "1m", "$__range", "30m")

func readDashboard(t *testing.T) (d dashboard) {
	t.Helper()
	if err := json.Unmarshal([]byte(read(t, "grafana/dashboards/finishline.json")), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func queriesOf(t *testing.T, panels []panel) (queries []string) {
	t.Helper()
	for _, p := range panels {
		if p.Type != "row" && (len(p.Targets) == 0 || p.Datasource.UID != "${datasource}") {
			t.Errorf("%q has no query, or ignores the data source variable", p.Title)
		}
		for _, target := range p.Targets {
			queries = append(queries, target.Expr)
		}
		queries = append(queries, queriesOf(t, p.Panels)...)
	}
	return queries
}

func TestPanelsObeyTheVariables(t *testing.T) {
	d := readDashboard(t)
	var names []string
	for _, variable := range d.Templating.List {
		names = append(names, variable.Name)
	}
	if got := strings.Join(names, " "); got != "datasource provider model" {
		t.Errorf("the variables are %q", got)
	}
	selectors := regexp.MustCompile(`finishline_\w+(\{[^}]*\})?`).FindAllString(strings.Join(queriesOf(t, d.Panels), "\n"), -1)
	if len(selectors) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	for _, selector := range selectors {
		byModel := strings.Contains(selector, `model=~"$model"`) || strings.HasPrefix(selector, "finishline_calls_in_flight")
		if !byModel || !strings.Contains(selector, `provider=~"$provider"`) {
			t.Errorf("%s ignores a variable", selector)
		}
	}
}

func TestTheShareThatNeededRecoveryCountsEachCallOnce(t *testing.T) {
	panels := readDashboard(t).Panels
	at := slices.IndexFunc(panels, func(p panel) bool { return p.Title == "Calls that needed it" })
	if at < 0 {
		t.Fatal("the dashboard has no such panel")
	}
	// Of 20 calls a minute, 3 are saved and 2 are lost, after 9 extra attempts.
	run(t, exec.Command("promtool", "test", "rules", write(t, "share.yml", fmt.Sprintf(`
tests:
  - interval: 1m
    input_series:
      - {series: 'finishline_call_duration_seconds_count{provider="a"}', values: 0+16x30}
      - {series: 'finishline_call_duration_seconds_count{provider="b"}', values: 0+4x30}
      - {series: 'finishline_recoveries_total{provider="a"}', values: 0+9x30}
      - {series: 'finishline_recovered_calls_total{provider="b"}', values: 0+3x30}
      - {series: 'finishline_unrecovered_calls_total{provider="a", cause="committed"}', values: 0+1x30}
      - {series: 'finishline_unrecovered_calls_total{provider="a", cause="attempts_spent"}', values: 0+1x30}
    promql_expr_test:
      - {expr: 'round(100 * %s)', eval_time: 30m, exp_samples: [{labels: '{}', value: 25}]}
`, selectAll.Replace(panels[at].Targets[0].Expr)))))
}

func checkDashboard(t *testing.T, server prometheus) {
	d := readDashboard(t)
	var queries []string
	for _, query := range queriesOf(t, d.Panels) {
		queries = append(queries, selectAll.Replace(query))
	}
	server.awaitData(t, queries)

	labelValues := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	for _, variable := range d.Templating.List {
		if variable.Type != "query" {
			continue
		}
		match := labelValues.FindStringSubmatch(selectAll.Replace(variable.Query))
		if match == nil {
			t.Fatalf("%s: cannot read %q", variable.Name, variable.Query)
		}
		values, err := server.ask(fmt.Sprintf("label/%s/values", match[2]), url.Values{"match[]": {match[1]}})
		if err != nil || len(values.Array()) == 0 {
			t.Errorf("%s has no values: %v", variable.Name, err)
		}
	}
}
