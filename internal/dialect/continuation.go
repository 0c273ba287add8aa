package dialect

import (
	"bytes"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// Resumer is a [Writer] whose stream a later attempt can go on with.
type Resumer interface {
	// Continuable reports whether more text can be added where the stream stands.
	Continuable() bool
	// Joiner returns what makes the frames of a later attempt a part of this stream, or nil
	// if they need no change.
	Joiner(j Joining) Joiner
}

// Joining describes a later attempt of a stream that has begun.
type Joining struct {
	Seam       *normalize.Seam // nil if the attempt starts the answer afresh, since no text has been sent
	Vocabulary normalize.Vocabulary
	Unstored   bool // see [Effects]
}

// seamText returns the text of a JSON string in the form that a seam compares.
func seamText(dst []byte, piece jsonscan.Value) []byte {
	return append(dst, jsonscan.SplitHalves(piece.AppendText(nil))...)
}

// Joiner rewrites the frames of one attempt, before they are read.
type Joiner interface {
	// Join takes a frame whose data is a JSON object.
	Join(f *frame.Frame, doc jsonscan.Value) Joined
	// End takes the [DONE] of the attempt's stream.
	End() Joined
}

// Joined is what stands for one frame of a later attempt. It applies in the order of its fields.
type Joined struct {
	Failed  bool          // the attempt's text does not go on from the text sent
	Refused bool          // it failed because the model refused to go on
	Dropped int           // bytes of text and reasoning that were taken out
	Before  []frame.Frame // to add before the frame
	Data    []byte        // the frame's new data, or nil
	Silent  bool          // the frame is only read, and not sent
	Skip    bool          // the frame is neither read nor sent, as Before stands for it
}

// Continuation describes a request that carries on an answer.
type Continuation struct {
	Sent      []byte // the text that the caller has
	Prefill   bool   // the server goes on from a last assistant message; otherwise the model is asked to
	TrimSpace bool   // the server refuses or trims white space at the end of a last message
	CallFirst bool   // the text is whole, as a call had begun after it
	CallOwed  bool   // a call had begun or was announced, so the answer is not whole without one
	// AfterBareDone says that the text was followed by [DONE] and no reason, and so may be whole.
	AfterBareDone bool
}

const (
	askToGoOn = "Your last message was cut off by a connection fault. Go on with it from where it stopped. " +
		"Begin your reply with its last words, exactly as they stand on the lines below, and then carry straight on. " +
		"Add no greeting, comment or quotation marks, and repeat nothing else. " +
		"If the message was complete, reply with those last words alone, and make any tool call that was to follow.\n\n"
	spaces = " \t\r\n"
)

// Continue returns a request's body changed to carry on its answer, and the seam at
// which the new text must join. prefix is the request's [Request.Prefix].
func (api *API) Continue(body, prefix []byte, c Continuation) ([]byte, *normalize.Seam) {
	prefix, sent := jsonscan.SplitHalves(prefix), jsonscan.SplitHalves(c.Sent)
	message := normalize.MessageSoFar(prefix, sent)
	text := jsonscan.TrimHalves(message)
	// A server cannot go on from half a character, or from inside its repeat of the caller's start.
	prefill := c.Prefill && len(text) == len(message) && (len(message) > len(prefix) || len(sent) >= len(prefix))
	var seam *normalize.Seam
	var question raw
	if prefill {
		if c.TrimSpace {
			text = bytes.TrimRight(message, spaces)
		}
		seam = normalize.PrefillSeam(message, sent, len(message)-len(text))
	} else {
		seam = normalize.AskSeam(sent, c.CallFirst)
		question = spell(`,{"role":"user","content":%s}`, askToGoOn+string(jsonscan.TrimHalves(normalize.LastWords(sent))))
	}
	body = withLastMessage(body, len(prefix), text, question)
	if api == Chat && (prefill || jsonscan.Of(body).Member("continue_final_message").True()) {
		body = splice.SetPath(body, "continue_final_message", string(spell("%t", prefill)))
		body = splice.SetPath(body, "add_generation_prompt", string(spell("%t", !prefill)))
	}
	return body, seam
}

// withLastMessage ends a request's messages with the assistant's text, and then with more.
// If the last message is the caller's start of that text, of this size, it gets the rest.
func withLastMessage(body []byte, started int, text []byte, more raw) []byte {
	var last jsonscan.Value
	for _, message := range jsonscan.Of(body).Member("messages").Items() {
		last = message
	}
	ending := raw(last.Raw) + spell(`,{"role":"assistant","content":%s}`, string(text))
	if _, open := openMessage(last); open {
		message := []byte(last.Raw)
		if more != "" { // these mark a message that the server is to go on from
			message = []byte(splice.Without(last, "prefix", "partial"))
		}
		ending = raw(splice.SetPath(message, "content", string(contentWith(last.Member("content"), started, text))))
	}
	var edits splice.Edits
	edits.Replace(last, string(ending+more))
	return edits.Apply(nil, body)
}

// contentWith returns a message's content with all of text, of which it has the first started bytes.
// Content in parts keeps them, since they may hold signed thinking or a mark for the cache.
func contentWith(content jsonscan.Value, started int, text []byte) raw {
	if !content.IsArray() {
		return spell("%s", string(text))
	}
	var parts []raw
	var lastText jsonscan.Value
	for _, part := range content.Items() {
		parts, lastText = append(parts, raw(part.Raw)), part.Member("text")
	}
	if !lastText.IsString() {
		parts = append(parts, `{"type":"text"}`)
	}
	last, from := len(parts)-1, min(started-len(seamText(nil, lastText)), len(text))
	parts[last] = raw(splice.SetPath([]byte(parts[last]), "text", string(spell("%s", string(text[from:])))))
	return spell("[%s]", list(parts))
}
