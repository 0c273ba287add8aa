package main

import (
	"maps"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
)

func contents(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(data)
		}
	}
	return files
}

// found returns, sorted and once each, what the pattern's group matches in the files.
func found(t *testing.T, pattern string, files ...string) (all []string) {
	t.Helper()
	for text := range maps.Values(contents(t, files...)) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			all = append(all, match[1])
		}
	}
	if len(all) == 0 {
		t.Fatalf("no %s in %v", pattern, files)
	}
	return set(all)
}

func set(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

func TestTheReferenceHasEveryNameAndNoOther(t *testing.T) {
	const reference = "docs/reference.md"
	var flags, variables, apis []string
	for _, c := range subcommands {
		defined, _ := c.flagSet()
		defined.VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag.Name) })
		variables = append(variables, regexp.MustCompile(`FINISHLINE_\w+`).FindAllString(defined.FlagUsages(), -1)...)
	}
	for _, api := range dialect.APIs {
		apis = append(apis, api.Name)
	}
	headers := found(t, `"(Finishline-[A-Za-z-]+)"`, "proxy/*.go", "internal/call/*.go")
	for _, limit := range found(t, "(?m)^\\| `limits\\.(\\w+)`", "docs/configuration.md") {
		headers = append(headers, textproto.CanonicalMIMEHeaderKey("finishline-"+strings.ReplaceAll(limit, "_", "-")))
	}
	codes := found(t, `(?:refuse\(fasthttp\.\w+, |Code: |Code\w+ += |StatusPaymentRequired, )"(\w+)"`, "proxy/*.go", "internal/call/*.go")
	codes = append(codes, call.CodeOverloaded)
	for what, lists := range map[string][2][]string{
		"flags":     {flags, found(t, "`--([a-z-]+)`", reference)},
		"variables": {variables, found(t, "`(FINISHLINE_\\w+)`", reference)},
		"headers":   {headers, found(t, "`(Finishline-[A-Za-z-]+)[`:]", reference, "docs/turns.md")},
		"codes":     {codes, found(t, "(?m)^\\| [0-9, ]+ \\| `(\\w+)`", reference)},
		"APIs":      {apis, found(t, "(?m)^\\| `(\\w+)` \\| `[/:]", "docs/endings.md")},
	} {
		if code, docs := set(lists[0]), lists[1]; !slices.Equal(code, docs) {
			t.Errorf("%s:\n in the code %v\n in the docs %v", what, code, docs)
		}
	}
}

func TestTheManualNamesEveryMetricAndAlert(t *testing.T) {
	for what, lists := range map[string][2][]string{
		"metrics": {found(t, `"(finishline_\w+)"`, "internal/metrics/*.go"), found(t, "(?m)^\\| `(finishline_\\w+)`", "docs/monitoring.md")},
		"alerts":  {found(t, `alert: (\w+)`, "deploy/prometheus/alerts.yml"), found(t, "(?m)^\\| `(Finishline\\w+)`", "docs/troubleshooting.md")},
	} {
		if code, docs := lists[0], lists[1]; !slices.Equal(code, docs) {
			t.Errorf("%s:\n in the code %v\n in the docs %v", what, code, docs)
		}
	}
}

// Words are counted as wc -w counts them.
func TestTheManualStaysShort(t *testing.T) {
	const limit = 22_000
	words := 0
	for _, text := range contents(t, "docs/*.md") {
		words += len(strings.Fields(text))
	}
	if words == 0 || words >= limit {
		t.Errorf("the manual has %d words, want some and fewer than %d", words, limit)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := contents(t, "*.md", "docs/*.md")
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestPagesThatTheSourceNamesExist(t *testing.T) {
	for _, page := range found(t, `\b(docs/[a-z-]+\.md)`, "*.go", "*/*.go", "*/*/*.go", "*/*/*/*.go", "*.yaml", "deploy/*.y*ml", "deploy/*/*.y*ml", "deploy/*/*/*.y*ml") {
		if _, err := os.Stat(page); err != nil {
			t.Error(err)
		}
	}
}
