package explain

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// explainCapture replays a file that the proxy saved. The outcome is the one recorded in it.
func (x *Explanation) explainCapture(s *saved) error {
	facts := s.captured
	x.api, x.model, x.captured, x.refused = cmp.Or(x.api, dialect.Named(facts.API)), facts.Model, facts, s.hasErrorStatus()
	if x.api == nil {
		return fmt.Errorf("it is a capture of an API that is not known; add --api with one of %s", APINames())
	}
	recorded, known := knownFailure(facts.Failure)
	if facts.Failure != nil && !known {
		return fmt.Errorf("it is a capture of a failure that this version does not know: %.200q", facts.Failure.Code)
	}
	x.replay(s)
	x.result.ID = cmp.Or(facts.Invocation, x.result.ID)
	if found := x.result.Outcome; known && (found.Error == nil || *found.Error != *recorded.Error) {
		x.result.Outcome, x.replayed = recorded, &found
	}
	return nil
}

// bodyEnd returns whether the body says where it ends, and the error that its last read gives.
func (s *saved) bodyEnd() (delimited bool, err error) {
	if s.captured == nil {
		return false, io.EOF
	}
	delimited = s.header.Get("Content-Length") != "" || strings.Contains(strings.ToLower(s.header.Get("Transfer-Encoding")), "chunked")
	if connection := s.captured.Connection; connection == call.Finished || connection == call.Closed && !delimited {
		return connection == call.Finished, io.EOF
	}
	return delimited, io.ErrUnexpectedEOF
}

var connectionMeanings = map[call.Connection]string{
	call.Open:     "the proxy stopped reading, at the response's own ending or at a limit or shutdown",
	call.Finished: "the provider ended the body as HTTP says",
	call.Closed:   "the provider closed it, with no proper end of the body",
	call.Reset:    "it was reset from the provider's side",
	call.Broken:   "by an error, as of TLS, chunks or compression",
	call.Silent:   "one of the proxy's time-outs ended the wait, which the bytes cannot show",
}

// captureRows returns the labels and texts of what a capture says of its attempt.
func captureRows(f *capture.Facts) (rows [][2]string) {
	rows = append(rows, [2]string{"Captured", f.Time.UTC().Format(time.RFC3339)})
	for _, row := range [...][2]string{{"Provider", f.Provider}, {"Model", f.Model}, {"Request id", f.RequestID}, {"Invocation", f.Invocation}} {
		if row[1] != "" {
			rows = append(rows, [2]string{row[0], capture.Printable(call.Clip(row[1]))})
		}
	}
	if meaning := connectionMeanings[f.Connection]; meaning != "" {
		rows = append(rows, [2]string{"Connection", string(f.Connection) + ": " + meaning})
	}
	for _, gap := range f.Omitted {
		rows = append(rows, [2]string{"Omitted", fmt.Sprintf("%d bytes, after the first %d of the saved body", gap.Size, gap.At)})
	}
	return rows
}

// captureCaveat says how far the replay of a capture can be trusted.
func (x *Explanation) captureCaveat() string {
	switch {
	case x.replayed != nil:
		return "the outcome is the one that the proxy recorded. The replay, which also gives the ending and tokens, differs: " + x.whyReplayDiffers()
	case x.captured.Failure == nil:
		return "the capture has no Finishline-Failure header, so the outcome is the replay's and not a recorded one"
	case x.captured.Omitted != nil:
		return "the replay finds the recorded outcome, but the ending and tokens are read without the omitted bytes"
	}
	return ""
}

func (x *Explanation) whyReplayDiffers() string {
	cause, _ := x.result.Outcome.Error.Cause()
	switch cause {
	case normalize.DeadlineExceeded:
		return "the call's deadline ended the attempt, not the provider"
	case normalize.Internal:
		return "a fault in the proxy ended the attempt, not the provider"
	case normalize.Oversized:
		return "the proxy stopped at a size limit"
	case normalize.Unjoined:
		return "the text did not join an earlier attempt's, which is not in the file"
	case normalize.UnknownTool, normalize.InvalidArguments:
		return "a wrong tool call fails only an attempt that another corrects"
	case normalize.LeakedCall, normalize.MissingToolCall, normalize.PromiseMissing, normalize.PromiseInvalid, normalize.PromiseOversized:
		if x.request == nil {
			return "this rule needs the request, which a capture leaves out; --request gives it"
		}
	}
	if x.captured.Omitted != nil {
		return "it lacks the omitted bytes"
	}
	lacks := "it lacks the proxy's config and clocks, and any earlier attempts"
	if x.request == nil {
		lacks = "it lacks the request (--request gives it), the proxy's config and clocks, and any earlier attempts"
	}
	if x.captured.Blanked {
		return lacks + "; and a key was blanked in the body"
	}
	return lacks
}
