package e2e

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// goOnInstruction is in the last message of a continuation request.
const goOnInstruction = "Begin your reply with its last words"

type entryKind int

const (
	userEntry entryKind = iota
	resultEntry
	referenceEntry // to a Responses item that the provider has stored
	reasoningEntry
	textEntry
	callEntry
)

// entry is one piece of a conversation, in any API.
type entry struct {
	kind      entryKind
	text      string
	itemID    string // in Responses
	callID    string
	signature string
}

func (e entry) fromModel() bool {
	return e.kind == reasoningEntry || e.kind == textEntry || e.kind == callEntry
}

type history []entry

// hasWeather reports whether the tool has run. A result may also be a framework's complaint about a call.
func (h history) hasWeather() bool {
	return slices.ContainsFunc(h, func(e entry) bool { return e.kind == resultEntry && e.text == toolResult })
}

// lastReply splits off the entries from the model with which h ends.
func (h history) lastReply() (before, reply history) {
	start := len(h)
	for start > 0 && h[start-1].fromModel() {
		start--
	}
	return h[:start], h[start:]
}

func (h history) modelText() (text string) {
	for _, e := range h {
		if e.kind == textEntry {
			text += e.text
		}
	}
	return text
}

// beforeCut reads a continuation request: the history that the cut reply had, what the model
// has said, and the words that it is to repeat. Any other history is returned as it is.
func (h history) beforeCut() (before history, said, lastWords string) {
	if len(h) == 0 || !strings.Contains(h[len(h)-1].text, goOnInstruction) {
		return h, "", ""
	}
	_, lastWords, _ = strings.Cut(h[len(h)-1].text, "\n\n")
	before, reply := h[:len(h)-1].lastReply()
	return before, reply.modelText(), lastWords
}

// conversation is what a request tells the model.
type conversation struct {
	entries history
	follows string // the id of a stored response that comes before the entries
	stored  bool   // the provider is to keep the response
}

func readConversation(body []byte) (conversation, error) {
	var request struct {
		Messages, Input, Contents nodes
		Store                     *bool
		Thread                    struct {
			Follows string `json:"previous_message_id"`
		}
	}
	err := json.Unmarshal(body, &request)
	return conversation{
		entries: slices.Concat(request.Messages, request.Input, request.Contents).entries(node{Role: "user"}),
		follows: request.Thread.Follows,
		stored:  request.Store == nil || *request.Store,
	}, err
}

// node is a message, item, block or part. The APIs' names for their members do not clash.
type node struct {
	Type, Role, ID, Text   string
	Content, Parts, Output nodes
	Response               *node

	Thinking, Signature, ThoughtSignature string
	Thought                               bool
	EncryptedContent                      string `json:"encrypted_content"`

	FunctionCall, FunctionResponse *node
	ReasoningDetails               nodes  `json:"reasoning_details"`
	ToolCalls                      nodes  `json:"tool_calls"`
	CallID                         string `json:"call_id"`
	ToolCallID                     string `json:"tool_call_id"`
	ToolUseID                      string `json:"tool_use_id"`
}

type nodes []node

// UnmarshalJSON takes a string as one part with that text.
func (n *nodes) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]node)(n))
	}
	*n = make(nodes, 1)
	return json.Unmarshal(data, &(*n)[0].Text)
}

func (n nodes) entries(parent node) (all history) {
	for _, child := range n {
		all = append(all, child.entries(parent)...)
	}
	return all
}

func (n node) entries(parent node) history {
	switch {
	case n.Type == "item_reference":
		return history{{kind: referenceEntry, itemID: n.ID}}
	case n.Type == "reasoning":
		return history{{kind: reasoningEntry, itemID: n.ID, signature: n.EncryptedContent}}
	case n.Type == "thinking", n.Type == "reasoning.text", n.Thought:
		return history{{kind: reasoningEntry, text: n.Thinking, signature: n.Signature}}
	case n.Type == "function_call":
		return history{{kind: callEntry, itemID: n.ID, callID: n.CallID}}
	case n.Type == "tool_use", n.Type == "function":
		return history{{kind: callEntry, callID: n.ID}}
	case n.FunctionCall != nil:
		return history{{kind: callEntry, callID: n.FunctionCall.ID, signature: n.ThoughtSignature}}
	case n.Type == "function_call_output", n.Type == "tool_result", n.Role == "tool":
		return n.asResult(cmp.Or(n.CallID, n.ToolUseID, n.ToolCallID))
	case n.FunctionResponse != nil && n.FunctionResponse.Response != nil:
		return n.FunctionResponse.Response.asResult(n.FunctionResponse.ID)
	case n.Role != "":
		return slices.Concat(n.ReasoningDetails, n.Content, n.Parts, n.ToolCalls).entries(n)
	case n.Text == "":
		return nil
	case parent.Role == "assistant", parent.Role == "model":
		return history{{kind: textEntry, text: n.Text, itemID: parent.ID}}
	default:
		return history{{kind: userEntry, text: n.Text}}
	}
}

func (n node) asResult(callID string) history {
	e := entry{kind: resultEntry, callID: callID}
	for _, part := range slices.Concat(n.Output, n.Content) {
		e.text += part.Text
	}
	return history{e}
}
