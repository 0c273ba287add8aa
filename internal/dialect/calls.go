package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Call is a tool call with JSON arguments, kept so that it can be checked.
type Call struct {
	Name      string
	Arguments []byte
	InDoubt   bool // it was too large to keep, its name changed, or its id is not unique

	key string // what a stream's events name it by
}

// KeptCalls are the calls of one response.
type KeptCalls struct {
	List []*Call

	wanted bool
	size   int // of all their arguments
}

// add keeps one more call, and returns it. It returns nil if calls are not kept.
func (l *KeptCalls) add(key string, name jsonscan.Value) *Call {
	if !l.wanted || len(l.List) == maxCalls || !keepable(name) {
		return nil
	}
	l.List = append(l.List, &Call{Name: strings.Clone(name.Text()), key: strings.Clone(key)})
	return l.List[len(l.List)-1]
}

// extend adds to the arguments of a call, which may be nil.
func (l *KeptCalls) extend(k *Call, text []byte) {
	switch {
	case k == nil || k.InDoubt:
	case l.size+len(text) > MaxText:
		k.Arguments, k.InDoubt = nil, true
	default:
		k.Arguments, l.size = append(k.Arguments, text...), l.size+len(text)
	}
}

// doubtSharedKey puts a call, which may be nil, in doubt if another has its key. A mend could then reach the wrong one.
func (l *KeptCalls) doubtSharedKey(k *Call) {
	for _, other := range l.List {
		if k != nil && other != k && other.key == k.key {
			k.InDoubt, other.InDoubt = true, true
		}
	}
}
