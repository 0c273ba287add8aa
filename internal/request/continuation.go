package request

import (
	"bytes"
	"slices"

	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
)

// Continuation describes a request that carries on an answer.
type Continuation struct {
	Sent       []byte        // the text that the caller has; none if it has only reasoning
	Reasoning  []jsonfmt.Raw // the signed blocks that came before that text, where they are sent back
	Prefill    bool          // the server goes on from a last assistant message; otherwise the model is asked to
	TrimSpace  bool          // the server refuses or trims white space at the end of a last message
	Correction string        // what was wrong with the answer's tool calls, or ""
	Afresh     bool          // the caller has nothing of the answer, which is to be corrected
	Tentative  bool          // the caller may yet get the first answer, so nothing of this one leaves before its end
	Foreign    bool          // it goes to another provider than the one that began the answer
	CallFirst  bool          // the text is whole, as a call had begun after it
	CallOwed   bool          // a call had begun or was announced, so the answer is not whole without one
	// AfterBareDone says that the text was followed by [DONE] and no reason, and so may be whole.
	AfterBareDone bool
}

const (
	askToGoOn = "Your last message was cut off by a connection fault. Go on with it from where it stopped. " +
		"Begin your reply with its last words, exactly as they stand on the lines below, and then carry straight on. " +
		"Add no greeting, comment or quotation marks, and repeat nothing else. " +
		"If the message was complete, reply with those last words alone, and make any tool call that was to follow.\n\n"
	askToCorrect = "Your reply had a wrong tool call, so none of its calls was run or shown. Make all of its calls again, with this corrected, and do not mention it. "
	askToRepeat  = " If you write anything before the call, begin with the last words of your message, exactly as they stand on the lines below.\n\n"
	spaces       = " \t\r\n"
)

// Continue returns a request's body changed to carry on its answer, and the seam at
// which the new text must join. prefix is the request's [Request.Prefix].
func (r *Request) Continue(body, prefix []byte, c Continuation) ([]byte, *seam.Seam) {
	if len(c.Sent) == 0 && c.Correction == "" {
		return body, seam.Fresh()
	}
	prefix, sent := jsonscan.SplitHalves(prefix), jsonscan.SplitHalves(c.Sent)
	lastWords := string(jsonscan.TrimHalves(seam.LastWords(sent)))
	question, join := askToGoOn+lastWords, seam.Ask(sent, c.CallFirst)
	if len(sent) == 0 {
		question, join = askToCorrect+c.Correction, seam.Fresh()
	} else if c.Correction != "" {
		question = askToCorrect + c.Correction + askToRepeat + lastWords
	}
	if r.appendTurns != nil {
		return r.appendTurns(body, string(jsonscan.TrimHalves(sent)), question), join
	}
	message := seam.MessageSoFar(prefix, sent)
	text := jsonscan.TrimHalves(message)
	// A server cannot go on from half a character, from inside its repeat of the caller's start, or after signed reasoning.
	prefill := c.Prefill && len(text) == len(message) && (len(message) > len(prefix) || len(sent) >= len(prefix)) && c.Reasoning == nil && c.Correction == ""
	if prefill {
		if c.TrimSpace {
			text = bytes.TrimRight(message, spaces)
		}
		question, join = "", seam.Prefill(message, sent, len(message)-len(text))
	}
	body = withLastMessage(body, len(prefix), c.Reasoning, text, question)
	if r.prefillFlags && (prefill || jsonscan.Of(body).Member("continue_final_message").True()) {
		body = splice.SetPath(body, "continue_final_message", string(jsonfmt.Sprintf("%t", prefill)))
		body = splice.SetPath(body, "add_generation_prompt", string(jsonfmt.Sprintf("%t", !prefill)))
	}
	return body, join
}

// appendInput adds the text and the question to a Responses input. The text has no id, since a
// message with an id needs its reasoning item, which is bound to one account.
func appendInput(body []byte, text, question string) []byte {
	const message = `{"type":"message","role":%s,"content":%s}`
	input := jsonscan.Of(body).Member("input")
	items := itemsOf(input)
	if input.IsString() {
		items = append(items, jsonfmt.Sprintf(message, "user", jsonfmt.Raw(input.Raw)))
	}
	if text != "" {
		items = append(items, jsonfmt.Sprintf(message, "assistant", text))
	}
	items = append(items, jsonfmt.Sprintf(message, "user", question))
	return splice.SetPath(body, "input", string(jsonfmt.Array(items)))
}

// appendContents adds the text and the question to Gemini's contents. A lone content may leave
// out its role, or even the list around it; one of several may not.
func appendContents(body []byte, text, question string) []byte {
	const content = `{"role":%s,"parts":[{"text":%s}]}`
	contents := jsonscan.Of(body).Member("contents")
	items := itemsOf(contents)
	if contents.IsObject() {
		items = append(items, jsonfmt.Raw(contents.Raw))
	}
	if len(items) == 1 && !jsonscan.Of([]byte(items[0])).Member("role").Filled() {
		items[0] = jsonfmt.Raw(splice.SetPath([]byte(items[0]), "role", `"user"`))
	}
	items = append(items, jsonfmt.Sprintf(content, "model", text), jsonfmt.Sprintf(content, "user", question))
	return splice.SetPath(body, "contents", string(jsonfmt.Array(items)))
}

func itemsOf(array jsonscan.Value) (items []jsonfmt.Raw) {
	for _, item := range array.Items() {
		items = append(items, jsonfmt.Raw(item.Raw))
	}
	return items
}

// withLastMessage ends a request's messages with the assistant's reasoning and text, and then any question.
// If the last message is the caller's start of that text, of this size, it gets the rest.
func withLastMessage(body []byte, started int, reasoning []jsonfmt.Raw, text []byte, question string) []byte {
	messages := itemsOf(jsonscan.Of(body).Member("messages"))
	if len(messages) == 0 {
		return body
	}
	last := jsonscan.Value{Raw: string(messages[len(messages)-1])}
	switch _, open := openMessage(last); {
	case open:
		message := []byte(last.Raw)
		if question != "" { // these mark a message that the server is to go on from
			message = []byte(splice.Without(last, "prefix", "partial"))
		}
		messages[len(messages)-1] = jsonfmt.Raw(splice.SetPath(message, "content", string(contentWith(last.Member("content"), started, text))))
	case len(text) == 0:
	case reasoning != nil:
		blocks := append(slices.Clip(reasoning), jsonfmt.Sprintf(`{"type":"text","text":%s}`, string(text)))
		messages = append(messages, jsonfmt.Sprintf(`{"role":"assistant","content":%s}`, jsonfmt.Array(blocks)))
	default:
		messages = append(messages, jsonfmt.Sprintf(`{"role":"assistant","content":%s}`, string(text)))
	}
	if question != "" {
		messages = append(messages, jsonfmt.Sprintf(`{"role":"user","content":%s}`, question))
	}
	return splice.SetPath(body, "messages", string(jsonfmt.Array(messages)))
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
