package schema

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// example is a schema with an answer that must pass and one that must not.
type example struct{ name, schema, right, wrong string }

func checkExamples(t *testing.T, openAPI bool, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			if !Satisfied([]byte(e.right), e.schema, openAPI) {
				t.Errorf("%.200s was refused", e.right)
			}
			if Satisfied([]byte(e.wrong), e.schema, openAPI) {
				t.Errorf("%.200s passed", e.wrong)
			}
		})
	}
}

// repeat joins n copies of format, each given its index, with commas.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func nest(n int, before, inside, after string) string {
	return strings.Repeat(before, n) + inside + strings.Repeat(after, n)
}

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`

func TestJSONSchema(t *testing.T) {
	checkExamples(t, false, []example{
		{"type", `{"properties":{"n":{"type":"integer"}}}`, `{"n":1.0}`, `{"n":"one"}`},
		{"required", `{"required":["n"]}`, `{"n":null}`, `{}`},
		{"closed", `{"properties":{"n":true},"additionalProperties":false}`, `{"n":1}`, `{"m":1}`},
		{"enum", `{"enum":["a",1]}`, `1.0`, `"b"`},
		{"const", `{"const":{"a":[1]},"allOf":[{"type":"object"}]}`, `{"a":[1]}`, `{"a":[2]}`},
		{"enum under not", `{"not":{"enum":[1]}}`, `2`, `1`},
		{"oneOf", `{"oneOf":[{"type":"integer"},{"minimum":2}]}`, `1`, `3`},
		{"unevaluated", `{"allOf":[{"properties":{"a":{"const":1}}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":1,"b":1}`},
		{"recursion", `{"properties":{"next":{"$ref":"#"}},"type":"object"}`, nest(500, `{"next":`, `{}`, `}`), nest(500, `{"next":`, `1`, `}`)},
		{"definitions", `{"$ref":"#/definitions/n","definitions":{"n":{"type":"number"}}}`, `1`, `"1"`},
		{"exact integers", `{"maximum":9007199254740992}`, `9007199254740992`, `9007199254740993`},
		{"exact decimals", `{"multipleOf":0.1,"maximum":1.7976931348623157e308}`, `0.3`, `0.35`},
		{"format", `{"type":"string","format":"email"}`, `"no address"`, `1`},
		{"format in draft 7", `{` + draft7 + `,"items":{"type":"string","format":"date"}}`, `["soon"]`, `[1]`},
		{"tuple in draft 7", `{` + draft7 + `,"items":[{"type":"string"}]}`, `["a",1]`, `[1]`},
		{"5,000 properties", `{"properties":{` + repeat(5000, `"p%d":{"type":"string"}`) + `}}`, `{"p1":""}`, `{"p4999":1}`},
		{"a fault at the end of 1 MiB", `{"items":{"properties":{"n":{"anyOf":[{"type":"null"},{"type":"integer"}]},"s":{"enum":["a","b"]}}}}`,
			`[` + repeat(48_000, `{"n":%d,"s":"b"}`) + `]`, `[` + repeat(48_000, `{"n":%d,"s":"b"}`) + `,{"s":"c"}]`},
	})
}

func TestPatterns(t *testing.T) {
	checkExamples(t, false, []example{
		{"plain", `{"pattern":"^a+$"}`, `"aa"`, `"ab"`},
		{"lookahead", `{"pattern":"^(?=.*\\d).+$","minLength":2}`, `"a1"`, `"1"`},
		{"lookahead under not", `{"not":{"pattern":"^(?=x)"},"type":"string"}`, `"a"`, `1`},
		{"lookahead in oneOf", `{"oneOf":[{"pattern":"^(?=x)"},{"pattern":"^(?!x)"}],"type":"string"}`, `"a"`, `1`},
		{"lookahead behind a shared ref", `{"type":"array","prefixItems":[{"$ref":"#/$defs/x"},{"not":{"$ref":"#/$defs/x"}}],"$defs":{"x":{"pattern":"^(?=x)"}}}`, `["x","a"]`, `1`},
		{"lookahead in keys", `{"patternProperties":{"^(?=n)":{"type":"integer"}},"required":["s"]}`, `{"s":"a"}`, `{}`},
		{"unicode escape", `{"pattern":"^[\\u4e00-\\u9fa5]+$","type":"string"}`, `"中"`, `1`},
		{"unicode space", `{"pattern":"^a\\sb$"}`, `"a\u00a0b"`, `"a-b"`},
		{"any character", `{"pattern":"^[^]+[a]$","type":"string"}`, `"b]a"`, `1`},
		{"huge program", `{"pattern":"` + strings.Repeat("a{1000}", 500) + `","type":"string"}`, `"b"`, `1`},
	})
}

func TestOpenAPI(t *testing.T) {
	checkExamples(t, true, []example{
		{"types", `{"type":"OBJECT","properties":{"n":{"type":"INTEGER"}},"propertyOrdering":["n"]}`, `{"n":1}`, `{"n":"one"}`},
		{"numbered types", `{"type":5,"items":{"type":1}}`, `["a"]`, `[1]`},
		{"unspecified type", `{"type":"TYPE_UNSPECIFIED","minimum":1}`, `"a"`, `0`},
		{"nullable", `{"type":"STRING","enum":["a"],"nullable":true}`, `null`, `"b"`},
		{"not nullable", `{"type":"STRING","nullable":false}`, `"a"`, `null`},
		{"counts as strings", `{"type":"ARRAY","minItems":"2"}`, `[1,2]`, `[1]`},
		{"snake case", `{"any_of":[{"type":"ARRAY","max_items":1},{"type":"STRING","min_length":"2"}]}`, `"ab"`, `[1,2]`},
		{"integer enum", `{"type":"INTEGER","format":"enum","enum":["101","201"]}`, `101`, `102`},
		{"unset fields", `{"type":"ARRAY","maxItems":"0","enum":[],"anyOf":[],"items":null,"ref":""}`, `[1]`, `1`},
		{"references", `{"nullable":true,"items":{"ref":"#/defs/n"},"defs":{"n":{"type":"NUMBER"}}}`, `[1]`, `["1"]`},
		{"properties named like keys", `{"properties":{"min_items":{"type":"STRING"},"type":{"type":"STRING"}}}`, `{"type":"a"}`, `{"min_items":1}`},
	})
	if !Satisfied([]byte(`1`), `{"type":"STRING"}`, false) || Satisfied([]byte(`1`), `{"type":"STRING"}`, true) {
		t.Error("the two dialects share a cache entry")
	}
}

// doubling is a schema that tries leaf 2^levels times, for up to 15 levels
// within maxChain.
func doubling(levels int, leaf string) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	return fmt.Sprintf(`{"items":{"$ref":"#/$defs/d0"},"$defs":{%s"d%d":%s}}`, defs.String(), levels, leaf)
}

// Each of these would refuse [1] if it were used.
func TestUnusableSchemasPass(t *testing.T) {
	for name, c := range map[string]struct {
		schema string
		want   error
	}{
		"not JSON":        {`{"type":"string"`, nil},
		"not a schema":    {`{"type":"string","required":true}`, nil},
		"dangling":        {`{"type":"string","$ref":"#/nowhere"}`, nil},
		"open brackets":   {strings.Repeat("[", MaxBytes), nil},
		"deep":            {`{"type":"string","not":` + nest(maxSchemaDepth, `{"not":`, `{}`, `}`) + `}`, errTooLarge},
		"wide":            {`{"type":"string","anyOf":[` + repeat(maxSubschemas, `true`) + `]}`, errTooLarge},
		"long addresses":  {`{"type":"string","$defs":{"` + strings.Repeat("k", 100_000) + `":{"anyOf":[` + repeat(20, `{}`) + `]}}}`, errTooLarge},
		"huge number":     {`{"type":"string","minimum":1e999999}`, errTooLarge},
		"endless":         {`{"$ref":"#"}`, errChain},
		"endless by two":  {`{"anyOf":[{"$ref":"#"},{"$ref":"#"}]}`, errChain},
		"long chain":      {doubling(60, `false`), errChain},
		"dynamic anchors": {`{"$dynamicAnchor":"a","type":"array","items":{"$dynamicRef":"#a"}}`, errDynamic},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := compile(source{text: c.schema}); err == nil || c.want != nil && !errors.Is(err, c.want) {
				t.Errorf("compile: got %v, want %v", err, c.want)
			}
			if !Satisfied([]byte(`[1]`), c.schema, false) {
				t.Error("the answer was refused")
			}
		})
	}
	for _, schema := range []string{"", strings.Repeat("[", 8<<20), `false` + strings.Repeat(" ", MaxBytes)} {
		if !Satisfied([]byte(`[1]`), schema, false) {
			t.Errorf("a schema of %d bytes refused the answer", len(schema))
		}
	}
}

// Each answer is wrong, but too costly to prove wrong. The cheap one shows that
// the schema is in use, also after a check was abandoned.
func TestCostlyChecksPass(t *testing.T) {
	checkExamples(t, false, []example{
		{"recursive anyOf", `{"type":"array","anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, nest(200, `[`, `1`, `]`), `[[1]]`},
		{"doubling", strings.Replace(doubling(15, `{"type":"string"}`), `{`, `{"type":"array",`, 1), `[1,1,1,1,1,1]`, `1`},
		{"doubling an enum", doubling(8, `{"type":"number","enum":[`+repeat(20_000, `%d`)+`]}`), `[-1]`, `["a"]`},
		{"doubling a long string", doubling(10, `{"maxLength":1}`), `["` + strings.Repeat("a", 64<<10) + `"]`, `["aa"]`},
		{"slow pattern", `{"pattern":"(a?){1000}b"}`, `"` + strings.Repeat("a", 1<<20) + `"`, `"a"`},
		{"huge numbers", `{"items":{"maximum":1}}`, `[` + repeat(50_000, `1e999999`) + `]`, `[1e300]`},
	})
}

func TestNothingIsLoaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a schema was fetched")
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file), filepath.ToSlash(file)} {
		for _, key := range []string{"$ref", "$schema"} {
			if schema := fmt.Sprintf(`{%q:%q,"type":"string"}`, key, url); !Satisfied([]byte(`1`), schema, false) {
				t.Errorf("%s was used", schema)
			}
		}
	}
}

func TestCacheOwnsItsKeys(t *testing.T) {
	const schema = `{"type":"boolean"}`
	buffer := []byte(schema)
	first := lookUp(source{text: unsafe.String(&buffer[0], len(buffer))})
	clear(buffer)
	if first == nil || lookUp(source{text: schema}) != first {
		t.Error("the schema was compiled again")
	}
}

func TestCacheRemembersFailuresAndIsBounded(t *testing.T) {
	Satisfied([]byte(`1`), `{"type":7}`, false)
	if c, ok := cache.GetIfPresent(source{text: `{"type":7}`}); !ok || c != nil {
		t.Errorf("got %v, %v; want a cached failure", c, ok)
	}
	padding := strings.Repeat("x", MaxBytes-10)
	for i := range 2 * cacheBytes / MaxBytes {
		Satisfied([]byte(`1`), fmt.Sprint(padding, i), false)
	}
	held := 0
	for from := range cache.Keys() {
		held += len(from.text)
	}
	if held > cacheBytes {
		t.Errorf("the cache holds %d bytes of schemas", held)
	}
}

func TestConcurrentChecks(t *testing.T) {
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for i := range 200 {
				if Satisfied(fmt.Append(nil, i), `{"multipleOf":2}`, false) != (i%2 == 0) {
					t.Errorf("wrong verdict on %d", i)
				}
			}
		})
	}
	group.Wait()
}
