package main

import (
	"fmt"
	"strings"
)

// A table prints as Markdown, a row at a time so that a long run shows progress.
type table struct {
	title   string
	columns []string
	started bool
}

// newTable returns a table with a column for each contender, then the extra ones.
func (r *rig) newTable(title string, extra ...string) *table {
	t := &table{title: title, columns: []string{""}}
	for _, c := range r.contenders {
		t.columns = append(t.columns, c.name)
	}
	t.columns = append(t.columns, extra...)
	return t
}

func (t *table) row(cells ...string) {
	if !t.started {
		t.started = true
		fmt.Printf("\n%s\n\n", t.title)
		t.row(t.columns...)
		rule := make([]string, len(t.columns))
		for i := range rule {
			rule[i] = strings.Repeat("-", t.width(i))
		}
		t.row(rule...)
	}
	for i, cell := range cells {
		fmt.Printf("| %-*s ", t.width(i), cell)
	}
	fmt.Println("|")
}

func (t *table) width(column int) int {
	if column == 0 {
		return 48
	}
	return max(23, len(t.columns[column]))
}

// compareToLimit says whether the worst of finishline's figures is within a limit.
func compareToLimit(worst, limit float64, unit string) string {
	switch {
	case limit == 0 || worst == 0:
		return ""
	case worst <= limit:
		return fmt.Sprintf("%g%s: met", limit, unit)
	default:
		return fmt.Sprintf("%g%s: MISSED", limit, unit)
	}
}
