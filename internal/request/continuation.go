package request

import (
	"bytes"

	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
)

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
func (r *Request) Continue(body, prefix []byte, c Continuation) ([]byte, *seam.Seam) {
	prefix, sent := jsonscan.SplitHalves(prefix), jsonscan.SplitHalves(c.Sent)
	message := seam.MessageSoFar(prefix, sent)
	text := jsonscan.TrimHalves(message)
	// A server cannot go on from half a character, or from inside its repeat of the caller's start.
	prefill := c.Prefill && len(text) == len(message) && (len(message) > len(prefix) || len(sent) >= len(prefix))
	var join *seam.Seam
	var question jsonfmt.Raw
	if prefill {
		if c.TrimSpace {
			text = bytes.TrimRight(message, spaces)
		}
		join = seam.Prefill(message, sent, len(message)-len(text))
	} else {
		join = seam.Ask(sent, c.CallFirst)
		question = jsonfmt.Sprintf(`,{"role":"user","content":%s}`, askToGoOn+string(jsonscan.TrimHalves(seam.LastWords(sent))))
	}
	body = withLastMessage(body, len(prefix), text, question)
	if r.prefillFlags && (prefill || jsonscan.Of(body).Member("continue_final_message").True()) {
		body = splice.SetPath(body, "continue_final_message", string(jsonfmt.Sprintf("%t", prefill)))
		body = splice.SetPath(body, "add_generation_prompt", string(jsonfmt.Sprintf("%t", !prefill)))
	}
	return body, join
}

// withLastMessage ends a request's messages with the assistant's text, and then with more.
// If the last message is the caller's start of that text, of this size, it gets the rest.
func withLastMessage(body []byte, started int, text []byte, more jsonfmt.Raw) []byte {
	var last jsonscan.Value
	messages := jsonscan.Of(body).Member("messages")
	for _, message := range messages.Items() {
		last = message
	}
	if !last.Exists() {
		return body
	}
	ending := jsonfmt.Raw(last.Raw) + jsonfmt.Sprintf(`,{"role":"assistant","content":%s}`, string(text))
	if _, open := openMessage(last); open {
		message := []byte(last.Raw)
		if more != "" { // these mark a message that the server is to go on from
			message = []byte(splice.Without(last, "prefix", "partial"))
		}
		ending = jsonfmt.Raw(splice.SetPath(message, "content", string(contentWith(last.Member("content"), started, text))))
	}
	at := last.At - messages.At
	return splice.SetPath(body, "messages", messages.Raw[:at]+string(ending+more)+messages.Raw[at+len(last.Raw):])
}

// contentWith returns a message's content with all of text, of which it has the first started bytes.
// Content in parts keeps them, since they may hold signed thinking or a mark for the cache.
func contentWith(content jsonscan.Value, started int, text []byte) jsonfmt.Raw {
	if !content.IsArray() {
		return jsonfmt.Sprintf("%s", string(text))
	}
	var parts []jsonfmt.Raw
	var lastText jsonscan.Value
	for _, part := range content.Items() {
		parts, lastText = append(parts, jsonfmt.Raw(part.Raw)), part.Member("text")
	}
	if !lastText.IsString() {
		parts = append(parts, `{"type":"text"}`)
	}
	last, from := len(parts)-1, min(started-len(jsonscan.SplitHalves(lastText.AppendText(nil))), len(text))
	parts[last] = jsonfmt.Raw(splice.SetPath([]byte(parts[last]), "text", string(jsonfmt.Sprintf("%s", string(text[from:])))))
	return jsonfmt.Array(parts)
}
