package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxProblemsShown = 20
	maxQuoted        = 120
)

// A report collects what is wrong with one file. Reading goes on after a problem,
// so that one run reports them all.
type report struct {
	file     string
	problems []problem
	warnings []string
}

type problem struct {
	line int
	text string
}

func (r *report) describe(f field, format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	if f.path != "" {
		text = f.path + ": " + text
	}
	if f.line > 0 {
		text = fmt.Sprintf("%s:%d: %s", r.file, f.line, text)
	}
	return text
}

func (r *report) fail(f field, format string, args ...any) {
	r.problems = append(r.problems, problem{f.line, r.describe(f, format, args...)})
}

func (r *report) failLine(line int, format string, args ...any) {
	r.fail(field{line: max(line, 1)}, format, args...)
}

// reject is like fail, but quotes the value, which must not be a secret.
func (r *report) reject(f field, format string, args ...any) {
	r.fail(f, "%s: %s", quote(f.text), fmt.Sprintf(format, args...))
}

func (r *report) warn(f field, format string, args ...any) {
	r.warnings = append(r.warnings, r.describe(f, format, args...))
}

// err returns the problems in file order, one a line, or nil.
func (r *report) err() error {
	slices.SortStableFunc(r.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for i, p := range r.problems {
		if i == maxProblemsShown {
			errs = append(errs, fmt.Errorf("and %d more", len(r.problems)-i))
			break
		}
		errs = append(errs, errors.New(p.text))
	}
	return errors.Join(errs...)
}

func quote(text string) string {
	if len(text) > maxQuoted {
		return strconv.Quote(text[:maxQuoted]) + "..."
	}
	return strconv.Quote(text)
}

// suggest names the choice that word was meant to be, or else all of them.
func suggest(word string, choices []string) string {
	fold := strings.NewReplacer("_", "", "-", "", " ", "").Replace
	word = fold(strings.ToLower(word[:min(len(word), maxQuoted)]))
	best, least := "", len(word)/3+1
	for _, choice := range choices {
		folded := fold(strings.ToLower(choice))
		d := distance(word, folded)
		if len(word) >= 3 && strings.Contains(folded, word) {
			d = min(d, 1)
		}
		if d < least {
			best, least = choice, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %s?", best)
	}
	return "choose from " + strings.Join(choices, ", ")
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
