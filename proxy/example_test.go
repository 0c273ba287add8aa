package proxy_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/finishline/finishline/proxy"
)

func ExampleStart() {
	// This provider says "stop" although it wants a tool to be run.
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"now","arguments":"{}"}}]},"finish_reason":"stop"}]}`)
	}))
	defer provider.Close()

	server, err := proxy.Start(proxy.Options{
		Config: []byte("providers: {local: {base_url: " + provider.URL + "}}"),
		Listen: "127.0.0.1:0", AdminListen: "127.0.0.1:0", Log: io.Discard,
	})
	if err != nil {
		log.Print(err)
		return
	}
	defer server.Shutdown(context.Background())

	request := `{"model":"m","messages":[{"role":"user","content":"What time is it?"}]}`
	response, err := http.Post("http://"+server.Addr()+"/v1/chat/completions", "application/json", strings.NewReader(request))
	if err != nil {
		log.Print(err)
		return
	}
	defer response.Body.Close()
	fmt.Println(response.Header.Get("Finishline-Finish-Reason"), response.Header.Get("Finishline-Status"))
	// Output: tool_calls waiting
}
