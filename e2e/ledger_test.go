package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/finishline/finishline/internal/fakellm"
)

// signaturePrefix and its id make the signature that fakellm gives a reply.
const signaturePrefix = "sig-"

// ledger remembers what a provider gave out, and checks each request's history against that.
type ledger struct {
	manner

	mu      sync.Mutex
	replies map[string]issuedReply // by the id in which the ids of its items and its call end
}

type issuedReply struct {
	prefix    history // of the request that made it
	output    history
	signature string
	stored    bool
}

// record notes a reply. One that is not sent whole is not stored.
func (l *ledger) record(c conversation, reply fakellm.Reply, whole bool) {
	signature := signaturePrefix + reply.ID
	output := history{{kind: reasoningEntry, itemID: "rs_" + reply.ID, text: wholeThought, signature: signature}}
	if len(reply.Text) > 0 {
		output = append(output, entry{kind: textEntry, itemID: "msg_" + reply.ID, text: strings.Join(reply.Text, "")})
	}
	if reply.Call != nil {
		output = append(output, entry{kind: callEntry, itemID: "fc_" + reply.ID, callID: reply.Call.ID})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replies[reply.ID] = issuedReply{prefix: c.entries, output: output, signature: signature, stored: c.stored && whole}
}

// replyWith finds the reply that had an item or a call.
func (l *ledger) replyWith(id string) (issuedReply, bool) {
	_, replyID, _ := strings.Cut(id, "_")
	reply, found := l.replies[replyID]
	return reply, found
}

// admit returns a request's conversation with what is stored filled in, and all that is wrong with it.
func (l *ledger) admit(body []byte) (conversation, error) {
	c, err := readConversation(body)
	if err != nil {
		return c, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	followed := l.replies[c.follows]
	c.entries = slices.Concat(followed.prefix, followed.output, c.entries)
	problems := []error{l.resolve(c.entries)}
	uncut, _, _ := c.entries.beforeCut()
	for i, e := range c.entries {
		before, after := c.entries[:i], c.entries[i+1:]
		problems = append(problems, l.checkCall(before, e))
		if i < len(uncut) {
			problems = append(problems, l.checkText(before, e))
		}
		switch l.form {
		case fakellm.Chat:
			problems = append(problems, l.checkSignature(before, e))
		case fakellm.Anthropic:
			problems = append(problems, checkThinking(before, e), l.checkSignature(before, e))
		case fakellm.Responses:
			problems = append(problems, l.checkItem(before, e, after))
		case fakellm.Gemini:
			problems = append(problems, l.checkThoughtSignature(e))
		}
	}
	return c, errors.Join(problems...)
}

// resolve puts the stored item in the place of each reference.
func (l *ledger) resolve(h history) error {
	for i, e := range h {
		if e.kind != referenceEntry {
			continue
		}
		reply, _ := l.replyWith(e.itemID)
		at := slices.IndexFunc(reply.output, func(item entry) bool { return item.itemID == e.itemID })
		if !reply.stored || at < 0 {
			return fmt.Errorf("item %s is not stored", e.itemID)
		}
		h[i] = reply.output[at]
	}
	return nil
}

// checkText checks the reply that e follows.
func (l *ledger) checkText(before history, e entry) error {
	if e.fromModel() || len(before) == 0 {
		return nil
	}
	prefix, reply := before.lastReply()
	if reply.modelText() != textAfter(prefix, l.preamble) {
		return fmt.Errorf("%q is not the whole text once", reply.modelText())
	}
	return nil
}

func (l *ledger) checkCall(before history, e entry) error {
	_, issued := l.replyWith(e.callID)
	called := slices.ContainsFunc(before, func(call entry) bool { return call.kind == callEntry && call.callID == e.callID })
	switch {
	case e.kind == callEntry && (!issued || called):
		return fmt.Errorf("call %q is unknown or repeated", e.callID)
	case e.kind == resultEntry && !called:
		return fmt.Errorf("result %q has no call", e.callID)
	}
	return nil
}

func checkThinking(before history, e entry) error {
	_, reply := before.lastReply()
	switch {
	case e.kind == callEntry && (len(reply) == 0 || reply[0].kind != reasoningEntry):
		return errors.New("a message with a call must begin with thinking")
	case e.kind == reasoningEntry && e.text != wholeThought:
		return errors.New("the thinking was changed")
	}
	return nil
}

// checkSignature takes a signature as good only after the messages of the request that made it.
func (l *ledger) checkSignature(before history, e entry) error {
	prefix, _ := before.lastReply()
	issued, known := l.replies[strings.TrimPrefix(e.signature, signaturePrefix)]
	if e.kind == reasoningEntry && (!known || !slices.Equal(issued.prefix, prefix)) {
		return errors.New("the signature does not fit this place in the conversation")
	}
	return nil
}

func (l *ledger) checkItem(before history, e entry, after history) error {
	if e.itemID == "" && e.kind != reasoningEntry {
		return nil
	}
	issued, known := l.replyWith(e.itemID)
	_, reply := before.lastReply()
	switch {
	case !known || slices.ContainsFunc(before, func(item entry) bool { return item.itemID == e.itemID }):
		return fmt.Errorf("item %q is unknown or repeated", e.itemID)
	case e.kind != reasoningEntry:
		if !slices.ContainsFunc(reply, func(item entry) bool { return item.itemID == issued.output[0].itemID }) {
			return fmt.Errorf("item %s came without its reasoning item", e.itemID)
		}
	case len(after) == 0 || !after[0].fromModel():
		return fmt.Errorf("item %s came without a following item", e.itemID)
	case e.signature != issued.signature && (e.signature != "" || !issued.stored):
		return fmt.Errorf("item %s lacks its own encrypted content", e.itemID)
	}
	return nil
}

func (l *ledger) checkThoughtSignature(e entry) error {
	issued, _ := l.replyWith(e.callID)
	if e.kind == callEntry && e.signature != issued.signature {
		return fmt.Errorf("call %s lacks its own thoughtSignature", e.callID)
	}
	return nil
}
