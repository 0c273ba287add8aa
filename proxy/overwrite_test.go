package proxy

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/upstream"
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
		uri, headers := view(ctx.Request.Header.RequestURI()), view(ctx.Request.Header.RawHeaders())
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

// It is not parallel, since it reads a head that has gone back to its pool.
func TestAProvidersHeadIsOverwrittenButForConstants(t *testing.T) {
	provider := newByHand(t)
	pool := must(upstream.NewPool(provider.url("http"), nil))
	defer pool.Close()
	x := &exchange{conn: must(pool.Dial(t.Context()))}
	defer x.Close(false)
	provider.accept().write("HTTP/1.1 200 OK\r\nContent-Type: a/b\r\nX-Id: 7\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")
	must(x.ReadHead(time.Now().Add(long)))
	contentType, id := x.Header("Content-Type"), x.Header("X-Id")
	x.dropHead()
	equal(t, "the values", contentType+id, overwritten("a/b7"))

	var fresh fasthttp.ResponseHeader
	fresh.SetConnectionClose()
	fresh.SetContentType("a/b")
	fresh.SetContentLength(chunked)
	equal(t, "fasthttp's constants are whole", strings.Contains(fresh.String(), overwritten("a")), false)
}
