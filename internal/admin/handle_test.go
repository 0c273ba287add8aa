package admin

import (
	"bytes"
	"net/url"
	"testing"

	"github.com/finishline/finishline/internal/store"
)

func FuzzHandle(f *testing.F) {
	f.Add("turn-1", uint64(33), true)
	f.Add("", uint64(0), false)
	f.Add("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", ^uint64(0), false)
	ours, others := newHandles(), newHandles()
	f.Fuzz(func(t *testing.T, text string, number uint64, named bool) {
		ref := callRef{invocationKey{store.OwnerOf([]byte(text)), text}, number, named}
		handle := ours.format(ref)
		if got, ok := ours.parse(handle); !ok || got != ref || url.PathEscape(handle) != handle {
			t.Errorf("%q gives %+v, want %+v", handle, got, ref)
		}
		if data, _ := handleEncoding.DecodeString(handle); bytes.Contains(data, ref.owner[:]) {
			t.Errorf("%q shows its owner", handle)
		}
		if _, ok := others.parse(handle); ok {
			t.Errorf("another process takes %q", handle)
		}
		for _, wrong := range []string{text, handle[1:], handle[:number%uint64(len(handle))]} {
			if _, ok := ours.parse(wrong); ok {
				t.Errorf("%q is taken for a handle", wrong)
			}
		}
	})
}
