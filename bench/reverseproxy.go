package main

import (
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// serveReverseProxy takes an address and an upstream URL.
func serveReverseProxy(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: serve-reverseproxy ADDR URL")
	}
	upstream, err := url.Parse(args[1])
	if err != nil {
		return err
	}
	relay := &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: 1024},
		BufferPool: new(copyBuffers),
	}
	handler := func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the first write closes the request body, which the transport
		// may still be reading, and the odd stream is cut.
		_ = http.NewResponseController(w).EnableFullDuplex()
		relay.ServeHTTP(w, r)
	}
	server := &http.Server{Addr: args[0], Handler: http.HandlerFunc(handler), ReadHeaderTimeout: time.Minute}
	return server.ListenAndServe()
}

// copyBuffers saves ReverseProxy an allocation of 32 KB for each call, as anyone who minds its cost would.
type copyBuffers struct{ pool sync.Pool }

func (c *copyBuffers) Get() []byte {
	if kept, ok := c.pool.Get().(*[]byte); ok {
		return *kept
	}
	return make([]byte, 16*kb)
}

func (c *copyBuffers) Put(buffer []byte) { c.pool.Put(&buffer) }
