package blank

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
)

const key = "sk-Ab3/dE+f9Hi0jK=l2mN"

func TestBlanking(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{key, "bad key: " + key + ".", "bad key: **********************."},
		{key, "torn " + key[:12], "torn ************"},
		{key, key[8:] + " after a gap", "************** after a gap"},
		{key, "sk-Ab3...l2mN", "sk-Ab3...l2mN"},
		{"sk-12345", "ask-123456", "a********6"},
		{"a/b", `a\/b a%2Fb a%252fb a\\\/b a\u002Fb`, `**** ***** ******* ****** ********`},
		{"x", `{"index":0,"text":"key x\nx"}`, `{"index":0,"text":"key *\n*"}`},
		{"test", `"\test"`, `"*****"`},
		{"401", `{"code": 401,"at":[401,401],"message":"key: 401, bad"}`, `{"code": 401,"at":[401,401],"message":"key: ***, bad"}`},
		{"error", `{"error":"bad key error"}`, `{"error":"bad key *****"}`},
		{"", `any \u12 %4`, `any \u12 %4`},
	} {
		text := []byte(c.text)
		if found := New([]string{c.secret}).Blank(text); string(text) != c.want || found != (c.text != c.want) {
			t.Errorf("%q in %q: got %q, %v", c.secret, c.text, text, found)
		}
	}
}

// escapeSome writes some of a text's bytes in an escape's format, and all those in always.
func escapeSome(random *rand.Rand, text, format, always string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(always, c) >= 0 || random.IntN(4) == 0 {
			fmt.Fprintf(&out, format, c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func TestAnEscapedKeyIsBlankedAndTheJSONStaysValid(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		secret := key[:8+random.IntN(len(key)-7)]
		echo := secret
		for range random.IntN(3) {
			echo = escapeSome(random, echo, []string{`%%%02X`, `%%%02x`, `\u%04x`}[random.IntN(3)], `%\`)
		}
		echo = escapeSome(random, echo, `\u%04X`, `\`)
		text := []byte(`{"message":"bad\n` + echo + `\"!"}`)
		New([]string{secret}).Blank(text)
		if want := `{"message":"bad\n` + strings.Repeat("*", len(echo)) + `\"!"}`; string(text) != want || !json.Valid(text) {
			t.Fatalf("seed %d: %s became %s", seed, echo, text)
		}
	}
}

func TestAWSMessagesStayValid(t *testing.T) {
	chunk := func(event string) string {
		return `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(event)) + `","p":"abc"}`
	}
	for pad := range 3 {
		event := `{"text":"???` + strings.Repeat(" ", pad) + key + `"}`
		torn := fakellm.BedrockEvent("chunk", chunk(event))
		body := bytes.Join([][]byte{
			fakellm.BedrockEvent("delta", event),
			fakellm.BedrockEvent(key, event),
			fakellm.BedrockEvent("chunk", chunk(event)),
			fakellm.BedrockEvent("chunk", strings.ReplaceAll(chunk(event), "/", `\/`)),
			torn[:len(torn)-5],
		}, nil)
		if !New([]string{key}).BlankMessages(body) || bytes.Contains(body, []byte(key)) {
			t.Fatalf("the key is in %q", body)
		}
		framing := frame.InChunks(frame.For(frame.TypeEventStream, false))
		for i := range 4 {
			n := framing.Split(body)
			if n <= 0 {
				t.Fatalf("message %d is not valid", i)
			}
			if got := framing.Parse(body[:n]).Data; string(got) != strings.Replace(event, key, strings.Repeat("*", len(key)), 1) {
				t.Errorf("message %d holds %s", i, got)
			}
			body = body[n:]
		}
		if hidden := bytes.Count(body, []byte("*")); hidden < len(key) {
			t.Errorf("the torn chunk is %q", body)
		}
	}
}
