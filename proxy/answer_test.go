package proxy

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// answer is a response, with as much of its body as has been read.
type answer struct {
	*http.Response
	t    *testing.T
	text string
	err  error // that ended the body; nil for a proper end
}

// until reads on until the body has this text in it.
func (a *answer) until(text string) *answer {
	a.t.Helper()
	for p := make([]byte, 4<<10); !strings.Contains(a.text, text); {
		n, err := a.Body.Read(p)
		a.text += string(p[:n])
		if err != nil && !strings.Contains(a.text, text) {
			a.t.Fatalf("the body ended (%v) without %q: %.2000s", err, text, a.text)
		}
	}
	return a
}

func (a *answer) finish() *answer {
	rest, err := io.ReadAll(a.Body)
	a.text, a.err = a.text+string(rest), err
	return a
}

// json returns a value from the body or, in a stream, from the last event that has it.
func (a *answer) json(path string) (value string) {
	if gjson.Valid(a.text) {
		return gjson.Get(a.text, path).String()
	}
	for line := range strings.Lines(a.text) {
		if data, ok := strings.CutPrefix(line, "data: {"); ok && gjson.Get("{"+data, path).Exists() {
			value = gjson.Get("{"+data, path).String()
		}
	}
	return value
}

// want checks the status, that the body ended properly, and pairs of a JSON path and its value.
func (a *answer) want(status int, pairs ...string) *answer {
	a.t.Helper()
	if a.StatusCode != status || a.err != nil {
		a.t.Fatalf("status %d, read error %v; want %d and none: %.2000s", a.StatusCode, a.err, status, a.text)
	}
	return a.wantJSON(pairs...)
}

func (a *answer) wantJSON(pairs ...string) *answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.json(pairs[i]); got != pairs[i+1] {
			a.t.Errorf("%s = %q, want %q in %.2000s", pairs[i], got, pairs[i+1], a.text)
		}
	}
	return a
}

func (a *answer) wantBody(status int, body string) *answer {
	a.t.Helper()
	a.want(status)
	if a.text != body {
		a.t.Errorf("body of %d bytes %.600q, want %d bytes %.600q", len(a.text), a.text, len(body), body)
	}
	return a
}

func (a *answer) wantText(parts ...string) *answer {
	a.t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.text, part) {
			a.t.Errorf("no %q in %.4000s", part, a.text)
		}
	}
	return a
}

func (a *answer) wantHeaders(lines ...string) *answer {
	a.t.Helper()
	wantHeaders(a.t, a.Header, lines...)
	return a
}

// wantCut checks for an error event with this code, no [DONE] and no last chunk.
func (a *answer) wantCut(code string) *answer {
	a.t.Helper()
	equal(a.t, "end of the body", a.err, io.ErrUnexpectedEOF)
	equal(a.t, "has [DONE]", strings.Contains(a.text, "[DONE]"), false)
	return a.wantJSON("error.code", code)
}

// wantHeaders checks "Name: value" lines. A bare name must be absent, and
// several values are joined by "|".
func wantHeaders(t *testing.T, header http.Header, lines ...string) {
	t.Helper()
	for _, line := range lines {
		name, want, _ := strings.Cut(line, ": ")
		equal(t, "header "+name, strings.Join(header.Values(name), "|"), want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func await[T any](t *testing.T, what string, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(long):
		t.Fatalf("still waiting for %s", what)
	}
	return value
}

// eventually polls, and reports whether the condition came true.
func eventually(condition func() bool) bool {
	for limit := time.Now().Add(long); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			return false
		}
	}
	return true
}

// each runs a parallel subtest for every case of a table.
func each[T any](t *testing.T, cases map[string]T, run func(*testing.T, T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, c)
		})
	}
}

// check and must are for steps of a test's own that do not fail.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
