package relay

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

func fuzzedForm(n uint8) *fakellm.Form { return fakellm.Forms[int(n)%len(fakellm.Forms)] }

// recovering returns the options with the parts of recovery that bits name.
func (o testOptions) recovering(bits uint8) testOptions {
	o.Hold, o.Retries = normalize.Hold(bits&3)%(normalize.HoldAll+1), bits&4 != 0
	if bits&8 != 0 {
		o.Lift, o.Request = true, toolOnOffer
	}
	return o
}

func fuzzedOptions(bits uint8) testOptions {
	options := testOptions{Strict: bits&1 != 0, Inline: bits&2 != 0, FailMissing: bits&4 != 0, DropUsage: bits&8 != 0, Estimate: true}
	options.InferMissing = bits&128 != 0
	options.Promise.Asked, options.Cap, options.MaxEvent = bits&16 != 0, int64(bits&32/8), int(bits&64)*4
	return options
}

func FuzzStream(f *testing.F) {
	d := dice{rand.New(rand.NewPCG(1, 0))}
	for n, form := range fakellm.Forms {
		f.Add(uint8(n), uint8(0), uint8(0), uint8(0), form.Stream(callReply).Bytes())
		f.Add(uint8(n), uint8(0), uint8(1), uint8(7), form.Stream(reasonedReply).Bytes())
		f.Add(uint8(n), uint8(0), uint8(13), uint8(3), form.Stream(leakReply).Bytes())
		f.Add(uint8(n), uint8(d.Uint32()), uint8(d.Uint32()), uint8(6), d.faulty(form))
	}
	f.Fuzz(func(t *testing.T, n, bits, recovery, size uint8, stream []byte) {
		form, options := fuzzedForm(n), fuzzedOptions(bits&^64).recovering(recovery)
		if recovery == 0 {
			options = fuzzedOptions(bits) // where a small bound on held bytes is met depends on the reads
		}
		expectSameWhenSplit(t, form, options, stream, io.EOF, func() int { return 1 + int(size) })
		expectSameWhenPaused(t, dice{rand.New(rand.NewPCG(uint64(size), uint64(bits)))}, form, options, stream)
		for _, control := range []any{interrupt, expire, halt, idle} {
			d := play(form, options, stream, 100*instant, control, errReset)
			equal(t, "ended", d.Phase >= Done, true)
			equal(t, "broken off without a failure", d.Phase == Aborted && !strings.HasPrefix(d.outcome, "failed"), false)
		}
		options.Retries = true
		first := form.Stream(reasonedReply).Frames
		d := play(form, options, bytes.Join(first[:1+int(size)%(len(first)-3)], nil), again{}, stream, io.EOF)
		equal(t, "a later attempt ended", d.Phase >= Done, true)
	})
}

func FuzzWhole(f *testing.F) {
	for n, form := range fakellm.Forms {
		f.Add(uint8(n), uint8(2), form.Whole(callReply))
	}
	f.Add(uint8(0), uint8(32), []byte(body(halfCall, "", native("eos"))))
	f.Fuzz(func(t *testing.T, n, bits uint8, whole []byte) {
		d, before := newDriver(fuzzedForm(n), fuzzedOptions(bits)), string(whole)
		answer := d.Whole(http.StatusOK, whole)
		equal(t, "refused without a failure", answer.Problem != nil && !strings.HasPrefix(d.outcome, "failed"), false)
		equal(t, "the provider's bytes", string(whole), before)
		if answer.Problem == nil && json.Valid(whole) && !json.Valid(answer.Body) {
			t.Errorf("JSON became %s", answer.Body)
		}
	})
}
