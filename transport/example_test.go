package transport_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/finishline/finishline/transport"
)

// A provider says "stop" on a turn that has a tool call. The client reads
// "tool_calls", and an outcome that tells it to run the tool.
func Example() {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"now","arguments":"{}"}}]},"finish_reason":"stop"}]}`)
	}))
	defer provider.Close()

	client := &http.Client{Transport: &transport.Transport{}}
	response, err := client.Post(provider.URL+"/v1/chat/completions", "application/json", strings.NewReader(`{"model":"m"}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	result, _ := transport.ResultOf(response)

	fmt.Println(strings.Contains(string(body), `"finish_reason":"tool_calls"`))
	fmt.Println(result.Status, slices.Collect(result.Choices[0].Repairs.Names()))
	// Output:
	// true
	// waiting [upgraded]
}
