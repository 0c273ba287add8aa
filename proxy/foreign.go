package proxy

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// These match the names of a body's top-level members. They are narrower than those for
// headers, since settings such as max_tokens and prompt_cache_key must stay.
var (
	credentialMember = regexp.MustCompile(`(?i)(api|access|subscription)[-_]?key|secret|passw|credential|^(key|token|jwt|auth|authorization)$|` +
		`(access|auth|api|bearer|session|security|refresh|identity|_ad|hf)[-_]?token$|^(extra_)?headers$|^extra_query$|` +
		`(^|_)(organi[sz]ation|org|project|account|tenant|workspace)([-_]?id)?$`)
	// A label says who asks, and is no part of the question.
	labelMember  = regexp.MustCompile(`^(user|labels|extra_body)$|metadata$`)
	promptMember = regexp.MustCompile(`^(model|prompt|suffix|input|instructions|system(_?[iI]nstruction)?|message|preamble)$`)
)

// These bound the work on one body. Each member that is taken out costs a copy of the body.
const (
	maxMembers        = 1024
	maxPrivateMembers = 32
	maxSearched       = 16 << 10 // bytes of one member
)

var errPrivateBody = errors.New("the caller's credentials could not be taken out of the request's body")

// privacy keeps the caller's keys and account from a provider that the caller did not choose.
// It goes by names, and by values, since a client may repeat its key under any name.
type privacy struct{ secrets secrets }

func newPrivacy(r *request) *privacy {
	all := r.callersSecrets(namesSecretOrAccount)
	members, _ := membersOf(r.body.decoded.Plain)
	for _, m := range members {
		if len(m.value.Raw) <= maxSearched && credentialMember.MatchString(m.name) {
			all.addCredential(m.value.Text(), shortestOtherSecret)
		}
	}
	return &privacy{all}
}

// isIn reports whether text is one of the secrets, or holds one that is too long to be there by chance.
func (p *privacy) isIn(text string) bool {
	plain, _ := url.PathUnescape(text)
	return slices.ContainsFunc(p.secrets, func(secret string) bool {
		return text == secret || plain == secret ||
			len(secret) >= shortestOtherSecret && (strings.Contains(text, secret) || strings.Contains(plain, secret))
	})
}

func (p *privacy) withholdsHeader(f *field) bool {
	if f.kind == contentEncoding || strings.EqualFold(f.name, "Content-Type") {
		return false // the body cannot be read without these
	}
	return isPrivate(f.name) || p.isIn(keyIn(f))
}

// withholdsParameter takes the text between two "&" of a query.
func (p *privacy) withholdsParameter(part string) bool {
	for pair := range strings.SplitSeq(part, ";") { // some servers take it for &
		name, value, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(name)
		if err != nil || isPrivate(name) || p.isIn(name) || p.isIn(value) {
			return true
		}
	}
	return false
}

type member struct {
	name  string
	value jsonscan.Value
}

// membersOf returns a body's top-level members, and reports whether those are all.
func membersOf(body []byte) (members []member, all bool) {
	count := 0
	whole := jsonscan.Of(body).Each(func(name string, value jsonscan.Value) {
		count++
		if count <= maxMembers {
			members = append(members, member{name, value})
		}
	})
	return members, count <= maxMembers && (whole || len(body) == 0)
}

func (p *privacy) withholdsMember(m member) bool {
	switch large := len(m.value.Raw) > maxSearched; {
	case credentialMember.MatchString(m.name):
		return true
	case labelMember.MatchString(m.name):
		return large || p.isIn(m.value.Raw) || m.value.IsString() && p.isIn(m.value.Text())
	case large, promptMember.MatchString(m.name):
		return false
	case m.value.IsObject(): // a gateway's own settings, such as litellm_params
		return p.isIn(m.value.Raw)
	}
	text := strings.TrimPrefix(m.value.Text(), "Bearer ")
	return len(text) >= shortestOtherSecret && slices.Contains(p.secrets, text)
}

// privatePaths returns the paths to delete from a body. A name that the body repeats is there
// as often, since each deletion takes the first member of a name.
func (p *privacy) privatePaths(body []byte) (paths []string, err error) {
	members, all := membersOf(body)
	private := map[string]bool{}
	for _, m := range members {
		private[m.name] = private[m.name] || p.withholdsMember(m)
	}
	for _, m := range members {
		if private[m.name] {
			paths = append(paths, gjson.Escape(m.name))
		}
	}
	if !all || len(paths) > maxPrivateMembers {
		return nil, errPrivateBody
	}
	return paths, nil
}

// clean returns a body without its private members. reserve is told how much memory that needs.
func (p *privacy) clean(body []byte, reserve func(n int) error) ([]byte, error) {
	paths, err := p.privatePaths(body)
	if len(paths) == 0 {
		return body, err
	}
	if err := reserve(2 * len(body)); err != nil {
		return nil, err
	}
	body = []byte(splice.Without(jsonscan.Of(body), paths...))
	if left, err := p.privatePaths(body); err != nil || len(left) > 0 {
		return nil, errPrivateBody
	}
	return body, nil
}
