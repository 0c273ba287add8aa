package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/fakellm"
)

const testKey = "sk-test-0123456789abcdefghij"

var (
	forms      = map[string]*fakellm.Form{"chat": fakellm.Chat, "responses": fakellm.Responses, "anthropic": fakellm.Anthropic, "gemini": fakellm.Gemini, "ollama": fakellm.Ollama}
	passage    = strings.SplitN(copyPrompt, ": ", 2)[1]
	usageJSON  = regexp.MustCompile(`,"usage":\{[^}]*\}`)
	reasonJSON = regexp.MustCompile(`"finish_reason":"\w+"`)
)

// A provider answers the probe soundly, but for what its hooks change.
type provider struct {
	reply func(asked, *fakellm.Reply)
	edit  func(part []byte) []byte
	fail  func(asked) *fakellm.Script
}

// asked is what a request wants.
type asked struct {
	body                                   string
	stream, capped, tools, forced, refused bool
	prefix, lastWords                      string // of a prefill, and of an ask
}

func read(a api, r *fakellm.Request) asked {
	body := gjson.ParseBytes(r.Body)
	choice := body.Get(a.choicePath).Str
	q := asked{
		body: body.Raw, stream: body.Get("stream").Bool() || strings.Contains(r.URI, "alt=sse"), tools: body.Get("tools").Exists(),
		capped: body.Get(a.capPath).Int() == smallCap || body.Get("max_completion_tokens").Int() == smallCap,
		forced: choice != "" && choice == a.forced, refused: choice != "" && choice == a.refused,
		prefix: body.Get(`messages.@reverse|[0].#(role=="assistant").content`).Str,
	}
	if _, rest, found := strings.Cut(body.Raw, `to follow.\n\n`); found {
		q.lastWords, _, _ = strings.Cut(rest, `"`)
	}
	return q
}

func pieces(text string) []string { return regexp.MustCompile(` ?\S+`).FindAllString(text, -1) }

func weather() *fakellm.Call {
	return &fakellm.Call{Name: "weather", Arguments: []string{`{"city":"Paris"}`}}
}

func (p provider) script(api string, r *fakellm.Request) fakellm.Script {
	form, q := forms[api], read(apis[api], r)
	if p.fail != nil && p.fail(q) != nil {
		return *p.fail(q)
	}
	reply := fakellm.Reply{Text: pieces(passage[strings.Index(passage, q.lastWords)+len(q.prefix):])}
	if q.capped {
		reply.Text, reply.Ending = reply.Text[:smallCap], form.LengthWord
	} else if q.tools && !q.refused {
		reply = fakellm.Reply{Call: weather(), Ending: form.ToolWord}
	}
	if p.reply != nil {
		p.reply(q, &reply)
	}
	script := form.Script(reply, q.stream)
	for i := 0; p.edit != nil && i < len(script.Parts); i++ {
		script.Parts[i] = p.edit(script.Parts[i])
	}
	return script
}

func failure(status int, message string) *fakellm.Script {
	return &fakellm.Script{Status: status, ContentType: fakellm.JSON, Parts: [][]byte{[]byte(`{"error":{"message":` + fakellm.Quote(message) + `}}`)}}
}

func (p provider) start(t *testing.T, api string) (*fakellm.Server, Options) {
	t.Helper()
	server, err := fakellm.Start(func(r *fakellm.Request) fakellm.Script { return p.script(api, r) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server, Options{Provider: providerAt(t, server.URL), Model: fakellm.Model, API: api, Key: testKey, KeyEnv: "KEY", Timeout: time.Minute, Progress: io.Discard}
}

func providerAt(t *testing.T, url string) *config.Provider {
	t.Helper()
	loaded, err := config.Load("", config.Overrides{Upstream: url}, os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Default
}

// probe also checks what must hold of every report.
func (p provider) probe(t *testing.T, api string) *Report {
	t.Helper()
	server, options := p.start(t, api)
	report, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if sent := len(server.Requests()); sent != report.Requests || sent > maxRequests {
		t.Errorf("%d requests were sent, and the report says %d", sent, report.Requests)
	}
	if loaded, err := config.Parse("probe.yaml", []byte(report.Config), config.Overrides{}, os.Getenv); err != nil || len(loaded.Warnings) > 0 {
		t.Errorf("the config has an error or a warning: %v\n%s", err, report.Config)
	}
	asJSON, _ := json.Marshal(report)
	wantPrintable(t, strings.ReplaceAll(report.Text(), "\n", "")+string(asJSON))
	return report
}

func wantPrintable(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, testKey[:12]) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Errorf("the key or a control character is in %q", text)
	}
}

// wantVerdicts takes the findings that are not ok, each as "check: verdict".
func wantVerdicts(t *testing.T, r *Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		if f.Verdict != ok {
			got = append(got, f.Check+": "+f.Verdict)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q:\n%s", got, want, r.Text())
	}
}

const (
	noCap     = "owns up to a cap: not tested"
	noStop    = "says stop beside calls: not tested"
	noLeaks   = "leaks calls: not tested"
	noChoice  = "obeys tool_choice: not tested"
	noAsk     = "ask joins: not tested"
	noPrefill = "prefill joins: not tested"
	hostile   = "\x1b[2J\u009b\u202e\r\nlisten: \"x\t" + testKey
)

func TestASoundProviderHasNoFault(t *testing.T) {
	for api, want := range map[string][]string{
		"chat": nil, "anthropic": nil, "responses": {noStop, noPrefill}, "gemini": {noStop, noPrefill}, "ollama": {noStop, noChoice, noPrefill},
	} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			report := provider{}.probe(t, api)
			wantVerdicts(t, report, want...)
			if ask := report.Findings[6]; ask.Seen != cuts || !strings.Contains(report.Config, "continue: true") {
				t.Errorf("want every cut joined:\n%s", report.Text())
			}
		})
	}
}

// when returns a provider that changes the replies to some requests.
func when(applies func(asked) bool, change func(*fakellm.Reply)) provider {
	return provider{reply: func(q asked, r *fakellm.Reply) {
		if applies(q) {
			change(r)
		}
	}}
}

func failing(applies func(asked) bool, script *fakellm.Script) provider {
	return provider{fail: func(q asked) *fakellm.Script {
		if applies(q) {
			return script
		}
		return nil
	}}
}

func ends(word string) func(*fakellm.Reply) { return func(r *fakellm.Reply) { r.Ending = word } }

func says(text string) func(*fakellm.Reply) {
	return func(r *fakellm.Reply) { *r = fakellm.Reply{Text: pieces(text)} }
}

func TestEachFaultIsNamedAndNoOther(t *testing.T) {
	var (
		capped    = func(q asked) bool { return q.capped }
		calls     = func(q asked) bool { return q.tools && !q.refused }
		texts     = func(q asked) bool { return !q.capped && !calls(q) }
		prefills  = func(q asked) bool { return q.prefix != "" }
		continues = func(q asked) bool { return q.prefix != "" || q.lastWords != "" }
		noUsage   = func(part []byte) []byte { return usageJSON.ReplaceAll(part, nil) }
		noReason  = func(part []byte) []byte { return reasonJSON.ReplaceAll(part, []byte(`"finish_reason":null`)) }
	)
	for name, test := range map[string]struct {
		provider
		want          []string
		has, hasNever string // in the report's text
	}{
		"no reason": {provider{edit: noReason}, []string{"gives reasons: fault", noCap, noStop}, "0 of 8", "missing_reason"},
		"a bare [DONE]": {
			provider{edit: func(part []byte) []byte {
				if bytes.HasPrefix(part, []byte("data:")) {
					return noUsage(noReason(part))
				}
				return part
			}},
			[]string{"gives reasons: fault", "gives usage: fault"}, "missing_reason: infer", "hold: all",
		},
		"streams that just stop": {
			provider{edit: func(part []byte) []byte {
				if bytes.HasPrefix(part, []byte("data:")) {
					return bytes.ReplaceAll(noUsage(noReason(part)), []byte("data: [DONE]"), []byte(":"))
				}
				return part
			}},
			[]string{"gives reasons: fault", "gives usage: fault", "obeys tool_choice: not tested", "ask joins: avoid", "prefill joins: avoid"},
			"stopped before its end", "missing_reason",
		},
		"an unknown word":         {when(texts, ends("Finished")), []string{"gives reasons: fault"}, `"finished": stop`, "hold: all"},
		"an unknown word for cap": {when(capped, ends("limit")), []string{"gives reasons: fault", noCap}, `"limit": length`, "trust_stop"},
		"a hostile word": {
			when(capped, ends(hostile)), []string{"gives reasons: fault", noCap}, "an unknown word", "reasons:",
		},
		"no usage":          {provider{edit: noUsage}, []string{"gives usage: fault"}, "0 of 8", "trust_stop"},
		"a hidden cap":      {when(capped, ends("stop")), []string{"owns up to a cap: fault"}, "trust_stop: false", "lift_calls"},
		"an ignored cap":    {when(capped, says(passage)), []string{noCap}, "no answer was seen", "trust_stop"},
		"stop beside calls": {when(calls, ends("stop")), []string{"says stop beside calls: fault"}, "3 of 3", "lift_calls"},
		"a leak": {
			when(func(q asked) bool { return calls(q) && !q.stream }, says(`<tool_call>{"name":"weather","arguments":{"city":"Paris"}}</tool_call>`)),
			[]string{"leaks calls: fault"}, "lift_calls: true", "trust_stop",
		},
		"no forced call": {when(func(q asked) bool { return q.forced }, says("Hello.")), []string{"obeys tool_choice: fault"}, "did not come", "lift_calls"},
		"a forbidden call": {
			when(func(q asked) bool { return q.refused }, func(r *fakellm.Reply) { *r = fakellm.Reply{Call: weather(), Ending: "tool_calls"} }),
			[]string{"obeys tool_choice: fault"}, "a forbidden call came", "lift_calls",
		},
		"no tools": {
			failing(func(q asked) bool { return q.tools }, failure(400, "no tools"+hostile)), []string{noStop, noLeaks, noChoice}, "HTTP 400", "lift_calls",
		},
		"prefill starts again":   {when(prefills, says(passage)), []string{"prefill joins: avoid"}, "continuation: ask", "hold: all"},
		"prefill in other words": {when(prefills, says("Sure, here it is: "+passage)), []string{"prefill joins: avoid"}, "text differs", "continuation: prefill"},
		"prefill is refused":     {failing(prefills, failure(400, "no")), []string{"prefill joins: avoid"}, "HTTP 400", "continuation: prefill"},
		"nothing joins":          {when(continues, says(passage[:20]+" and so on")), []string{"ask joins: avoid", "prefill joins: avoid"}, "hold: all", "continue:"},
		"throttled":              {failing(continues, failure(429, "slow down")), []string{noAsk, noPrefill}, "throttled", "recover:"},
		"text in one piece": {
			when(texts, func(r *fakellm.Reply) { r.Text = []string{passage} }), []string{noAsk, noPrefill}, "one piece", "recover:",
		},
		"the bound leaves out a cut": {
			failing(func(q asked) bool { return strings.Contains(q.body, `"max_tokens"`) }, failure(400, "Use max_completion_tokens.")),
			nil, "2 of 2 times; no request is left", "continuation: prefill",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := test.probe(t, "chat")
			wantVerdicts(t, report, test.want...)
			if text := report.Text(); !strings.Contains(text, test.has) || strings.Contains(report.Config, test.hasNever) {
				t.Errorf("want %q and no %q in:\n%s", test.has, test.hasNever, text)
			}
		})
	}
}

func TestPrefillIsNotCreditedWithAnAsk(t *testing.T) {
	thinker := provider{reply: func(_ asked, r *fakellm.Reply) { r.Thought = []string{"Hmm."} }}
	wantVerdicts(t, thinker.probe(t, "anthropic"), noPrefill)
}

func TestAFirstRequestWithNoAnswerEndsTheProbe(t *testing.T) {
	for want, script := range map[string]*fakellm.Script{
		"the key in KEY was refused: HTTP 401": failure(401, "bad key "+hostile),
		"no model named fake-model":            failure(404, "no model named fake-model"),
		"HTTP 307":                             {Status: 307, Header: map[string][]string{"Location": {"/elsewhere"}}},
		"cannot reach":                         {End: fakellm.Drop},
		"no whole answer":                      {End: fakellm.Hang},
		"no answer in the chat API":            {ContentType: "text/html", Parts: [][]byte{[]byte("<html>")}},
		"an error in a 200":                    failure(200, "overloaded"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			server, options := failing(func(asked) bool { return true }, script).start(t, "chat")
			if script.End == fakellm.Hang {
				options.Timeout = time.Second
			}
			_, err := Run(t.Context(), options)
			if err == nil || !strings.Contains(err.Error(), want) || len(server.Requests()) != 1 {
				t.Fatalf("got %v after %d requests", err, len(server.Requests()))
			}
			wantPrintable(t, err.Error())
		})
	}
}

func TestNothingIsSentAfterTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server, options := when(func(q asked) bool { return q.capped }, func(*fakellm.Reply) { cancel() }).start(t, "chat")
	if _, err := Run(ctx, options); err == nil || len(server.Requests()) != 3 {
		t.Errorf("got %v after %d requests, want an error after 3", err, len(server.Requests()))
	}
}

func TestAWireSendsNoMoreThanItIsAllowed(t *testing.T) {
	server, options := provider{}.start(t, "chat")
	c := newClient(options, apis["chat"])
	request, err := c.request(t.Context(), question{prompt: copyPrompt})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (&wire{ctx: t.Context(), base: c.rules.Base}).RoundTrip(request); !errors.Is(err, errBound) || len(server.Requests()) > 0 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

func TestACutIsNoHangUp(t *testing.T) {
	script := fakellm.Chat.Script(fakellm.Reply{Text: pieces(passage)}, true)
	script.Pause = 2 * time.Millisecond
	server, options := failing(func(asked) bool { return true }, &script).start(t, "chat")
	a := newClient(options, apis["chat"]).ask(t.Context(), question{prompt: copyPrompt, stream: true, cutAt: 60, prefill: true})
	if a.requests != 2 || a.Error == nil {
		t.Fatalf("got %+v, want a cut and a continuation that does not join", a)
	}
	for i, r := range server.Requests() {
		<-r.Done()
		select {
		case <-r.HungUp():
			t.Errorf("the probe hung up on request %d", i)
		default:
		}
	}
}

func TestTheKeyGoesInTheHeaderOfItsAPI(t *testing.T) {
	for api, header := range map[string]string{"chat": "Authorization", "anthropic": "X-Api-Key", "gemini": "X-Goog-Api-Key"} {
		server, options := failing(func(asked) bool { return true }, failure(404, "no")).start(t, api)
		if _, err := Run(t.Context(), options); err == nil || !strings.HasSuffix(server.Requests()[0].Header.Get(header), testKey) {
			t.Errorf("%s: got %v, with the headers %v", api, err, server.Requests()[0].Header)
		}
	}
}

func TestTheConfigKeepsTheProvidersAddressAndNoSecret(t *testing.T) {
	for given, want := range map[string]string{
		`openai: {api_key_env: KEY}`:                                            "\"openai\":\n    preset: openai\n    api_key_env: \"KEY\"\n",
		`gpu: {preset: vllm, base_url: "http://127.0.0.1:9/v1"}`:                "preset: vllm\n    base_url: \"http://127.0.0.1:9/v1\"\n",
		fmt.Sprintf(`"null": {base_url: "http://127.0.0.1:9?key=%s"}`, testKey): `base_url: "http://127.0.0.1:9" # add its query`,
	} {
		getenv := func(string) string { return testKey }
		loaded, err := config.Parse("", []byte("providers: {"+given+"}"), config.Overrides{}, getenv)
		if err != nil {
			t.Fatal(err)
		}
		got := yamlOf(loaded.Default, nil)
		if _, err := config.Parse("", []byte(got), config.Overrides{}, getenv); err != nil || !strings.Contains(got, want) || strings.Contains(got, testKey) {
			t.Errorf("%s: got %v for:\n%s", given, err, got)
		}
	}
}
