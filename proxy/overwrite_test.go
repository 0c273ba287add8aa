package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

func overwritten(text string) string {
	return strings.Repeat(string([]byte{buffer.Overwritten}), len(text))
}

func TestAFinishedRequestsHeadIsOverwritten(t *testing.T) {
	t.Parallel()
	r, listener := newRig(t, setup{}), must(sock.Listen("127.0.0.1:0", long))
	defer listener.Release()
	kept := make(chan [2]string, 1)
	server := &fasthttp.Server{StreamRequestBody: true, ReduceMemoryUsage: true, Handler: func(ctx *fasthttp.RequestCtx) {
		uri, headers := http1.View(ctx.Request.Header.RequestURI()), http1.View(ctx.Request.Header.RawHeaders())
		r.handle(ctx)
		kept <- [2]string{strings.Clone(uri), strings.Clone(headers)}
	}}
	go func() { _ = server.Serve(callerListener{Listener: listener, overhead: new(memory.Overhead)}) }()
	defer func() { check(server.Shutdown()) }()

	r.base = "http://" + listener.Addr().String()
	r.post(chatPath+"?a=1", question(false), "Connection: close").want(http.StatusOK)
	for _, text := range await(t, "the handler", kept) {
		equal(t, "is overwritten: "+text, text != "" && text == overwritten(text), true)
	}
}
