package proxy

import (
	"errors"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/jsonscan"
)

var errNotJSON = errors.New("it is not one JSON object in UTF-8")

// readCall reads a call's body, and decodes it. undecoded says why the body cannot
// be understood, though it can be sent on; err says why it can be neither.
func (r *request) readCall() (body []byte, undecoded, err error) {
	limit := r.settings.MaxBodyBytes
	sent, err := r.body.whole(limit, "max_body_bytes")
	if err != nil {
		return nil, nil, err
	}
	encodings := r.header(contentEncoding)
	r.body.decoded, undecoded = decode.NewRequest(encodings, sent, r.body.decodeLimit(encodings, limit))
	switch {
	case isNoRoom(undecoded):
		return nil, nil, undecoded
	case errors.Is(undecoded, decode.ErrTooLarge):
		return nil, nil, &tooLargeError{limit, "max_body_bytes allows once it is decoded"}
	case undecoded != nil && jsonscan.Of(sent).IsObject() && jsonscan.Of(sent).Closed():
		undecoded = nil // only the label is wrong, as in "Content-Encoding: utf-8"
	}
	if !r.body.claims.decoded.Has(0) {
		r.body.claims.decoded.Try(len(r.body.decoded.Plain)) // the decoder's copy is gone
	}
	decodedCopy := 0
	if encodings != "" {
		decodedCopy = overheadOf(len(r.body.decoded.Plain))
	}
	return r.body.decoded.Plain, undecoded, r.admit(decodedCopy)
}

// refusesUndecoded refuses a call whose body could not be decoded, if it has a
// limit. The provider might read that body, and the limit would not hold.
func (r *request) refusesUndecoded(cause error, asked *terms) bool {
	limits := asked.limits.Within(r.settings.Limits)
	limits.Deadline = 0 // it holds whatever the body is
	if !limits.Any() && !r.server.ledger.Limited(r.owner, asked.id) {
		return false
	}
	message := "a limit applies, and the request's body cannot be decoded: " + cause.Error()
	if errors.Is(cause, decode.ErrUnknown) {
		r.refuse(fasthttp.StatusUnsupportedMediaType, "invalid_encoding", message)
	} else {
		r.refuse(fasthttp.StatusBadRequest, "invalid_encoding", message)
	}
	return true
}
