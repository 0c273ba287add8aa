package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var hostName = regexp.MustCompile(`^[\w.-]*[A-Za-z][\w.-]*$`)

// readListeners sets both addresses, and returns where the main one came from.
func (r *reader) readListeners(listen, admin field) field {
	c := &r.config
	listen = r.readListener(&c.Listen, listen, flagField("--listen", r.overrides.Listen))
	admin = r.readListener(&c.AdminListen, admin, flagField("--admin-listen", r.overrides.AdminListen))
	if collide(c.Listen, c.AdminListen) {
		at := admin
		if at.kind == null {
			at = listen
		}
		r.reject(at, "listen (%s) and admin_listen (%s) need different ports", c.Listen, c.AdminListen)
	}
	return listen
}

// readListener checks every source that is set. The last of them wins.
func (r *reader) readListener(to *string, sources ...field) (winner field) {
	for _, f := range sources {
		if f.kind == null {
			continue
		}
		if err := checkListenAddress(f.text); err != nil {
			r.reject(f, "%v", err)
			continue
		}
		*to, winner = f.text, f
	}
	return winner
}

// flagField returns a field for a flag's value, which is null if it is empty.
func flagField(flag, value string) field {
	if value == "" {
		return field{}
	}
	return field{node: node{kind: scalar, text: value}, path: flag}
}

func checkListenAddress(address string) error {
	if isPort(address) {
		return fmt.Errorf("needs a host, such as 127.0.0.1:%s", address)
	}
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil, strings.Contains(address, "/"):
		return errors.New("must be HOST:PORT, such as 127.0.0.1:8787")
	case !isPort(port):
		return errors.New("the port must be a number up to 65535")
	case host != "" && !isHost(host):
		return errors.New("the host is neither an IP address nor a name")
	}
	return nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || hostName.MatchString(text)
}

// collide reports whether two valid addresses cannot both be listened on.
func collide(a, b string) bool {
	hostA, portA, _ := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	everywhere := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	return portA == portB && portA != "0" && (hostA == hostB || everywhere(hostA) || everywhere(hostB))
}

// isLoopback looks up no names: localhost is the only one that counts as loopback.
func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return IsLoopbackName(host)
}

// IsLoopbackName reports whether a host, with no port, can only be this machine.
func IsLoopbackName(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// parseBaseURL reads a provider's URL. The error repeats it without its secrets.
func parseBaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	var cause string
	switch lower := strings.ToLower(text); {
	case strings.ContainsAny(text, "{}<>"), strings.HasPrefix(text, "$"):
		cause = "holds a placeholder; write the real value, as variables are not expanded"
	case !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://"):
		cause = "must start with http:// or https://"
	case err != nil, strings.Contains(text, " "):
		cause = "not a valid URL"
	case u.User != nil:
		cause = "must not hold a user or password; lend a key with api_key_env"
	case !hasServer(u):
		cause = "needs a valid host, and a port up to 65535 if it has one"
	case u.Fragment != "":
		cause = "must not have a #fragment"
	case strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"):
		cause = "must end before /chat/completions, which callers add"
	default:
		return u, nil
	}
	return nil, fmt.Errorf("%s: %s", quote(redact(text)), cause)
}

func hasServer(u *url.URL) bool {
	return isHost(u.Hostname()) && (u.Port() == "" || isPort(u.Port()))
}

// checkStoreURL's error repeats the URL without its secrets.
func checkStoreURL(text string) error {
	u, err := url.Parse(text)
	var cause string
	switch {
	case text == "memory":
		return nil
	case !strings.HasPrefix(text, "redis://") && !strings.HasPrefix(text, "rediss://"):
		cause = "must be memory, or start with redis:// or rediss:// (for Valkey too)"
	case err != nil:
		cause = "not a valid URL; percent-encode any punctuation in the password"
	case !hasServer(u):
		cause = "needs a valid host, and a port up to 65535 if it has one"
	case strings.Trim(strings.TrimPrefix(u.Path, "/"), "0123456789") != "":
		cause = "the path must be a database number, such as /0"
	default:
		return nil
	}
	return fmt.Errorf("%s: %s", quote(redact(text)), cause)
}

// redact hides the user, password and query of a URL that need not be valid.
func redact(text string) string {
	scheme, rest := "", text
	if i := strings.Index(text, "://"); i >= 0 && !strings.ContainsAny(text[:i], ":@?") {
		scheme, rest = text[:i+3], text[i+3:]
	}
	at, query := strings.LastIndex(rest, "@"), strings.Index(rest, "?")
	if query >= 0 && query < at {
		return scheme + "..." // either the ? or the @ may be part of a secret
	}
	if query >= 0 {
		rest = rest[:query] + "?..."
	}
	if at >= 0 {
		rest = "..." + rest[at:]
	}
	return scheme + rest
}
