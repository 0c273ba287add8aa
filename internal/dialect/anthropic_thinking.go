package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// thinking follows the thinking blocks that an Anthropic caller has been sent.
type thinking struct {
	unsigned bool // the last block is thinking, is open, and has no signature yet

	keeps           bool   // no text has come, and the blocks so far fit in MaxText
	text, signature []byte // of the open block, as in a JSON string
	blocks          []raw
	size            int
}

func (t *thinking) follow(s *step) {
	switch s.kind {
	case blockOpened:
		t.finish()
		kind := s.value.Get("type").Text()
		t.unsigned, t.keeps = kind == "thinking", t.keeps && (kind == "thinking" || kind == "redacted_thinking")
		if kind == "redacted_thinking" && t.fits(s.value) {
			t.blocks = append(t.blocks, raw(strings.Clone(s.value.Raw)))
		}
		t.add(s.value)
	case textAdded:
		t.text = t.appendString(t.text, s.value)
	case blockSigned:
		t.add(s.value)
	case blockClosed:
		t.finish()
	default:
	}
}

// add takes the thinking and the signature of a block's start, or of a delta.
func (t *thinking) add(object jsonscan.Value) {
	signature := object.Member("signature")
	t.text, t.signature = t.appendString(t.text, object.Member("thinking")), t.appendString(t.signature, signature)
	t.unsigned = t.unsigned && !signature.Filled()
}

func (t *thinking) appendString(dst []byte, v jsonscan.Value) []byte {
	if !v.IsString() || !t.fits(v) {
		return dst
	}
	return append(dst, v.Raw[1:len(v.Raw)-1]...)
}

// fits reports whether v is to be kept. Past the bound nothing is, since a request is valid with no thinking.
func (t *thinking) fits(v jsonscan.Value) bool {
	if t.keeps {
		t.size += len(v.Raw)
	}
	if t.size > MaxText {
		*t = thinking{unsigned: t.unsigned}
	}
	return t.keeps
}

// finish ends the open block. A server that gives no signature does not want its thinking back.
func (t *thinking) finish() {
	if t.keeps && len(t.signature) > 0 {
		t.blocks = append(t.blocks, jsonfmt.Sprintf(`{"type":"thinking","thinking":"%s","signature":"%s"}`, raw(t.text), raw(t.signature)))
	}
	t.unsigned, t.text, t.signature = false, nil, nil
}

func (s *anthropicWriter) KeepReasoning()   { s.thinking.keeps = true }
func (s *anthropicWriter) Reasoning() []raw { return s.thinking.blocks }
func (s *anthropicWriter) Kept() int        { return 2 * s.thinking.size }

// keepFirstThinking is [API.KeepThinking].
func keepFirstThinking(first, corrected []byte) []byte {
	var blocks []raw
	changes := false
	for i, body := range [][]byte{first, corrected} {
		for _, block := range jsonscan.Of(body).Member("content").Items() {
			thinks := strings.HasSuffix(block.Member("type").Text(), "thinking")
			if thinks == (i == 0) {
				blocks = append(blocks, raw(block.Raw))
			}
			changes = changes || thinks
		}
	}
	if !changes {
		return corrected
	}
	return splice.SetPath(corrected, "content", string(jsonfmt.Array(blocks)))
}
