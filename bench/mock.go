package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	exchangeHeader = "X-Bench-Exchange"
	// releaseID, in place of an exchange's id, lets all held streams finish.
	releaseID = "release"

	providerHeaders = "HTTP/1.1 200 OK\r\n" +
		"Date: Thu, 01 Jan 2026 00:00:00 GMT\r\n" +
		"Openai-Processing-Ms: 412\r\n" +
		"Openai-Version: 2020-10-01\r\n" +
		"X-Ratelimit-Remaining-Requests: 9999\r\n" +
		"X-Ratelimit-Remaining-Tokens: 1999712\r\n" +
		"X-Request-Id: req_5b1f0c7a9d3e4f6081a2b3c4d5e6f708\r\n"
)

// A mock is the benchmark's provider. Unlike fakellm.Server it writes bytes
// framed in advance straight to the socket, to leave the cores to the proxy.
type mock struct {
	mu      sync.Mutex
	answers map[string]*answer
	release chan struct{}
}

// An answer is an exchange's response as the writes that send it.
type answer struct {
	workload
	request []byte
	writes  [][]byte
}

func newMock() *mock { return &mock{answers: map[string]*answer{}, release: make(chan struct{})} }

// serveMock takes a plain address, a TLS address, and a path to write the certificate to.
func serveMock(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: serve-mock ADDR TLS_ADDR CERT_FILE")
	}
	runtime.GOMAXPROCS(1)
	cert, err := fakellm.NewCertificate()
	if err != nil {
		return err
	}
	if err := os.WriteFile(args[2], cert.CertPEM, 0o600); err != nil {
		return fmt.Errorf("saving the certificate: %w", err)
	}
	secure, err := tls.Listen("tcp", args[1], cert.ServerConfig())
	if err != nil {
		return err
	}
	plain, err := new(net.ListenConfig).Listen(context.Background(), "tcp", args[0])
	if err != nil {
		return err
	}
	m, failed := newMock(), make(chan error)
	go func() { failed <- m.serve(secure) }()
	go func() { failed <- m.serve(plain) }()
	return <-failed
}

func (m *mock) serve(listener net.Listener) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go m.serveConn(conn)
	}
}

func (m *mock) serveConn(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	in := bufio.NewReader(conn)
	var header fasthttp.RequestHeader
	var body []byte
	for header.Read(in) == nil {
		size := max(header.ContentLength(), 0)
		body = slices.Grow(body[:0], size)[:size]
		if _, err := io.ReadFull(in, body); err != nil {
			return
		}
		a, release := m.lookUp(header.Peek(exchangeHeader))
		if a == nil || !bytes.Equal(body, a.request) {
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\nContent-Length: 19\r\n\r\nthe request changed")
			continue
		}
		if a.held {
			body = nil // thousands of these connections are open at once
		}
		if a.send(conn, release) != nil {
			return
		}
	}
}

// lookUp returns the answer for an exchange's id, or nil, and the channel that
// a held stream waits on.
func (m *mock) lookUp(id []byte) (*answer, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if string(id) == releaseID {
		close(m.release)
		m.release = make(chan struct{})
		return &answer{writes: [][]byte{[]byte(providerHeaders + "Content-Length: 0\r\n\r\n")}}, nil
	}
	if m.answers[string(id)] == nil {
		for _, w := range allWorkloads() {
			if strings.HasPrefix(string(id), w.name+"/") {
				for _, e := range w.exchanges() {
					m.answers[e.id] = newAnswer(w, e)
				}
			}
		}
	}
	return m.answers[string(id)], m.release
}

func newAnswer(w workload, e exchange) *answer {
	a := &answer{workload: w, request: e.request}
	if w.events == 0 {
		a.writes = [][]byte{fmt.Appendf(nil, "%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", providerHeaders, len(e.frames[0]), e.frames[0])}
		return a
	}
	lead := providerHeaders + "Content-Type: text/event-stream; charset=utf-8\r\nTransfer-Encoding: chunked\r\n\r\n"
	for _, frame := range e.frames {
		a.writes = append(a.writes, fmt.Appendf(nil, "%s%x\r\n%s\r\n", lead, len(frame), frame))
		lead = ""
	}
	last := len(a.writes) - 1
	a.writes[last] = append(a.writes[last], "0\r\n\r\n"...)
	if w.packed {
		a.writes = [][]byte{bytes.Join(a.writes, nil)}
	}
	return a
}

func (a *answer) send(conn net.Conn, release <-chan struct{}) error {
	start := time.Now()
	for i, write := range a.writes {
		if a.held && i == heldAfter {
			<-release
		}
		if a.pace > 0 && (i <= a.events || a.agent) {
			// Timers fire up to a millisecond late; a fixed schedule keeps the mean.
			time.Sleep(time.Until(start.Add(time.Duration(i) * a.pace)))
		}
		if a.timed {
			write = stamped(write, time.Now())
		}
		if _, err := conn.Write(write); err != nil {
			return err
		}
	}
	return nil
}
