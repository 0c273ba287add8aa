package transport

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/finishline/finishline/internal/call"
)

// sink turns what a call writes into a response. It is a [call.Sink].
type sink struct {
	request *http.Request
	record  *record
	signals *call.Signals
	opened  chan *http.Response
	pipe    atomic.Pointer[io.PipeWriter] // of a stream
}

func (s *sink) Whole(h *call.Head, body []byte) {
	s.respond(h, io.NopCloser(bytes.NewReader(bytes.Clone(body))), int64(len(body)))
}

func (s *sink) Open(h *call.Head) {
	reader, writer := io.Pipe()
	s.pipe.Store(writer)
	s.respond(h, streamBody{reader, s.signals}, -1)
}

func (s *sink) respond(h *call.Head, body io.ReadCloser, length int64) {
	response := &http.Response{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1}
	if from, ok := h.From.(*exchange); ok {
		*response = *from.response
	}
	if response.StatusCode != h.Status {
		response.StatusCode, response.Status = h.Status, fmt.Sprintf("%d %s", h.Status, http.StatusText(h.Status))
	}
	header := http.Header{}
	for name, values := range response.Header {
		if !isOwnHeader(name) && name != "Content-Length" && (name != "Content-Encoding" || !h.Decoded) {
			header[name] = values
		}
	}
	for _, f := range h.Fields {
		header.Set(f.Name, f.Value)
	}
	if length >= 0 {
		header.Set("Content-Length", strconv.FormatInt(length, 10))
		response.TransferEncoding = nil
	}
	response.Header, response.Trailer, response.Body, response.ContentLength = header, nil, body, length
	response.Request = s.request.WithContext(context.WithValue(s.request.Context(), recordKey{}, s.record))
	s.opened <- response
}

func (s *sink) Write(p []byte) (err error) {
	if len(p) > 0 {
		_, err = s.pipe.Load().Write(p)
	}
	return err
}

func (s *sink) End(last []byte) { s.pipe.Load().CloseWithError(s.Write(last)) }

func (s *sink) Abort(last []byte) {
	s.pipe.Load().CloseWithError(cmp.Or(s.Write(last), io.ErrUnexpectedEOF))
}

// watch hangs up if the request is given up before ended is closed.
func (s *sink) watch(ended <-chan struct{}) {
	select {
	case <-ended:
		return
	case <-s.request.Context().Done():
	case <-s.request.Cancel: //nolint:staticcheck // http.Client sets it for its Timeout
	}
	if pipe := s.pipe.Load(); pipe != nil {
		pipe.CloseWithError(s.givenUp())
	}
	s.signals.HangUp()
}

// givenUp returns why the program no longer wants the response, or nil.
func (s *sink) givenUp() error {
	select {
	case <-s.request.Cancel: //nolint:staticcheck // as in watch
		return cmp.Or(context.Cause(s.request.Context()), context.Canceled)
	default:
		return context.Cause(s.request.Context())
	}
}

// streamBody is a stream as the program reads it. Closing it is a hang-up.
type streamBody struct {
	*io.PipeReader
	signals *call.Signals
}

func (b streamBody) Close() error {
	b.signals.HangUp()
	return b.PipeReader.Close()
}
