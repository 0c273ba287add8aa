package forward

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/upstream"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func overwritten(text string) string {
	return strings.Repeat(string([]byte{buffer.Overwritten}), len(text))
}

// It is not parallel, since it reads a head that has gone back to its pool.
func TestAProvidersHeadIsOverwrittenButForConstants(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	pool := must(upstream.NewPool("http://"+listener.Addr().String(), nil))
	defer pool.Close()
	source := &Source{Request: &http1.Request{Ctx: new(fasthttp.RequestCtx)}, Provider: new(Provider)}
	x := &Exchange{source: source, conn: must(pool.Dial(t.Context()))}
	defer x.Close(false)
	provider := must(listener.Accept())
	defer provider.Close()
	must(provider.Write([]byte("HTTP/1.1 200 OK\r\nContent-Type: a/b\r\nX-Id: 7\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")))
	must(x.ReadHead(time.Now().Add(15 * time.Second)))
	contentType, id := x.Header("Content-Type"), x.Header("X-Id")
	x.dropHead()
	if contentType+id != overwritten("a/b7") {
		t.Errorf("the values are still %q and %q", contentType, id)
	}

	var fresh fasthttp.ResponseHeader
	fresh.SetConnectionClose()
	fresh.SetContentType("a/b")
	fresh.SetContentLength(http1.Chunked)
	if strings.Contains(fresh.String(), overwritten("a")) {
		t.Errorf("fasthttp's constants were overwritten: %q", fresh.String())
	}
}
