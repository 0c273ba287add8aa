package dialect

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// callShape is how the caller gets a chat call.
type callShape struct {
	index   int
	sum     uint64 // of its arguments so far
	hasID   bool   // the caller has been given an id for it
	keepsID bool   // that id is the provider's

	madeID, emptyArgs *provisional // what the caller gets unless the provider's own id or arguments follow
}

// reshape adds the fixes that a fragment of call k needs. SDKs join a stream's
// fragments by an index that counts from 0, and agents answer a call by its id.
func (r *Response) reshape(e *Event, c *Choice, k *call, f *fragment) {
	switch {
	case f.surplus:
		e.fix(c, f.function, "arguments", []byte(`""`))
	case f.arguments.IsObject() || f.arguments.IsArray():
		e.fix(c, f.function, "arguments", jsonscan.AppendQuoted(nil, f.arguments.Raw))
		if f.hasEmptyObject() && !f.whole {
			k.shape.emptyArgs = e.leaveOpen()
		}
	}
	if k.legacy {
		return
	}
	if !f.whole && (!f.index.Exists() || f.index.Int() != int64(k.shape.index)) {
		e.fix(c, f.entry, "index", strconv.AppendInt(nil, int64(k.shape.index), 10))
	}
	if k.shape.hasID {
		dropLaterID(e, c, k, f)
	} else {
		r.giveID(e, c, k, f)
	}
}

// dropRepeats takes out what a later fragment repeats of its call, which SDKs would add to what
// they have. It reports whether that is all of the fragment.
func dropRepeats(e *Event, c *Choice, k *call, f *fragment) (all bool) {
	if !k.named || hashOf(f.name) != k.name {
		return false
	}
	id := f.idHash()
	all = id != 0 && id == k.id && k.args.Whole() && f.arguments.IsString() && sumOf(0, f.arguments.AppendText(nil)) == k.shape.sum
	if all {
		e.fix(c, f.function, "arguments", []byte(`""`))
		e.fix(c, f.entry, "id", []byte("null"))
	}
	if all || id == 0 {
		e.fix(c, f.function, "name", []byte("null"))
	}
	return all
}

// sumOf adds text to a checksum. It leaves out white space, which gateways change when they write JSON anew.
func sumOf(sum uint64, text []byte) uint64 {
	const prime = 1099511628211
	for _, b := range text {
		if b > ' ' {
			sum = (sum ^ uint64(b)) * prime
		}
	}
	return sum
}

func (e *Event) fix(c *Choice, object jsonscan.Value, key string, value []byte) {
	e.Fixes, c.Reshaped = append(e.Fixes, Fix{object, key, value}), true
}

// giveID gives a call the provider's id if that is usable, and otherwise a made one.
func (r *Response) giveID(e *Event, c *Choice, k *call, f *fragment) {
	ahead := jsonscan.Value{Raw: c.chat.nextID}
	c.chat.nextID = ""
	switch id := f.idHash(); {
	case c.isFreeID(id):
		k.id, k.shape.hasID, k.shape.keepsID = id, true, true
	case id == 0 && c.isFreeID(hashOf(ahead)):
		k.id, k.shape.hasID, k.shape.keepsID = hashOf(ahead), true, true
		e.fix(c, f.entry, "id", []byte(ahead.Raw))
	case id != 0, k.named:
		k.shape.hasID = true
		e.fix(c, f.entry, "id", jsonscan.AppendQuoted(nil, r.madeID(c, k.shape.index)))
		if id == 0 && !f.whole && (!k.filled || k.broken()) {
			k.shape.madeID = e.leaveOpen()
		}
	}
}

// dropLaterID takes out an id that would change the call's. If we made up an id and have
// not sent it yet, the provider's late id is used instead.
func dropLaterID(e *Event, c *Choice, k *call, f *fragment) {
	id := f.idHash()
	if !f.id.Filled() || id == k.id && k.shape.keepsID {
		return
	}
	switch {
	case !c.isFreeID(id) || !keepable(f.id):
	case k.id == 0 && k.shape.madeID.revise(f.id.Raw):
		k.id, k.shape.keepsID = id, true
	case !f.name.Filled() && !f.arguments.Filled() && k.args.Whole():
		c.chat.nextID = strings.Clone(f.id.Raw)
	}
	e.fix(c, f.entry, "id", []byte("null"))
}

func (c *Choice) isFreeID(id uint64) bool {
	return id != 0 && !slices.ContainsFunc(c.calls, func(k call) bool { return k.shape.keepsID && k.id == id })
}

// renumberPlaceholder gives a nameless entry the index of the next call, if its own would leave a gap.
func renumberPlaceholder(e *Event, c *Choice, f *fragment) {
	switch {
	case !f.index.Exists():
	case f.key > max(c.chat.indexed, c.chat.announced):
		e.fix(c, f.entry, "index", strconv.AppendInt(nil, int64(c.chat.indexed), 10))
	default:
		c.chat.announced = max(c.chat.announced, f.key+1)
	}
}

// madeID returns an id for a choice's call. Nine letters and digits are all that
// Mistral takes back, and every other provider takes them too.
func (r *Response) madeID(c *Choice, index int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(r.expected.Seed, uint64(c.Position)<<32|uint64(index)))
	var id [9]byte
	for i := range id {
		id[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(id[:])
}
