package call

import (
	"strings"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/normalize"
)

// Provider is all that the config decides about a call to one provider.
type Provider struct {
	Name string
	relay.Rules
	Settings
	Recover normalize.Recovery

	IgnoreLeaks   bool // call markup in the text is left for the caller to parse
	CapField      request.CapField
	AskUsage      bool   // a chat stream may be asked for its usage
	MissingKey    string // if the key to lend is not set, a message that says so
	StoresNothing bool   // it keeps no response, whatever a request asks
	LendsKey      bool   // a request goes with the proxy's key, not the caller's

	// An answer in chat, or in Anthropic's Messages, is continued by prefill rather than by asking.
	PrefillChat, PrefillMessages bool
	TrimsPrefill                 bool // it refuses or trims white space at the end of a last message

	Rates  func(model string) *price.Rate // nil is no prices
	Budget *retry.Budget                  // needed only with several attempts
}

// Settings are the same for every provider of a config.
type Settings struct {
	Timeouts      Timeouts
	MaxBodyBytes  int
	InlineOutcome bool
	ClosingText   string // the text of an otherwise empty ending of the proxy's own
}

// DefaultSettings apply where none are set.
var DefaultSettings = Settings{Timeouts: DefaultTimeouts, MaxBodyBytes: 64 << 20}

// Rate returns a model's price, or nil if it has none.
func (p *Provider) Rate(model string) *price.Rate {
	if p.Rates == nil {
		return nil
	}
	return p.Rates(model)
}

// Target is where an attempt goes.
type Target struct {
	Provider   *Provider
	Model      string      // in memory of its own, and after [Clip]
	NewModel   string      // to put in the request in place of the caller's, if not ""
	Rate       *price.Rate // nil if the model has no price
	Timeouts   *Timeouts   // the provider's, for this caller
	Source     Source
	CallersKey bool // the request goes with the caller's own key
}

// Spec describes a call, and connects it to the outside. Fill it with [Spec.ReadRequest]
// and [Spec.Apply], and then set its Source, Sink and the other ports.
type Spec struct {
	API        *dialect.API
	Request    request.Request // read from Body
	Body       []byte
	Began      time.Time
	Inline     bool   // put the invocation in the response
	UserAgent  string // the caller's
	ReadsModel bool   // an observer wants [Report.ResponseModel]

	Target    // of the first attempt
	Recovery  normalize.Recovery
	Observed  bool      // nothing changes, and loops and wrong calls are only counted
	Fallbacks Fallbacks // nil is none

	Sink     Sink
	Record   Record
	Observer Observer
	Tap      Tap // nil is none
	Signals  *Signals
	Room     *Room // nil is no bound

	readTimeout string // the caller's
	effects     *request.Effects
}

// Caller is what a request says outside its body.
type Caller struct {
	Began                  time.Time
	UserAgent, ReadTimeout string
	Inline, NoRecovery     bool
}

// colons undoes the escapes that could hide a path's method.
var colons = strings.NewReplacer("%3A", ":", "%3a", ":")

// FindAPI returns the API that a POST to this raw path calls, or nil.
func FindAPI(path string) *dialect.API { return dialect.ForPath(plainColons(path)) }

func plainColons(path string) string {
	if !strings.Contains(path, "%3") {
		return path
	}
	return colons.Replace(path)
}

// ReadRequest reads a decoded request. It reports false if the body shows that the request is
// of some other API, and so is no call.
func (s *Spec) ReadRequest(api *dialect.API, path, query string, body []byte) (isCall bool) {
	doc := jsonscan.Of(body)
	s.API, s.Body = api, body
	api.ReadRequest(&s.Request, plainColons(path), query, doc)
	return api.Declines == nil || !api.Declines(path, doc)
}

// Apply makes p the call's provider. A request that cannot be read gets no recovery,
// since it may ask the provider to act.
func (s *Spec) Apply(p *Provider, caller Caller) {
	if model := Clip(s.Request.Model); model != s.Model { // a Call that is used again mostly has the same model
		s.Model = strings.Clone(model)
	}
	s.Provider, s.Rate, s.CallersKey = p, p.Rate(s.Request.Model), !p.LendsKey
	s.Began, s.UserAgent, s.Inline = caller.Began, caller.UserAgent, p.InlineOutcome || caller.Inline
	s.readTimeout = caller.ReadTimeout
	s.Timeouts, s.Recovery = p.Timeouts.forCaller(caller.ReadTimeout), p.Recover
	if caller.NoRecovery || s.Request.Unreadable {
		s.Recovery = normalize.Recovery{}
	}
}

func (s *Spec) mayRetry() bool { return s.Recovery.Attempts > 1 }

func (s *Spec) lifts() bool {
	return s.Recovery.LiftCalls && s.API.Lifts && !s.Request.LegacyTools && s.Request.HasTools() && (!s.API.Stores || !s.isStored())
}

func (s *Spec) checksCalls() bool {
	return (s.Recovery.CheckCalls || s.Observed) && s.API.ChecksCalls()
}

// keepsRequest reports whether the request's bytes are needed once they have been sent.
func (s *Spec) keepsRequest() bool {
	return s.mayRetry() || s.lifts() || s.checksCalls() && s.Request.HasTools()
}

// readEffects walks the request once more, which a sound whole response never needs.
func (s *Spec) readEffects() *request.Effects {
	if s.effects == nil {
		s.effects = new(s.Request.ReadEffects(jsonscan.Of(s.Body)))
	}
	return s.effects
}

// mayContinue reports whether the request's answer can be pieced together from several attempts.
func (s *Spec) mayContinue() bool {
	if !s.wantsContinuation() || s.Request.Promise.Asked || s.Request.Completes {
		return false
	}
	effects := s.readEffects()
	return !s.isStored() && !effects.Constrained && !effects.SeveralChoices
}

func (s *Spec) wantsContinuation() bool {
	return s.mayRetry() && (s.Recovery.Continue || s.checksCalls()) && s.Request.Stream
}

// isStored reports whether the provider keeps the answer as one attempt gave it, for a later request to name.
func (s *Spec) isStored() bool {
	storage := s.Request.Storage
	keepsNone := storage.Refused || s.Provider.StoresNothing && !storage.Follows
	return storage.KeptAsGiven || s.API.Stores && !keepsNone
}

// forget lets go of the request's bytes.
func (s *Spec) forget() {
	s.Body, s.Request = nil, s.Request.Detached()
	s.Source.Forget()
}
