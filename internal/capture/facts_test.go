package capture

import (
	"bufio"
	"bytes"
	"math"
	"net/textproto"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/normalize"
)

func TestFactsAreReadBackAsTheyWere(t *testing.T) {
	for _, text := range []string{"gpt-4o", "a b\r\nFinishline-Blanked: true", `"quoted"`, "`raw`", "模型\x1b[2J\xff", strings.Repeat("\x00", call.MaxName)} {
		want := Facts{
			Time: time.Unix(1e9, 5).UTC(), API: "chat", Provider: text, Preset: "groq", Model: text, Invocation: text, RequestID: text,
			Failure: normalize.Cut.Failure(), Connection: call.Reset, Omitted: []Gap{{1, 2}, {maxFile, math.MaxInt64}},
		}
		lines := append(want.appendTo(nil), "\r\n"...)
		header, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(lines))).ReadMIMEHeader()
		if err != nil || len(lines) > maxFacts-100 {
			t.Fatalf("%v in %d bytes: %s", err, len(lines), lines)
		}
		if got, err := ReadFacts(header); err != nil || !reflect.DeepEqual(*got, want) {
			t.Errorf("got %+v, %v from %s", got, err, lines)
		}
	}
}
