package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// Mend makes a closing event agree with its stream. SDKs take the final response
// from this event alone, and agents go by its name.
func (s *responsesWriter) Mend(edits *splice.Edits, event jsonscan.Value, capped bool) (name string) {
	lacksOutput, name := closingFlaws(event, capped)
	if lacksOutput && len(s.done) > 0 && !s.lost {
		edits.Set(event.Member("response"), "output", []byte(jsonfmt.Array(inOutputOrder(s.done))))
	}
	if name != "" {
		edits.SetText(event, "type", name)
	}
	return name
}

func (s *responsesWriter) Flawed(event jsonscan.Value, unsent bool) bool {
	lacksOutput, name := closingFlaws(event, false)
	return name != "" || lacksOutput && (unsent || len(s.done) > 0) && !s.lost
}

// closingFlaws reports whether a closing event has no output, and returns its right name if it has a wrong one.
func closingFlaws(event jsonscan.Value, capped bool) (lacksOutput bool, name string) {
	var kind, response jsonscan.Value
	event.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "type":
			kind = v
		case "response":
			response = v
		}
	})
	top, _ := membersOfResponse(response)
	failed, status := hasContent(top.fault), top.status.Text()
	if capped {
		status = "incomplete"
	}
	if right := ending.ClosingName(strings.TrimPrefix(kind.Text(), "response."), status, failed || hasContent(top.details)); right != "" {
		name = "response." + right
	}
	return !top.output.Filled() && !failed, name
}

// finishedItem is an item of the output, as its response.output_item.done event had it.
type finishedItem struct {
	index int
	item  raw
}

// inOutputOrder returns items by their index, since parallel calls may finish in any
// order. An item that was finished twice stands once, in its later form.
func inOutputOrder(finished []finishedItem) (items []raw) {
	type identity struct {
		index int
		id    string
	}
	places := map[identity]int{}
	byIndex := func(a, b finishedItem) int { return cmp.Compare(a.index, b.index) }
	for _, f := range slices.SortedStableFunc(slices.Values(finished), byIndex) {
		key := identity{f.index, cmp.Or(gjson.Get(string(f.item), "id").Str, string(f.item))}
		if _, seen := places[key]; !seen {
			places[key], items = len(items), append(items, "")
		}
		items[places[key]] = f.item
	}
	return items
}

func writeResponsesCap(edits *splice.Edits, response jsonscan.Value) {
	edits.SetText(response, "status", "incomplete")
	edits.Set(response, "incomplete_details", []byte(`{"reason":"max_output_tokens"}`))
}
