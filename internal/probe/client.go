package probe

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/finishline/finishline/internal/blank"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
	"github.com/finishline/finishline/transport"
)

const maxBody = 16 << 20

// A client puts questions to the provider through the proxy's own call loop.
type client struct {
	Options
	api      api
	rules    transport.Transport // with what has been learnt of the provider
	secrets  *blank.Blanker
	requests int
}

// An answer is what became of a question.
type answer struct {
	transport.Result
	traffic
	ending  transport.Choice
	text    string // of a stream
	problem string // why there is no ending to judge, safe to print; "" if there is one
}

func newClient(o Options, a api) *client {
	// With no connection used twice, net/http never repeats a request. As in the proxy, only https goes by HTTPS_PROXY.
	base := &http.Transport{DisableKeepAlives: true}
	if o.Provider.BaseURL.Scheme == "https" {
		base.Proxy = http.ProxyFromEnvironment
	}
	var secrets []string
	if o.Key != "" {
		secrets = append(secrets, o.Key)
	}
	for _, values := range o.Provider.BaseURL.Query() {
		secrets = append(secrets, values...)
	}
	if o.API == "chat" {
		a.capPath = cmp.Or(o.Provider.CapField.Name, a.capPath)
	}
	return &client{Options: o, api: a, secrets: blank.New(secrets), rules: transport.Transport{Base: base, Reasons: o.Provider.Reasons, MaxBodyBytes: maxBody}}
}

// ask makes one call. That takes one request, or two if the first is cut.
func (c *client) ask(ctx context.Context, q question) (a answer) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	w := &wire{ctx: ctx, ended: make(chan struct{}, maxRequests), base: c.rules.Base, api: c.api, allowed: maxRequests - c.requests, cutAt: q.cutAt}
	rules := c.rules
	rules.Base, rules.Prefill = w, q.prefill
	if q.cutAt > 0 {
		rules.Recover = normalize.Recovery{Attempts: 2, Continue: true}
	}
	if ctx.Err() != nil || w.allowed < max(rules.Recover.Attempts, 1) {
		return answer{problem: errBound.Error()}
	}
	fmt.Fprintf(c.Progress, "%2d/%d  %s\n", c.requests+1, maxRequests, q.label)
	var body []byte
	request, err := c.request(ctx, q)
	if err != nil {
		return answer{problem: c.printable(err.Error())}
	}
	if response, err := rules.RoundTrip(request); err == nil {
		body, _ = io.ReadAll(io.LimitReader(response.Body, maxBody)) // the result says if it was cut
		a.Result, _ = transport.ResultOf(response)
		_ = response.Body.Close()
	}
	late := ctx.Err() != nil
	a.traffic, a.text = w.finish(), c.api.textIn(body)
	c.requests += a.requests

	at := request.URL.Host + request.URL.Path
	switch {
	case late:
		a.status, a.problem = 0, fmt.Sprintf("no whole answer from %s in %v", at, c.Timeout)
	case a.err != nil:
		a.problem = fmt.Sprintf("cannot reach %s: %v", at, a.err)
	case a.status != http.StatusOK:
		a.problem = fmt.Sprintf("HTTP %d from %s: %s", a.status, at, cmp.Or(dialect.ReadError(a.status, jsonscan.Of(body)).Message, http.StatusText(a.status)))
	case a.Error.Has(normalize.Unavailable, normalize.Throttled, normalize.Rejected, normalize.QuotaSpent):
		a.problem = fmt.Sprintf("an error in a 200 from %s: %s", at, cmp.Or(dialect.ReadError(0, jsonscan.Of(body)).Message, a.Error.Message))
	case len(a.Choices) == 0 || a.Error.Has(normalize.Malformed):
		a.problem = fmt.Sprintf("no answer in the %s API from %s", c.API, at)
	default:
		a.ending = a.Choices[0]
	}
	a.problem = c.printable(a.problem)
	return a
}

func (c *client) request(ctx context.Context, q question) (*http.Request, error) {
	q.cap = cmp.Or(q.cap, ampleCap)
	path, query, body := c.api.request(c.Model, q, c.API == "chat" && c.Provider.AskUsage)
	target := c.Provider.Target(path)
	scheme, _, _ := strings.Cut(target.Origin, ":")
	at, err := url.Parse(scheme + "://" + target.Host + target.Prefix + target.Rest)
	if err != nil {
		return nil, err
	}
	at.RawQuery = strings.Trim(target.Query+"&"+query, "&")
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"finishline-probe"}}
	if c.API == "anthropic" {
		header.Set("Anthropic-Version", "2023-06-01")
	}
	switch name := cmp.Or(c.Provider.KeyHeader, c.api.keyHeader, "Authorization"); {
	case c.Key == "":
	case name == "Authorization":
		header.Set(name, "Bearer "+c.Key)
	default:
		header.Set(name, c.Key)
	}
	request := &http.Request{Method: http.MethodPost, URL: at, Header: header, Body: io.NopCloser(strings.NewReader(body))}
	return request.WithContext(ctx), nil
}

// printable returns text as one short line, with no secret and no control character.
func (c *client) printable(text string) string {
	blanked := []byte(text)
	c.secrets.Blank(blanked)
	words := strings.FieldsFunc(strings.ToValidUTF8(string(blanked), " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.300s", strings.Join(words, " "))
}
