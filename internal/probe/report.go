package probe

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// Report is what a probe found. All its text is safe to print.
type Report struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	API      string    `json:"api"`
	Requests int       `json:"requests"`
	Findings []finding `json:"findings"`
	Config   string    `json:"config"` // YAML
}

func (s *survey) report() *Report {
	caps, leaks, ask, prefill := s.caps(), s.leaks(), s.joins("ask", s.asked), s.joins("prefill", s.prefilled)
	return &Report{
		Provider: s.Provider.Name, Model: s.printable(s.Model), API: s.API, Requests: s.requests,
		Findings: []finding{s.reasons(), s.usage(), caps, s.stopBesideCalls(), leaks, s.toolChoice(), ask, prefill},
		Config:   yamlOf(s.Provider, slices.Concat(s.endingSettings(caps), s.recoverySettings(leaks, ask, prefill))),
	}
}

func (s *survey) endingSettings(caps finding) (lines []string) {
	if s.rules.InferMissing {
		lines = append(lines, "missing_reason: infer # its streams end with [DONE] alone")
	}
	if len(s.words) > 0 {
		lines = append(lines, "reasons:")
	}
	for _, word := range slices.Sorted(maps.Keys(s.words)) {
		lines = append(lines, fmt.Sprintf("  %q: %s", word, s.words[word]))
	}
	if caps.Verdict == fault {
		lines = append(lines, "trust_stop: false # it hides a cap")
	}
	return lines
}

func (s *survey) recoverySettings(leaks, ask, prefill finding) (lines []string) {
	var recovery []string
	switch {
	case prefill.Seen == cuts:
		lines, recovery = []string{"continuation: prefill"}, []string{"  hold: calls", "  continue: true"}
	case 2*ask.Seen > ask.Of:
		lines, recovery = []string{"continuation: ask"}, []string{"  hold: calls", "  continue: true"}
	case ask.Of > 0:
		recovery = []string{"  hold: all # a cut answer seldom joins, so it waits and is retried"}
	}
	if recovery != nil || s.forced.Error.Has(normalize.MissingToolCall) {
		recovery = slices.Insert(recovery, 0, "  attempts: 3 # each may be billed")
	}
	if api := dialect.ForPath(s.api.path); leaks.Verdict == fault && api != nil && api.Lifts {
		recovery = append(recovery, "  lift_calls: true # it leaks calls")
	}
	if recovery != nil {
		lines = append(lines, "recover:")
	}
	return append(lines, recovery...)
}

// yamlOf returns a config file with one provider, which has these settings.
func yamlOf(p *config.Provider, settings []string) string {
	var lines []string
	if p.Preset != "" {
		lines = append(lines, "preset: "+p.Preset)
	}
	// A preset at its own address must have no base_url, which would change its defaults.
	preset, err := config.Parse("", fmt.Appendf(nil, "providers: {p: {preset: %q}}", p.Preset), config.Overrides{}, os.Getenv)
	if base := *p.BaseURL; base.RawQuery != "" {
		base.RawQuery = ""
		lines = append(lines, fmt.Sprintf("base_url: %+q # add its query, which may hold a key", base.String()))
	} else if err != nil || preset.Default.BaseURL.String() != base.String() {
		lines = append(lines, fmt.Sprintf("base_url: %+q", base.String()))
	}
	if p.KeyEnv != "" {
		lines = append(lines, fmt.Sprintf("api_key_env: %q", p.KeyEnv))
	}
	return fmt.Sprintf("providers:\n  %q:\n    %s\n", p.Name, strings.Join(append(lines, settings...), "\n    "))
}

// Text returns the findings as a table, and then the config.
func (r *Report) Text() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, f := range r.Findings {
		detail := fmt.Sprintf("%d of %d times", f.Seen, f.Of)
		if f.Verdict == notTested {
			detail = f.Note
		} else if f.Note != "" {
			detail += "; " + f.Note
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", strings.Replace(f.Verdict, fault, "FAULT", 1), f.Check, detail)
	}
	_ = table.Flush() // a Builder cannot fail
	return fmt.Sprintf("%s at %s, %s API, %d requests\n\n%s\n# The config that these findings call for:\n%s", r.Model, r.Provider, r.API, r.Requests, &out, r.Config)
}
