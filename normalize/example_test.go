package normalize_test

import (
	"fmt"
	"slices"

	"github.com/finishline/finishline/normalize"
)

func ExampleParse() {
	for _, word := range []string{"end_turn", "MAX_TOKENS", "MALFORMED_FUNCTION_CALL"} {
		reason := normalize.Parse(word)
		fmt.Println(reason.Class(), reason)
	}
	// Output:
	// stop stop
	// length length
	// other MALFORMED_FUNCTION_CALL
}

func ExampleUpgrade() {
	const hasCall = true
	fmt.Println(normalize.Upgrade(normalize.Parse("stop"), hasCall))
	fmt.Println(normalize.Upgrade(normalize.Parse("length"), hasCall))
	// Output:
	// tool_calls
	// length
}

func ExampleReason_Truncated() {
	if remedy, truncated := normalize.Parse("max_tokens").Truncated(); truncated {
		fmt.Println(remedy)
	}
	// Output: raise the output token limit
}

func ExampleJudge() {
	choice := normalize.Choice{Word: "STOP", Reason: normalize.Parse("STOP"), Output: true, Call: true}
	call := normalize.Context{Closed: true}

	ending := normalize.Resolve(choice, call)
	outcome, _ := normalize.Judge(choice, ending, call)
	fmt.Println(ending.Word, slices.Collect(ending.Repairs.Names()), outcome.Status)
	// Output: tool_calls [respelled upgraded] waiting
}

func ExampleClassify() {
	failure := normalize.Classify(normalize.Report{
		Status:  400,
		Message: "prompt is too long: 210000 tokens > 200000 maximum",
	})
	fmt.Println(failure.Code, failure.Details.InputTokens, failure.Details.ContextWindowTokens, failure.Retryable())
	// Output: context_window_exceeded 210000 200000 false
}
