package forward

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// The patterns for the names of a body's top-level members. They are narrower than the patterns for
// headers, since settings such as max_tokens and prompt_cache_key must stay.
var (
	credentialMember = regexp.MustCompile(`(?i)(api|access|subscription)[-_]?key|secret|passw|credential|^(key|token|jwt|auth|authorization)$|` +
		`(access|auth|api|bearer|session|security|refresh|identity|_ad|hf)[-_]?token$|^(extra_)?headers$|^extra_query$|` +
		`(^|_)(organi[sz]ation|org|project|account|tenant|workspace)([-_]?id)?$`)
	// A label says who asks, and is no part of the question.
	labelMember  = regexp.MustCompile(`^(user|labels|extra_body)$|metadata$`)
	promptMember = regexp.MustCompile(`^(model|prompt|suffix|input|instructions|system(_?[iI]nstruction)?|message|preamble)$`)
)

// Bounds on the work on one body. Each member that is taken out costs a copy of the body.
const (
	maxMembers        = 1024
	maxPrivateMembers = 32
	maxSearched       = 16 << 10 // bytes of one member
)

var errPrivateBody = errors.New("the caller's credentials could not be taken out of the request's body")

// privacy keeps the caller's keys and account from a provider that the caller did not choose.
// It goes by names, and by values, since a client may repeat its key under any name.
type privacy struct{ secrets secrets }

func newPrivacy(r *http1.Request) *privacy {
	all := callersSecrets(r, namesSecretOrAccount)
	eachMember(r.Body.Decoded.Plain, func(name string, value jsonscan.Value) {
		if len(value.Raw) <= maxSearched && credentialMember.MatchString(name) {
			all.addCredential(value.Text(), shortestOtherSecret)
		}
	})
	return &privacy{all}
}

// isIn reports whether text is a secret, or holds a secret that is too long to be there by chance.
func (p *privacy) isIn(text string) bool {
	plain, _ := url.PathUnescape(text)
	return slices.ContainsFunc(p.secrets, func(secret string) bool {
		return text == secret || plain == secret ||
			len(secret) >= shortestOtherSecret && (strings.Contains(text, secret) || strings.Contains(plain, secret))
	})
}

func (p *privacy) withholdsHeader(f *http1.Field) bool {
	if f.Kind == http1.ContentEncoding || strings.EqualFold(f.Name, "Content-Type") {
		return false // the body cannot be read without either header
	}
	return isPrivate(f.Name) || p.isIn(KeyIn(f))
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

func (p *privacy) withholdsMember(name string, value jsonscan.Value) bool {
	switch large := len(value.Raw) > maxSearched; {
	case credentialMember.MatchString(name):
		return true
	case labelMember.MatchString(name):
		return large || p.isIn(value.Raw) || value.IsString() && p.isIn(value.Text())
	case large, promptMember.MatchString(name):
		return false
	case value.IsObject(): // a gateway's own settings, such as litellm_params
		return p.isIn(value.Raw)
	}
	text := strings.TrimPrefix(value.Text(), "Bearer ")
	return len(text) >= shortestOtherSecret && slices.Contains(p.secrets, text)
}

// privatePaths returns the paths to delete from a body. A name that the body repeats is there
// as often, since each deletion takes the first member of a name.
func (p *privacy) privatePaths(body []byte) (paths []string, err error) {
	private := map[string]bool{}
	all := eachMember(body, func(name string, value jsonscan.Value) {
		private[name] = private[name] || p.withholdsMember(name, value)
	})
	eachMember(body, func(name string, _ jsonscan.Value) {
		if private[name] {
			paths = append(paths, gjson.Escape(name))
		}
	})
	if !all || len(paths) > maxPrivateMembers {
		return nil, errPrivateBody
	}
	return paths, nil
}

// eachMember visits a body's top-level members, and reports whether it could visit them all.
func eachMember(body []byte, visit func(name string, value jsonscan.Value)) bool {
	count := 0
	whole := jsonscan.Of(body).Each(func(name string, value jsonscan.Value) {
		count++
		if count <= maxMembers {
			visit(name, value)
		}
	})
	return count <= maxMembers && (whole || len(body) == 0)
}

// clean returns a body without its private members. reserve is told how much memory the copies need.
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
