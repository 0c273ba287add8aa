// Package capture saves the response of each failed attempt in a file, for the explain
// command. A [Recorder] keeps a call's response in memory, and a [Writer] blanks the keys
// in it and writes it, so that no call waits for a disk.
//
// A file has the response's head as curl -i prints it, with the [Facts] added, and then the body.
package capture

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/finishline/finishline/internal/blank"
	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/memory"
)

// Bounds on a file and its parts.
const (
	maxFile   = 1 << 20
	maxFacts  = 8 << 10  // the status line and the facts, whose text is clipped
	maxFields = 32 << 10 // the provider's headers
)

// Keys gives the secrets that a call's requests may have held.
type Keys interface {
	// Secrets is called on the call's goroutine, when an attempt has failed. Its strings are kept.
	Secrets() []string
}

// Recorder follows one call, as its [call.Observer] and [call.Tap].
type Recorder struct {
	call.Unobserved
	writer *Writer
	dir    Directory
	keys   Keys

	spec     *call.Spec
	preset   string
	response response     // of the latest attempt
	claim    memory.Claim // for that
}

// Record returns a recorder whose captures go to dir.
func (w *Writer) Record(dir Directory, keys Keys) *Recorder {
	return &Recorder{writer: w, dir: dir, keys: keys}
}

func (r *Recorder) Began(spec *call.Spec) { r.spec, r.claim = spec, spec.Room.NewClaim() }

func (r *Recorder) Asking(t *call.Target) { r.preset = t.Provider.Preset }

func (r *Recorder) Answering(a *call.Answer) {
	r.response.release()
	kept := buffer.Get(0)
	for name, value := range a.From.Headers() {
		if keepsField(name) && len(kept.B)+len(name)+len(value)+len(": \r\n") <= maxFields {
			kept = buffer.Grow(kept, len(name)+len(value)+len(": \r\n"))
			kept.B = appendField(kept.B, name, value)
		}
	}
	r.response = response{
		status: a.Status, streamType: frame.TypeOf(a.Framing), kept: kept, bodyAt: len(kept.B), limit: maxFile - maxFacts,
		opaque: a.Encoded,
	}
}

// Received ignores what the call reads after it has ended.
func (r *Recorder) Received(p []byte) {
	response := &r.response
	if response.kept == nil {
		return
	}
	if !r.claim.Try(min(2*(len(response.kept.B)+len(p)), maxFile)) {
		// A shorter capture is better than a call that waits.
		response.limit = min(response.limit, max(cap(response.kept.B), memory.Free))
	}
	response.add(p)
}

func (r *Recorder) Retried(report *call.Report, _ string) { r.finish(report) }

func (r *Recorder) Ended(s *call.Summary) { r.finish(&s.Answer) }

// finish hands the latest response to the writer if its attempt failed.
func (r *Recorder) finish(report *call.Report) {
	r.claim.Release()
	if r.response.kept == nil || report.Failure == nil {
		r.response.release()
		return
	}
	r.writer.enqueue(r.dir, &capture{
		response: r.response, secrets: r.keys.Secrets(),
		facts: Facts{
			Time: report.Ended, API: r.spec.API.Name, Provider: report.Provider, Preset: r.preset, Model: report.Model,
			Invocation: string(r.spec.Record.AppendID(nil)), RequestID: report.RequestID, Failure: report.Failure, Connection: report.Connection,
		},
	})
	r.response = response{}
}

// privateFields are the headers that a capture leaves out, besides any of the proxy's own kind.
var privateFields = [...]string{"Set-Cookie", "Set-Cookie2", "Cookie", "Authorization", "Proxy-Authorization"}

func keepsField(name string) bool {
	for _, private := range privateFields {
		if strings.EqualFold(name, private) {
			return false
		}
	}
	own := len(name) >= len(fieldPrefix) && strings.EqualFold(name[:len(fieldPrefix)], fieldPrefix)
	return !own && httpguts.ValidHeaderFieldName(name)
}

// appendField appends a header line, with a space for each control character in the value.
func appendField(dst []byte, name, value string) []byte {
	dst = append(append(dst, name...), ": "...)
	for _, c := range []byte(value) {
		if c < ' ' || c == 0x7f {
			c = ' '
		}
		dst = append(dst, c)
	}
	return append(dst, "\r\n"...)
}

// capture is a failed attempt that waits to be written.
type capture struct {
	response response
	facts    Facts
	secrets  []string
}

// size returns about how much memory it holds.
func (c *capture) size() int {
	n := cap(c.response.kept.B)
	for _, secret := range c.secrets {
		n += len(secret)
	}
	return n
}

// render blanks the secrets, also in the facts, and returns the file's two parts.
func (c *capture) render() (head, body []byte) {
	r, f, b := &c.response, &c.facts, blank.New(c.secrets)
	for _, text := range [...]*string{&f.Model, &f.Invocation, &f.RequestID} {
		blanked := []byte(*text)
		b.Blank(blanked)
		*text = string(blanked)
	}
	fields, body := r.kept.B[:r.bodyAt], r.kept.B[r.bodyAt:]
	blankFields(b, fields)
	f.StreamType, f.Omitted = r.streamType, r.gaps()
	if r.streamType == frame.TypeEventStream {
		f.Blanked = b.BlankMessages(body)
	} else {
		f.Blanked = b.Blank(body)
	}
	head = fmt.Appendf(nil, "HTTP/1.1 %d %s\r\n%s", r.status, http.StatusText(r.status), fields)
	return append(f.appendTo(head), "\r\n"...), body
}

// blankFields blanks the names and values of header lines, and leaves what parts them.
func blankFields(b *blank.Blanker, lines []byte) {
	for line := range bytes.Lines(lines) {
		name, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\r\n")), []byte(": "))
		b.Blank(name)
		b.Blank(value)
	}
}
