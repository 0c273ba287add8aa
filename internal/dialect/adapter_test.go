package dialect

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// This file has the checks that each adapter's own test file gives its cases to.

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func parse(document string) jsonscan.Value { return jsonscan.Of([]byte(document)) }

func nameOf(api *API) string {
	if api == nil {
		return "none"
	}
	return api.Name
}

// checkPaths takes paths separated by spaces.
func checkPaths(t *testing.T, api *API, claimed, unclaimed string) {
	t.Helper()
	for path := range strings.FieldsSeq(claimed) {
		equal(t, path, nameOf(ForPath(path)), api.Name)
	}
	for path := range strings.FieldsSeq(unclaimed) {
		equal(t, path, nameOf(ForPath(path)), "none")
	}
}

func checkRecognised(t *testing.T, api *API, events ...string) {
	t.Helper()
	for _, event := range events {
		f := frameOf(event)
		equal(t, event, nameOf(Recognise(string(f.Name), jsonscan.Of(f.Data))), api.Name)
	}
}

// asked is what a test can see of a [Request].
type asked struct {
	Model, KeyHeader                        string
	Stream, Array, StopSequences, AsksUsage bool
	Cap, MinCap, Iterations                 int64
	Promise                                 request.Promise
}

type requestCase struct {
	target, body string // the target is a path and its query
	want         asked
}

func readRequest(api *API, target string, body []byte) *request.Request {
	r := new(request.Request)
	path, query, _ := strings.Cut(target, "?")
	api.ReadRequest(r, path, query, jsonscan.Of(body))
	return r
}

func checkRequests(t *testing.T, api *API, cases map[string]requestCase) {
	t.Helper()
	for name, tt := range cases {
		r := readRequest(api, tt.target, []byte(tt.body))
		equal(t, name, asked{
			r.Model, r.KeyHeader, r.Stream, r.Array, r.StopSequences, r.AsksUsage, r.Cap, r.MinCap, r.Iterations(), r.Promise,
		}, tt.want)
	}
}

const schema = `{"type":"object"}`

var anyJSON, bySchema = request.Promise{Asked: true}, request.Promise{Asked: true, Schema: schema}

// checkLimits maps request bodies to what they become with 50 tokens left.
func checkLimits(t *testing.T, api *API, cases map[string]string) {
	t.Helper()
	for before, after := range cases {
		body := []byte(before)
		r := readRequest(api, "", body)
		equal(t, before, string(r.LimitOutput(body, 50, request.CapField{Name: "preset_field"})), after)
		equal(t, "the cap of "+after, r.Cap, readRequest(api, "", []byte(strings.ReplaceAll(after, "preset_field", "max_tokens"))).Cap)
	}
}

// frameOf reads "name data", or data alone. A name that ends in "!" is that of
// a frame that its framing marks as an error.
func frameOf(event string) frame.Frame {
	if name, data, found := strings.Cut(event, " "); found && !strings.ContainsAny(name, "{[") {
		name, fault := strings.CutSuffix(name, "!")
		return frame.Frame{Name: []byte(name), Data: []byte(data), Fault: fault}
	}
	return frame.Frame{Data: []byte(event)}
}

// readResponse reads a whole body, or a stream if there are several lines.
func readSample(api *API, response string) (r *Response, ours bool) {
	r = new(Response)
	r.Reset(nil, Expected{KeepText: true})
	if !strings.Contains(response, "\n") {
		return r, api.ReadBody(r, new(Event), parse(response))
	}
	stream := api.NewReader(r)
	for line := range strings.Lines(strings.TrimSpace(response)) {
		f := frameOf(strings.TrimSpace(line))
		ours = stream.Read(new(Event), &f, jsonscan.Of(f.Data)) || ours
	}
	return r, ours
}

// describe lists a choice's class, its kept text, and whichever of its facts hold.
func describe(c *Choice) string {
	facts := c.Facts()
	text, refused := c.Answer()
	words := facts.Reason.Class().String()
	if len(text.Bytes) > 0 {
		words += fmt.Sprintf(" '%s'", text.Bytes)
	}
	for _, fact := range []struct {
		word  string
		holds bool
	}{
		{"output", facts.Output && len(text.Bytes) == 0 && !facts.Call && !refused},
		{"refused", refused},
		{"call", facts.Call},
		{"legacy", facts.LegacyCall},
		{"broken", facts.LastBroken},
		{"earlier-broken", facts.AnyBroken && !facts.LastBroken},
	} {
		if fact.holds {
			words += " " + fact.word
		}
	}
	return words
}

type responseCase struct{ response, want string }

// checkResponses compares each response's choices, as [describe] lists them,
// and then any of "pending", "error:WORD" and "foreign".
func checkResponses(t *testing.T, api *API, cases map[string]responseCase) {
	t.Helper()
	for name, tt := range cases {
		r, ours := readSample(api, tt.response)
		var parts []string
		for _, c := range r.Choices {
			parts = append(parts, describe(c))
		}
		if r.Pending {
			parts = append(parts, "pending")
		}
		if r.Error != nil {
			failure := normalize.Classify(*r.Error)
			parts = append(parts, "error:"+cmp.Or(failure.Details.FailureClass, failure.Code))
		}
		if !ours {
			parts = append(parts, "foreign")
		}
		equal(t, name, strings.Join(parts, ", "), tt.want)
	}
}

func checkUsage(t *testing.T, api *API, cases map[string]usage.Tokens) {
	t.Helper()
	for response, want := range cases {
		r, _ := readSample(api, response)
		equal(t, response, r.Usage, want)
		equal(t, "has usage: "+response, r.HasUsage, want != usage.Tokens{})
	}
}

// checkError compares the spelling of one error, as a body and as an event.
func checkError(t *testing.T, api *API, body string, header [2]string, event string) {
	t.Helper()
	problem := Problem{Status: 502, Code: "c", Message: `a "b"`, Invocation: []byte(`{}`)}
	gotBody, gotHeader := api.ErrorBody(problem)
	equal(t, "body", string(gotBody), body)
	equal(t, "header", gotHeader, header)
	got, want := api.NewWriter().Fail(problem)[0], frameOf(event)
	equal(t, "event name", string(got.Name), string(want.Name))
	equal(t, "event data", string(got.Data), string(want.Data))
	equal(t, "event is marked as an error", got.Fault, want.Fault)
}

var noHeader [2]string
