package frame

import (
	"bytes"
	"testing"
)

// Any event survives a chunk, new or edited, and any payload of a chunk can be read.
func FuzzChunks(f *testing.F) {
	f.Add([]byte(`{"type":"ping"}`))
	f.Add([]byte(`{"bytes":"not base64"}`))
	f.Add([]byte(`{"bytes":"e30=","p":"abc"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == 0 {
			return
		}
		framing := InChunks(eventStream{})
		foreign := eventStream{}.Append(nil, Frame{Name: []byte(chunkName), Data: data}, true)
		own := framing.Append(nil, Frame{Data: []byte("{}")}, true)
		if got := framing.Parse(foreign); len(got.Data) == 0 {
			t.Errorf("%q was read as nothing", data)
		}
		for _, raw := range [][]byte{framing.Append(nil, Frame{Data: data}, true), framing.AppendEdited(nil, own, data)} {
			if framing.Split(raw) != len(raw) || !bytes.Equal(framing.Parse(raw).Data, data) {
				t.Errorf("%q became %q", data, raw)
			}
		}
	})
}
