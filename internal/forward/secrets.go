package forward

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"

	"github.com/finishline/finishline/internal/http1"
)

// The patterns for the names of headers and query parameters. Gateways and clouds each have their own.
var (
	secretName  = regexp.MustCompile(`(?i)auth|key|token|secret|passw|cookie|credential|signature|session|jwt|assertion|^sig$|^code$`)
	accountName = regexp.MustCompile(`(?i)organi[sz]ation|project|account|tenant|workspace|subscription|customer|email|billing|bill-to|` +
		`(^|[-_])(org|team)(id|[-_]|$)|user([-_]?(id|name))?$`)
	vendorName = regexp.MustCompile(`(?i)^x-amz|^cf-access|^x-portkey`)
)

// isPrivate reports whether a header or parameter may hold a caller's secret or name its account.
func isPrivate(name string) bool { return namesSecretOrAccount(name) || vendorName.MatchString(name) }

func namesSecretOrAccount(name string) bool {
	return secretName.MatchString(name) || accountName.MatchString(name)
}

// shortestOtherSecret is the least length of a value that is taken for a secret only because
// of its name. A shorter value is more likely a setting, as in X-Max-Tokens: 100.
const shortestOtherSecret = 8

// KeyIn returns the key in a header that can carry a key.
func KeyIn(f *http1.Field) string {
	const scheme = "bearer "
	if len(f.Value) > len(scheme) && strings.EqualFold(f.Value[:len(scheme)], scheme) {
		return strings.TrimSpace(f.Value[len(scheme):])
	}
	return f.Value
}

// QueryKey returns the value in one part of a query, and reports whether the part is the key parameter.
func QueryKey(part string) (string, bool) {
	value, ok := strings.CutPrefix(part, "key=")
	if decoded, err := url.QueryUnescape(value); ok && err == nil {
		value = decoded
	}
	return value, ok
}

// Secrets returns the caller's secrets, and the keys of every provider, since any may be a fallback.
func (s *Source) Secrets() []string {
	all := callersSecrets(s.Request, isPrivate)
	for _, p := range s.Provider.all.Named {
		all.add(p.Key, 1)
		all.addQuery(p.BaseURL.RawQuery, isPrivate)
	}
	return all
}

// secrets is a list of copies.
type secrets []string

// callersSecrets returns the request's keys and cookies, and the values of its headers and
// parameters whose names are private.
func callersSecrets(r *http1.Request, private func(name string) bool) (all secrets) {
	for i := range r.Fields {
		switch f := &r.Fields[i]; {
		case http1.KindOf(f.Name) == http1.Credential: // also if a Connection header names it
			all.addCredential(KeyIn(f), 1)
		case strings.EqualFold(f.Name, "Cookie"):
			for cookie := range strings.SplitSeq(f.Value, ";") {
				_, value, _ := strings.Cut(cookie, "=")
				all.add(strings.Trim(value, `" `), shortestOtherSecret)
			}
		case f.Kind != http1.ProxyHeader && private(f.Name):
			all.addCredential(KeyIn(f), shortestOtherSecret)
		}
	}
	all.addQuery(r.Query, private)
	return all
}

func (s *secrets) add(value string, shortest int) {
	if len(value) >= shortest {
		*s = append(*s, strings.Clone(value))
	}
}

// addCredential adds a header's value, with and without any scheme, and the two parts of Basic credentials.
func (s *secrets) addCredential(value string, shortest int) {
	s.add(value, shortest)
	scheme, token, _ := strings.Cut(value, " ")
	s.add(token, shortest)
	if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		s.add(user, shortestOtherSecret)
		s.add(password, shortest)
	}
}

// addQuery adds the values of a query's private parameters, as they were sent and as they are read.
func (s *secrets) addQuery(query string, private func(name string) bool) {
	for part := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		name, value, _ := strings.Cut(part, "=")
		name, err := url.QueryUnescape(name)
		if err == nil && !private(name) {
			continue
		}
		shortest := shortestOtherSecret
		if strings.HasSuffix(strings.ToLower(name), "key") {
			shortest = 1
		}
		s.add(value, shortest)
		if plain, err := url.QueryUnescape(value); err == nil {
			s.add(plain, shortest)
		}
	}
}
