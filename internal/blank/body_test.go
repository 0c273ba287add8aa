package blank

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const longKey = "sk-ant-api03-Zq7/w+Xc4Vb8Nm1Lk5JhGf2Ds9Ap0Oi3Uy6Tr="

// pass gives a body to a blanker in pieces of up to size bytes, and returns what leaves.
func pass(random *rand.Rand, keys *Keys, response Response, text string, size int) string {
	body := keys.NewBody(response)
	if body == nil {
		return text
	}
	defer body.Close()
	var out []byte
	for rest, last := []byte(text), false; !last; {
		n := min(random.IntN(size+1), len(rest))
		last = n == len(rest) && random.IntN(2) == 0
		out, rest = append(out, body.Take(slices.Clone(rest[:n]), last)...), rest[n:]
	}
	return string(out)
}

func stars(text string) string { return strings.Repeat("*", len(text)) }

// shape is a body that has answer in its sound frames, and quote in an error.
type shape struct {
	response Response
	body     func(answer, quote string) string
}

func textShape(contentType string, call bool, template string) shape {
	return shape{Response{ContentType: contentType, Length: -1, Call: call}, func(answer, quote string) string {
		return strings.NewReplacer("$A", answer, "$Q", quote, "$LONG", strings.Repeat("so long ", 2*maxFrame/8)).Replace(template)
	}}
}

func awsShape(contentType string, wrap func(string) []byte) shape {
	return shape{Response{ContentType: contentType, Length: -1, Call: true}, func(answer, quote string) string {
		sound := wrap(`{"text":"` + answer + `"}`)
		return string(slices.Concat(sound, wrap(`{"type":"error","message":"`+quote+`"}`), sound))
	}}
}

func awsEvent(event string) []byte { return fakellm.BedrockEvent("delta", event) }

func awsChunk(event string) []byte {
	return fakellm.BedrockEvent("chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(event))+`"}`)
}

const soundEvent = "data: {\"error\":null,\"text\":\"$A\"}\n\n"

var shapes = map[string]shape{
	"status":       {Response{Failed: true}, func(_, quote string) string { return "bad key\n" + quote }},
	"whole":        textShape(fakellm.JSON, false, "{\n \"error\": {\n  \"message\": \"bad\\n$Q\"\n }\n}\n"),
	"flat":         textShape(fakellm.JSON, false, `{"message":"$Q","code":401}`),
	"tool input":   textShape(fakellm.JSON, true, `{"content":[{"input":{"error":"$A"}}]}`),
	"page":         textShape("text/html", true, "<p>bad key $Q</p>\n\n<p>$Q"),
	"no type":      textShape("", true, soundEvent+": $A\n\ndata: {\"error\":\"$Q\"}\n\n"),
	"event":        textShape(fakellm.SSE, false, soundEvent+"data: {\"choices\":[{\"error\":{\"message\":\"$Q\"}}]}\n\n"+soundEvent),
	"named event":  textShape(fakellm.SSE, false, soundEvent+"event: error\r\ndata: bad key $Q\r\n\r\n"+soundEvent),
	"bare error":   textShape(fakellm.SSE, true, soundEvent+"{\n\"error\": {\"message\": \"$Q\"}\n}"),
	"torn error":   textShape(fakellm.SSE, true, soundEvent+`data: {"error":{"message":"$Q`),
	"lines":        textShape(fakellm.NDJSON, false, "{\"text\":\"$A\"}\n{\"error\":\"$Q\"}\n{\"text\":\"$A\"}"),
	"array":        textShape(fakellm.JSON, true, "[{\"text\":\"$A\"},\r\n{\"error\":{\"message\":\"$Q\"}}]"),
	"long event":   textShape(fakellm.SSE, true, "data: {\"text\":\"$A $LONG $A\"}\n\ndata: {\"error\":\"$Q\"}\n\n"+soundEvent),
	"long error":   textShape(fakellm.SSE, true, "data: {\"type\":\"response.failed\",\"a\":\"$Q $LONG $Q\"}\n\n"+soundEvent),
	"long element": textShape(fakellm.JSON, true, `[{"a":["$A $LONG $A"]},{"error":"$Q"}]`),
	"AWS":          awsShape(fakellm.EventStream, awsEvent),
	"AWS chunks":   awsShape(fakellm.EventStream, awsChunk),
	"AWS, no type": awsShape("", awsChunk),
}

func TestABodyIsBlankedAlikeHoweverItIsSplit(t *testing.T) {
	escaped := strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(longKey)
	for _, c := range []struct{ key, answer, wantAnswer, quote string }{
		{longKey, longKey, stars(longKey), longKey},
		{longKey, escaped, stars(escaped), url.QueryEscape(longKey)},
		{longKey, "keys begin with sk-ant-api03-", "keys begin with sk-ant-api03-", longKey[:20]},
		{"ollama", "run ollama", "run ollama", "ollama"},
		{"sk-no-key-required", "sk-no-key-required", "sk-no-key-required", "sk-no-key-required"},
	} {
		keys := NewKeys([]string{c.key})
		for name, s := range shapes {
			text, want := s.body(c.answer, c.quote), s.body(c.wantAnswer, stars(c.quote))
			seeds, least := uint64(100), 1
			if len(text) > maxFrame {
				seeds, least = 3, 5000
			}
			for seed := range seeds {
				random := rand.New(rand.NewPCG(seed, 0))
				if got := pass(random, keys, s.response, text, least<<(seed%9)); got != want {
					t.Fatalf("%s, key %s, seed %d: got %.400q, want %.400q", name, c.key, seed, got, want)
				}
			}
		}
	}
}

func TestNothingThatACallerCanUseWaits(t *testing.T) {
	for _, key := range []string{longKey, "ollama"} {
		for contentType, pieces := range map[string][]string{
			fakellm.SSE:         {"data: {\"a\":\"ollama sk\"}\n\n", "data: {\"a\":\"ollama\"}\n", "\ndata: [DONE]"},
			fakellm.NDJSON:      {"{\"a\":\"ollama\"}\n", `{"a":"ollama"}`},
			fakellm.JSON:        {`[{"a":"ollama"}`, `,{"a":"sk"}`, "]"},
			fakellm.EventStream: {string(awsChunk(`{"a":"ollama"}`))},
			"audio/mpeg":        {"ollama", "sk-ant", "s", strings.Repeat("a", 1000)},
		} {
			body := NewKeys([]string{key}).NewBody(Response{ContentType: contentType, Length: -1})
			for _, piece := range pieces {
				if body != nil && string(body.Take([]byte(piece), false)) != piece {
					t.Errorf("key %s, %s: %q did not leave at once", key, contentType, piece)
				}
			}
		}
	}
}

func TestAKeySplitInAFileShowsLessThanARun(t *testing.T) {
	for at := range len(longKey) {
		body := NewKeys([]string{longKey}).NewBody(Response{Length: -1})
		got := string(body.Take([]byte("a "+longKey[:at]), false))
		got += string(body.Take([]byte(longKey[at:]+" b"), true))
		shown := at
		if at >= runSize {
			shown = 0
		}
		if want := "a " + longKey[:shown] + stars(longKey[shown:]) + " b"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhichKeysAreDistinctive(t *testing.T) {
	for want, keys := range map[bool]string{
		true:  longKey + " 9f86d081884c7d65 123e4567-e89b-12d3-a456-426614174000 QwErTzUiOpAsDfGhJkLyXcVbNmQaYwSx",
		false: "x ollama EMPTY token-abc123 sk-no-key-required YOUR_API_KEY_GOES_HERE sk-111111111111111111111111",
	} {
		for key := range strings.FieldsSeq(keys) {
			if isDistinctive(key) != want {
				t.Errorf("%s: want %t", key, want)
			}
		}
	}
}

func TestTheQuickSearchMissesNothingThatIsBlanked(t *testing.T) {
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		secret := key[random.IntN(4):][:3+random.IntN(16)]
		echo := secret
		for range random.IntN(4) {
			echo = escapeSome(random, echo, []string{`%%%02X`, `\u%04x`}[random.IntN(2)], `%\`)
		}
		before := []string{" ", `\n`, `\\n`, "%20", "%2520", `\u003c`, `\\u003c`, `\"`}[random.IntN(8)]
		text := []byte(strings.Repeat(" ", random.IntN(stride)) + before + echo + `\n`)
		if suspected := NewKeys([]string{secret}).suspects(text); !suspected && New([]string{secret}).Blank(bytes.Clone(text)) {
			t.Fatalf("seed %d: %s is in %s", seed, secret, text)
		}
	}
}

func TestASoundEventAllocatesNothing(t *testing.T) {
	body := NewKeys([]string{longKey}).NewBody(Response{ContentType: fakellm.SSE, Length: -1, Call: true})
	event := fakellm.Chat.Stream(fakellm.Reply{Text: []string{"say \"100%\"\n\\frac \u2028"}}).Frames[1]
	if n := testing.AllocsPerRun(100, func() { body.Take(event, false) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzBody(f *testing.F) {
	for _, s := range shapes {
		if text := s.body(longKey, longKey); len(text) < maxFrame {
			f.Add(s.response.ContentType, text, uint64(1))
		}
	}
	keys := NewKeys([]string{longKey, "ollama"})
	f.Fuzz(func(t *testing.T, contentType, text string, seed uint64) {
		got := pass(rand.New(rand.NewPCG(seed, 0)), keys, Response{ContentType: contentType, Length: -1, Call: seed%2 == 1}, text, 40)
		if len(got) != len(text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
