package proxy

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	withClosingText = "closing_text: \"Stopped: \\\"100%s\\\"\\n\\\\é\"\n"
	closingInJSON   = `Stopped: \"100%s\"\n\\é`
)

func inEachForm(t *testing.T, run func(*testing.T, *fakellm.Form)) {
	forms := map[string]*fakellm.Form{}
	for _, form := range fakellm.Forms {
		forms[form.Name] = form
	}
	each(t, forms, run)
}

func (r *rig) openForm(form *fakellm.Form, stream bool, headers ...string) *answer {
	r.t.Helper()
	return r.send(r.request(http.MethodPost, "/p"+form.Path(stream), bytes.NewReader(form.Request("Hi", stream)), headers...))
}

// wantClosingText checks that an ending has the text, and that a second proxy takes it
// for a whole answer, to which an agent would ask for no more.
func wantClosingText(t *testing.T, form *fakellm.Form, stream bool, ending *answer) {
	t.Helper()
	ending.finish().want(200).wantText(closingInJSON)
	reader := newRig(t, setup{scripts: scripts(fakellm.Script{ContentType: ending.Header.Get("Content-Type"), Parts: [][]byte{[]byte(ending.text)}})})
	reader.openForm(form, stream, asX).finish().wantBody(200, ending.text)
	reader.get(controlPrefix+"x").want(200, "status", "completed", "messages.0.repairs", "[]")
}

func TestClosingTextFillsTheEndingOfARefusedCall(t *testing.T) {
	inEachForm(t, func(t *testing.T, form *fakellm.Form) {
		const asY = headerInvocation + ": y"
		r := newRig(t, setup{config: withClosingText, scripts: scripts(form.Script(hello, false), plain(500, ""))})
		r.openForm(form, false, asX, "Finishline-Max-Iterations: 1").finish().want(200)
		r.openForm(form, false, asY).finish().want(500)
		r.steer("y", "interrupt", "").want(200)
		for _, stream := range modes {
			wantClosingText(t, form, stream, r.openForm(form, stream, asX))
			wantClosingText(t, form, stream, r.openForm(form, stream, asY))
			r.wantInvocation("x", "status", "incomplete", "stop_reason", "max_iterations")
		}
		r.wantRequests(2)
	})
}

func TestClosingTextFillsAnInterruptedStreamOnlyIfItIsEmpty(t *testing.T) {
	inEachForm(t, func(t *testing.T, form *fakellm.Form) {
		script := form.Script(hello, true)
		firstText := slices.IndexFunc(script.Parts, func(part []byte) bool { return bytes.Contains(part, []byte("Hello")) })
		for _, opening := range []fakellm.Script{silence, stopsAfter(script, firstText, fakellm.Hang)} {
			r := newRig(t, setup{config: withClosingText, scripts: scripts(opening)})
			caller := r.dial().write(posting("/p"+form.Path(true), string(form.Request("Hi", true)), asX))
			r.received(0)
			var ending *answer
			if len(opening.Parts) > 0 {
				ending = caller.answer()
			}
			r.steer("x", "interrupt", "").want(200)
			if ending == nil {
				ending = caller.answer()
			}
			wantClosingText(t, form, true, ending)
		}

		r := newRig(t, setup{config: withClosingText, scripts: scripts(stopsAfter(script, firstText+1, fakellm.Hang))})
		a := r.openForm(form, true, asX).until("Hello")
		r.steer("x", "interrupt", "").want(200)
		equal(t, "the text follows an answer", strings.Contains(a.finish().want(200).text, "Stopped"), false)
	})
}
