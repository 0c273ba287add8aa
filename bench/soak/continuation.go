package main

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// A joinable describes an API in which an answer can be carried on.
type joinable struct {
	turns, text string // the paths of a request's history, and of the text in one turn
	modelRole   string
	prefills    bool // otherwise the model is always asked to go on

	openings []string // marks that a joined stream has as often as a sound one
	endings  []string // the same, of which a cut stream has none
}

var joinables = map[string]joinable{
	"chat": {
		turns: "messages", text: "content", modelRole: "assistant", prefills: true,
		openings: []string{`"role":"assistant"`}, endings: []string{`_reason":"`, "[DONE]"},
	},
	"anthropic": {
		turns: "messages", text: "content", modelRole: "assistant", prefills: true,
		openings: []string{`"role":"assistant"`}, endings: []string{`_reason":"`, "event: message_stop"},
	},
	"responses": {
		turns: "input", text: "content", modelRole: "assistant",
		openings: []string{`"response.created"`, `"response.output_item.added"`, `"response.output_item.done"`, `"response.output_text.done"`},
		endings:  []string{`"response.completed"`, `"response.incomplete"`},
	},
	"gemini": {turns: "contents", text: "parts.0.text", modelRole: "model", endings: []string{`"finishReason"`}},
	"ollama": {turns: "messages", text: "content", modelRole: "assistant", prefills: true, endings: []string{`"done":true`}},
}

// asks reports whether a continuation asks the model to repeat its last words.
func (p *plan) asks() bool { return p.provider == asking || !joinables[p.form.API].prefills }

// textSoFar returns the text that a request asks to carry on, or "".
func textSoFar(p *plan, request []byte) string {
	if !p.continues() {
		return ""
	}
	api := joinables[p.form.API]
	return gjson.GetBytes(request, api.turns+".1."+api.text).Str
}

// isContinuation reports whether a request has the caller's prompt, the model's turn, and any question.
func isContinuation(p *plan, request []byte) bool {
	api := joinables[p.form.API]
	turns, prompt := gjson.GetBytes(request, api.turns), gjson.GetBytes(p.request, api.turns)
	roles := []string{"user", api.modelRole}
	if p.asks() {
		roles = append(roles, "user")
	}
	samePrompt := turns.Get("0").Raw == prompt.Get("0").Raw
	if !prompt.IsArray() {
		samePrompt = turns.Get("0."+api.text).Str == prompt.Str
	}
	return samePrompt && slices.EqualFunc(turns.Array(), roles, func(turn gjson.Result, role string) bool { return turn.Get("role").Str == role })
}

// judgeJoined is for an answer that several attempts wrote. It must read as one response.
func judgeJoined(p *plan, r result) violation {
	if !endedWell(r) {
		return other("a continued response was cut")
	}
	want := answerText(p)
	if v := compareText(said(p, r.body), want, want); v.found() {
		return v
	}
	frames, _ := render(p, p.reply)
	api, uncut := joinables[p.form.API], bytes.Join(frames, nil)
	times := func(mark string) int { return bytes.Count(r.body, []byte(mark)) }
	differs := func(mark string) bool { return times(mark) != bytes.Count(uncut, []byte(mark)) }
	_, id, _ := strings.Cut(string(r.body), responseIDPrefix)
	id, _, _ = strings.Cut(id, `"`)
	switch {
	case slices.ContainsFunc(api.openings, differs) || times(responseIDPrefix) != times(responseIDPrefix+id):
		return other("a continued response has several openings or ids")
	case slices.ContainsFunc(api.endings, differs) || differs(`eason":"`+p.reply.Ending+`"`):
		return other("a continued response lacks its one ending")
	case differs(`"name":"note"`):
		return other("a continued response lacks its one call")
	case p.form == fakellm.Responses && differs(fakellm.Quote(strings.Join(p.reply.Text, ""))):
		return violation{textLost, "an event that closes a continued response lacks the whole text"}
	}
	return violation{}
}

func hasEnding(p *plan, stream []byte) bool {
	return slices.ContainsFunc(joinables[p.form.API].endings, func(mark string) bool { return bytes.Contains(stream, []byte(mark)) })
}
