package schema

import (
	"bytes"
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Fault says where text misses schema and by which rule, for a text that is not [Satisfied].
// It may quote the text. It returns "" if the text is too large to say.
func Fault(text []byte, schema string) (fault string) {
	const largest = 64 << 10 // a report can be far larger than its text
	running <- struct{}{}
	defer func() { <-running }()
	all := lookUp(source{text: schema})
	answer, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if all == nil || err != nil || len(text) > largest {
		return ""
	}
	all.inUse.Lock()
	defer all.inUse.Unlock()
	defer func() { _ = recover() }() // as in rejects
	all.first.meter.left = baseSteps + stepsPerByte*int64(len(text))
	report, _ := errors.AsType[*jsonschema.ValidationError](all.first.negation.Not.Validate(answer))
	return strings.Join(appendCauses(nil, report), "; ")
}

// appendCauses adds the first few of a report's innermost causes, each on one short line.
func appendCauses(lines []string, report *jsonschema.ValidationError) []string {
	const most, longest = 5, 300
	if report == nil || len(lines) == most {
		return lines
	}
	if len(report.Causes) == 0 {
		line := strings.Join(strings.Fields(report.Error()), " ")
		return append(lines, strings.ToValidUTF8(line[:min(len(line), longest)], ""))
	}
	for _, cause := range report.Causes {
		lines = appendCauses(lines, cause)
	}
	return lines
}
