package explain

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/textproto"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// maxFile bounds what is read.
const maxFile = 256 << 20

// saved is a response as someone saved it.
type saved struct {
	status int // 0 if it has no head
	header textproto.MIMEHeader
	body   []byte

	captured *capture.Facts // nil unless the proxy saved it
}

var statusLine = regexp.MustCompile(`^\s*HTTP/[0-9.]+ ([1-5][0-9][0-9])[^\n]*(\n|$)`)

// read takes a body, after any heads that curl -i printed. The last head is the
// response's; those before it are a 100, a redirect or a tunnel's. curl has
// undone the chunks that the head still names, and any compression that it asked for.
func read(source io.Reader) (s saved, err error) {
	s.body, err = readText(source)
	if err != nil {
		return s, err
	}
	for {
		line := statusLine.FindSubmatch(s.body)
		if line == nil {
			break
		}
		s.status, _ = strconv.Atoi(string(line[1]))
		source := bytes.NewReader(s.body[len(line[0]):])
		buffered := bufio.NewReader(source)
		s.header, err = textproto.NewReader(buffered).ReadMIMEHeader()
		if err != nil && !errors.Is(err, io.EOF) {
			return s, errors.New("its HTTP headers cannot be read; a blank line must separate them from the body")
		}
		s.body = s.body[len(s.body)-source.Len()-buffered.Buffered():]
		s.captured, err = capture.ReadFacts(s.header)
		if s.captured != nil || err != nil {
			return s, err // a capture has one head, and its body may be anything
		}
	}
	return s, s.check()
}

// readText reads a file, and decodes it if it has a byte order mark.
func readText(source io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	}
	return text, err
}

// check refuses a file that holds something other than, or more than, a response.
func (s *saved) check() error {
	const advice = "; save the response with curl -siN --compressed"
	switch doc := jsonscan.Of(s.body); {
	case s.hasErrorStatus():
	case !doc.Exists():
		return errors.New("its body is empty" + advice)
	case s.framing() != nil:
	case !doc.IsObject() && s.header.Get("Content-Type") == "":
		return errors.New("it is neither JSON nor a stream" + advice)
	case doc.IsObject() && !doc.Closed() && json.NewDecoder(strings.NewReader(doc.Raw)).Decode(new(json.RawMessage)) == nil:
		return errors.New("other text follows its JSON" + advice)
	}
	return nil
}

// isBareError reports whether the body is an error that was saved without its status.
func (s *saved) isBareError() bool {
	doc := jsonscan.Of(s.body)
	if s.status != 0 || !doc.Closed() {
		return false
	}
	if doc.IsArray() {
		doc = doc.Get("0")
	}
	report := dialect.ReadError(0, doc)
	return doc.IsObject() && (doc.Member("type").Text() == "error" ||
		dialect.Recognise("", doc) == nil && (report.Message != "" || doc.Member("error").Filled()))
}

func (s *saved) hasErrorStatus() bool { return s.status != 0 && s.status/100 != 2 }

// framing returns a new reader of the body's frames, or nil if the body is whole.
func (s *saved) framing() frame.Framing {
	return frame.InChunks(frame.For(s.contentType(), s.isArray()))
}

// isArray reports whether the body is a JSON array that is read as a stream.
func (s *saved) isArray() bool {
	if s.captured != nil {
		return s.captured.StreamType == frame.TypeJSON
	}
	return jsonscan.Of(s.body).IsArray()
}

func (s *saved) contentType() string {
	if s.captured != nil {
		return cmp.Or(s.captured.StreamType, frame.TypeJSON)
	}
	return cmp.Or(s.header.Get("Content-Type"), typeOf(s.body, jsonscan.Of(s.body)))
}

var eventField = regexp.MustCompile(`^(data|event|id|retry)?:`)

// typeOf tells the content type of a body that was saved without one.
func typeOf(body []byte, doc jsonscan.Value) string {
	firstLine, _, more := bytes.Cut(bytes.TrimSpace(body), []byte("\n"))
	first := jsonscan.Of(firstLine)
	switch {
	case eventField.MatchString(doc.Raw):
		return frame.TypeSSE
	case first.IsObject() && first.Closed() && (more || first.Member("done").Raw == "false"):
		return frame.TypeLines
	case bytes.HasPrefix(body, []byte{0}): // the high byte of a frame's length
		return frame.TypeEventStream
	}
	return frame.TypeJSON
}

// payloads yields the name and data of each frame, or the whole body.
func (s *saved) payloads() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		framing := s.framing()
		if framing == nil {
			yield("", s.body)
			return
		}
		for rest := s.body; len(rest) > 0; {
			var f frame.Frame
			if n := framing.Split(rest); n > 0 {
				f, rest = framing.Parse(rest[:n]), rest[n:]
			} else {
				f, _, _ = framing.Rest(rest)
				rest = nil
			}
			if !yield(string(f.Name), f.Data) {
				return
			}
		}
	}
}

// recognise returns the API of the body or of its first frame that shows one,
// and the model named there.
func (s *saved) recognise() (api *dialect.API, model string) {
	for name, data := range s.payloads() {
		api, model = identify(name, data)
		if api != nil {
			break
		}
	}
	return api, model
}

func identify(name string, data []byte) (api *dialect.API, model string) {
	doc := jsonscan.Of(data)
	for _, path := range [...]string{"model", "modelVersion", "message.model", "response.model", "interaction.model"} {
		model = cmp.Or(model, doc.Get(path).Text())
	}
	api = dialect.Recognise(name, doc)
	if api == nil && doc.Member("error").Filled() {
		api = dialect.Chat // most APIs share its error shape
	}
	return api, model
}
