package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

var repairMeanings = map[string]string{
	"respelled": "the provider's word becomes the name of its class",
	"upgraded":  "it said stop, but there is a tool call to run",
	"unmasked":  "it said stop, but its usage or its native word shows another ending",
	"inferred":  "it closed properly with no reason, so one is worked out",
	"blank":     "blank reasons before the end become null",
	"moved":     "one reason is kept, on the last chunk",
	"reshaped":  "its tool calls get indexes from 0, an id each, and arguments as a string, or its events are put in order",
	"mended":    "with check_calls, a tool call gets the one name and arguments that fit its tool",
	"lifted":    "the markup in which its text ends becomes a real tool call",
	"closed":    "its closing event is added, filled from the finished items, or renamed after the status",
}

// Text returns the explanation for people. A provider's words are quoted, so
// that they cannot write to the terminal.
func (x *Explanation) Text() string {
	var out strings.Builder
	row := func(label, format string, args ...any) {
		fmt.Fprintf(&out, "%-11s%s\n", label, fmt.Sprintf(format, args...))
	}
	row("Response", "%s", x.kind())
	if x.captured != nil {
		for _, fact := range captureRows(x.captured) {
			row(fact[0], "%s", fact[1])
		}
	}
	for i, message := range x.result.Messages {
		label := "Ending"
		if len(x.result.Messages) > 1 {
			label = fmt.Sprint("Ending ", i+1)
		}
		row(label, "%s", ending(message))
		for name := range message.Repairs.Names() {
			row("  repair", "%s: %s", name, repairMeanings[name])
		}
		if remedy := normalize.Remedy(message.Reason, message.Window); remedy != "" {
			row("  remedy", "%s", remedy)
		}
	}
	row("Outcome", "%s", outcome(x.result.Outcome))
	if u := x.result.Usage; u.Input+u.Output > 0 {
		note := ""
		if u.Estimated {
			note = ", partly estimated"
		}
		row("Tokens", "%d in, %d out%s", u.Input, u.Output, note)
	}
	if x.replayed != nil {
		row("Replay", "%s", outcome(*x.replayed))
	} else if x.captured == nil { // what became of a captured response depended on the config
		row("The proxy", "%s", x.action())
	}
	if x.hidden != nil {
		row("--recover", "would find %s: %s", x.hidden.Details.Reason, x.hidden.Message)
	}
	if caveat := x.caveat(); caveat != "" {
		row("Note", "%s", caveat)
	}
	return out.String()
}

// caveat says what the file lacks that could change the outcome.
func (x *Explanation) caveat() string {
	switch failure := x.result.Outcome.Error; {
	case x.captured != nil:
		return x.captureCaveat()
	case x.proxied:
		return "it was saved through the proxy, and the outcome is the one recorded in it"
	case x.refused && x.status == 0:
		return "the HTTP status was not saved, and could change this; curl -i keeps it"
	case failure != nil && *failure == *normalize.EmptyOutput.Failure() && !x.changed && x.request == nil:
		return "if the request set stop sequences, the turn is completed; --request tells"
	}
	return ""
}

func (x *Explanation) kind() string {
	parts := []string{"whole"}
	if x.caller.Streamed {
		parts[0] = "streamed"
	}
	if x.api != nil {
		parts = append([]string{x.api.Name}, parts...)
	}
	if x.status != 0 {
		parts = append(parts, fmt.Sprint("HTTP ", x.status))
	}
	return strings.Join(parts, ", ")
}

func ending(m turn.Message) string {
	switch class := m.Reason.Class(); {
	case class == normalize.None:
		return "none"
	case class == normalize.Other:
		return fmt.Sprintf("%.200q, which has no class", m.Reason.String())
	case m.Native != "" && m.Native != m.Reason.String():
		return fmt.Sprintf("%s (the provider said %.200q)", m.Reason, m.Native)
	}
	return m.Reason.String()
}

func outcome(o normalize.Outcome) string {
	if o.Error == nil {
		return strings.TrimSuffix(fmt.Sprintf("%s, %s", o.Status, o.StopReason), ", ")
	}
	d := o.Error.Details
	words := []string{string(o.Status), o.Error.Code}
	for _, word := range [...]string{
		d.FailureClass, d.Reason, tokens(d.InputTokens, "input"), tokens(d.ContextWindowTokens, "context window"),
		tokens(d.RequestedOutputTokens, "requested output"),
	} {
		if word != "" {
			words = append(words, word)
		}
	}
	advice := "a retry would not help"
	if o.Error.Retryable() {
		advice = "a retry may help"
	}
	return fmt.Sprintf("%s: %s; %s", strings.Join(words, ", "), o.Error.Message, advice)
}

func tokens(n int64, kind string) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10) + " " + kind + " tokens"
}

func (x *Explanation) action() string {
	switch {
	case x.caller.Aborted:
		return "would end the stream with an error event, and with no proper end"
	case x.caller.Status != cmp.Or(x.status, http.StatusOK) && x.status == 0:
		return fmt.Sprintf("would answer HTTP %d, had this come as a 200", x.caller.Status)
	case x.caller.Status != cmp.Or(x.status, http.StatusOK):
		return fmt.Sprintf("would answer HTTP %d", x.caller.Status)
	case x.changed:
		return "would repair the ending, and pass the rest as it is"
	}
	return "would pass it byte for byte"
}
