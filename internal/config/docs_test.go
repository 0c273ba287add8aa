package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const referencePath = "../../docs/configuration.md"

// allKeys lists the keys as the reference writes them.
func allKeys() (paths []string) {
	r := new(reader)
	sections := map[string]keys{
		"providers.NAME": new(providerReader).providerKeys(new(providerSpec)), "prices.MODEL": priceReader{}.priceKeys(new(priceSpec)),
		"recover":  r.recoverKeys(&r.config.Recover),
		"timeouts": r.topTimeoutKeys(), "tls": r.tlsKeys(nil, nil), "limits": r.limitKeys(), "store": r.storeKeys(), "log": r.logKeys(),
		"capture": r.captureKeys(),
	}
	for key := range r.topKeys(new(related)) {
		if sections[key] == nil {
			paths = append(paths, key)
		}
	}
	for section, known := range sections {
		for key := range known {
			paths = append(paths, section+"."+key)
		}
	}
	slices.Sort(paths)
	return paths
}

// tableRows returns the cells of the rows under a heading, by the code in their first cell.
func tableRows(t *testing.T, heading string) map[string][]string {
	t.Helper()
	_, text, _ := strings.Cut(read(t, referencePath), "\n## "+heading)
	text, _, _ = strings.Cut(text, "\n## ")
	rows := map[string][]string{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.Trim(strings.ReplaceAll(line, "`", ""), "| \r\n"), " | ")
			rows[cells[0]] = cells[1:]
		}
	}
	return rows
}

func TestReferenceAndExampleHaveEveryKey(t *testing.T) {
	equal(t, "keys in the reference", slices.Sorted(maps.Keys(tableRows(t, "Keys"))), allKeys())
	example := read(t, examplePath)
	for _, path := range allKeys() {
		key := path[strings.LastIndex(path, ".")+1:]
		if !regexp.MustCompile(`\b` + key + `:`).MatchString(example) {
			t.Errorf("the example lacks %s", path)
		}
	}
}

func TestReferenceHasTheDefaults(t *testing.T) {
	want := mustParse(t, "{}", Overrides{}, nil)
	for path, cells := range tableRows(t, "Keys") {
		if value := cells[0]; !strings.Contains(value, " ") && value != "none" && !strings.ContainsAny(path, "NM") {
			got := mustParse(t, strings.Replace(path, ".", ":\n  ", 1)+": "+value, Overrides{}, nil)
			got.Limits.OnExhausted = 0 // unset acts as stop
			got.Timeouts.IdleSet = false
			for _, p := range got.Providers {
				p.Timeouts.IdleSet = false
			}
			equal(t, path, got, want)
		}
	}
}

func TestReferenceHasEveryPreset(t *testing.T) {
	placeholders := env{
		"AZURE_OPENAI_ENDPOINT": "https://RESOURCE.openai.azure.com", "AWS_REGION": "REGION",
		"GOOGLE_CLOUD_PROJECT": "PROJECT", "GOOGLE_CLOUD_LOCATION": "LOCATION",
	}
	rows := tableRows(t, "Presets")
	equal(t, "presets in the reference", len(rows), len(presets))
	for _, from := range presets {
		p := mustParse(t, "providers:\n  "+from.name+":\n", Overrides{}, placeholders).Default
		cells := rows[strings.TrimSuffix(from.name+", "+from.alias, ", ")]
		if len(cells) != 3 {
			t.Errorf("%s has the cells %q", from.name, cells)
			continue
		}
		equal(t, from.name, []any{cells[0], cells[2] == "yes"}, []any{p.BaseURL.String(), p.AskUsage})
	}
}

func TestReferenceExamplesLoad(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml(.*?)```").FindAllStringSubmatch(read(t, referencePath), -1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		mustParse(t, example[1], Overrides{CheckOnly: true}, nil)
	}
}
