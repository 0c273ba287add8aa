package forward

import (
	"errors"
	"testing"

	"github.com/finishline/finishline/internal/http1"
)

const callersKey = "sk-callers-own"

func privacyOfCaller() *privacy {
	r := new(http1.Request)
	r.Fields.Add([]byte("Authorization"), []byte("Bearer "+callersKey))
	return newPrivacy(r)
}

func TestAKeyIsWithheldUnderAnyName(t *testing.T) {
	p := privacyOfCaller()
	for _, c := range []struct {
		name, value string
		want        bool
	}{
		{"X-Copy", callersKey, true}, {"OpenAI-Organization", "acme", true}, {"api-version", "1", false},
	} {
		header, parameter := p.withholdsHeader(&http1.Field{Name: c.name, Value: c.value}), p.withholdsParameter(c.name+"="+c.value)
		if header != c.want || parameter != c.want {
			t.Errorf("%s is withheld as a header: %t, as a parameter: %t; want %t", c.name, header, parameter, c.want)
		}
	}
}

func TestABodyIsCleanedOnlyIfThereIsRoom(t *testing.T) {
	p, body := privacyOfCaller(), []byte(`{"max_tokens":1,"api_key":"a","copy":"`+callersKey+`"}`)
	if got, err := p.clean(body, func(int) error { return nil }); string(got) != `{"max_tokens":1}` || err != nil {
		t.Errorf("cleaned to %s, %v", got, err)
	}
	full := errors.New("no room")
	if got, err := p.clean(body, func(int) error { return full }); got != nil || !errors.Is(err, full) {
		t.Errorf("with no room, cleaned to %s, %v", got, err)
	}
}
