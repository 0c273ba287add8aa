package http1

import (
	"slices"
	"strings"
	"testing"
)

func TestAHeadersKindIgnoresCase(t *testing.T) {
	for name, want := range map[string]Kind{
		"X-API-KEY": Credential, "te": HopByHop, "finishline-deadline": ProxyHeader, "Finishline": EndToEnd, "": EndToEnd,
		strings.Repeat("x", 100): EndToEnd,
	} {
		if got := KindOf(name); got != want {
			t.Errorf("%q is of kind %d, want %d", name, got, want)
		}
	}
}

func TestConnectionCannotHideALengthOrALimit(t *testing.T) {
	var fields Fields
	fields.Add([]byte("Connection"), []byte("x-named, Content-Length,Finishline-Deadline"))
	for _, name := range []string{"X-Named", "X-Other", "Content-Length", "Finishline-Deadline"} {
		fields.Add([]byte(name), []byte("1"))
	}
	fields.MarkHopByHop()
	var got []Kind
	for _, f := range fields {
		got = append(got, f.Kind)
	}
	if want := []Kind{Connection, HopByHop, EndToEnd, ContentLength, ProxyHeader}; !slices.Equal(got, want) {
		t.Errorf("the kinds are %v, want %v", got, want)
	}
}

func TestListJoinsRepeatedHeaders(t *testing.T) {
	var fields Fields
	fields.Add([]byte("Content-Encoding"), []byte("gzip"))
	fields.Add([]byte("Origin"), []byte("null"))
	fields.Add([]byte("content-encoding"), []byte("br"))
	if got := fields.List(ContentEncoding); got != "gzip,br" {
		t.Errorf("the list is %q", got)
	}
}
