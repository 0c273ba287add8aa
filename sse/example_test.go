package sse_test

import (
	"fmt"
	"strings"

	"github.com/finishline/finishline/sse"
)

func ExampleEvents() {
	stream := strings.NewReader("event: delta\ndata: Hello\n\n: ping\n\ndata: [DONE]\n\n")
	for event, err := range sse.Events(stream, 1<<20) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%q %q %q\n", event.Name, event.Data, event.Raw)
	}
	// Output:
	// "delta" "Hello" "event: delta\ndata: Hello\n\n"
	// "" "" ": ping\n\n"
	// "" "[DONE]" "data: [DONE]\n\n"
}

func ExampleSplitter() {
	var splitter sse.Splitter
	var buf []byte
	for _, read := range []string{"data: on", "e\n\ndata: two\n", "\n"} {
		buf = append(buf, read...)
		for n := splitter.Split(buf); n > 0; n = splitter.Split(buf) {
			fmt.Printf("%s\n", sse.Parse(buf[:n]).Data)
			buf = buf[n:]
		}
	}
	// Output:
	// one
	// two
}

func ExampleEvent_AppendWithData() {
	event := sse.Parse([]byte("id: 7\r\ndata:old\r\n\r\n"))
	fmt.Printf("%q\n", event.AppendWithData(nil, []byte("new")))
	// Output: "id: 7\r\ndata:new\r\n\r\n"
}
