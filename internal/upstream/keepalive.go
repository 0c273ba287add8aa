package upstream

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

// keepAlive is what a provider has announced of one connection, in headers such
// as "Keep-Alive: timeout=5, max=100". The zero value sets no limit.
type keepAlive struct {
	announced bool
	timeout   time.Duration // how long the connection may be idle
	requests  int           // how many more it may carry
}

// note takes the head of each response on the connection.
func (k *keepAlive) note(h *fasthttp.ResponseHeader) {
	value := h.Peek("Keep-Alive")
	if value == nil {
		value = h.Peek("keep-alive") // names keep their case, since they are relayed
	}
	if value == nil && !k.announced {
		return
	}
	if !k.announced {
		*k = keepAlive{announced: true, timeout: maxIdleTime + time.Second, requests: math.MaxInt}
	}
	for parameter := range bytes.SplitSeq(value, []byte(",")) {
		name, text, found := bytes.Cut(bytes.TrimSpace(parameter), []byte("="))
		if !found {
			continue
		}
		number, err := strconv.ParseUint(string(bytes.Trim(text, `" `)), 10, 31)
		switch {
		case err != nil:
		case bytes.EqualFold(name, []byte("timeout")):
			k.timeout = time.Duration(number) * time.Second
		case bytes.EqualFold(name, []byte("max")):
			// Some servers count down, and others repeat the total.
			k.requests = min(k.requests, int(number))
		}
	}
	k.requests--
}

// allows reports whether a request may be sent after this much idle time. It
// leaves a second, or half of a short time-out, for the request to arrive.
func (k *keepAlive) allows(idle time.Duration) bool {
	return !k.announced || k.requests > 0 && idle < max(k.timeout-time.Second, k.timeout/2)
}
