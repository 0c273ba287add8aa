package e2e

import (
	"bytes"
	byteorder "encoding/binary"
	"slices"
	"strings"
	"testing"
)

// A model is a language model that always says the same thing. Its attention and
// feed-forward weights are zero, so the next token depends only on the last: any
// token leads to the first word, each word to the next, and the last to the end.
type model struct {
	// words are one token each. They must all differ, and be longer than one byte.
	words []string
	// slow adds weights that change nothing and take some milliseconds a token.
	slow bool
	// repeats adds attention: if one of the words follows a blank line in the prompt, the model
	// begins with that word. So it obeys the proxy's request to repeat its last words and go on.
	repeats bool
	// loops makes the last word lead to the first, so that only a cap ends the answer.
	loops bool
}

// context returns how many tokens fit. The request to go on takes one for each byte.
func (m model) context() int {
	switch {
	case m.loops:
		return 32 * contextLength
	case m.repeats:
		return 2 * contextLength
	default:
		return contextLength
	}
}

const (
	contextLength = 512
	// width is the length of a token's embedding. Each word needs a place in it.
	width = 256
	heads = 4
	// quotePlace marks the embedding of a word that follows a blank line.
	quotePlace = width - 1

	turnStart, turnEnd = "<|im_start|>", "<|im_end|>"
)

// chatTemplate is ChatML, with tool calls as JSON in <tool_call> tags.
const chatTemplate = `{%- if tools %}{{- '<|im_start|>system\n<tools>\n' }}
{%- for tool in tools %}{{- tool | tojson }}{{- '\n' }}{%- endfor %}
{{- '</tools><|im_end|>\n' }}{%- endif %}
{%- for message in messages %}
{{- '<|im_start|>' + message.role + '\n' }}REASONING{{- message.content or '' }}
{%- for call in message.tool_calls or [] %}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
{{- call.function.arguments | tojson }}{{- '}\n</tool_call>' }}
{%- endfor %}
{{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{- '<|im_start|>assistant\n' }}{%- endif %}`

const chatReasoning = `{%- if message.reasoning_content %}{{- '<think>' + message.reasoning_content + '</think>' }}{%- endif %}`

// template gives a template its part for reasoning, if the model reasons. That is how a server knows.
func (m model) template(text, reasoning string) string {
	if m.words[0] != "<think>" {
		reasoning = ""
	}
	return strings.Replace(text, "REASONING", reasoning, 1)
}

// write saves the model as a GGUF file, and returns its path.
func (m model) write(t *testing.T) string {
	t.Helper()
	if distinct := slices.Compact(slices.Sorted(slices.Values(m.words))); len(distinct) != len(m.words) || len(m.words) >= quotePlace {
		t.Fatalf("a model needs fewer than %d words, all different: %q", quotePlace, m.words)
	}
	hidden := 32
	if m.slow {
		hidden = 49152
	}
	tokens, kinds := m.vocabulary()
	end := slices.Index(tokens, turnEnd)
	var file gguf
	file.set("general.architecture", "llama")
	file.set("general.file_type", uint32(0))
	file.set("llama.context_length", uint32(m.context()))
	file.set("llama.embedding_length", uint32(width))
	file.set("llama.block_count", uint32(1))
	file.set("llama.feed_forward_length", uint32(hidden))
	file.set("llama.attention.head_count", uint32(heads))
	file.set("llama.attention.head_count_kv", uint32(heads))
	file.set("llama.attention.layer_norm_rms_epsilon", float32(1e-6))
	file.set("tokenizer.ggml.model", "gpt2")
	file.set("tokenizer.ggml.pre", "gpt-2")
	file.set("tokenizer.ggml.tokens", tokens)
	file.set("tokenizer.ggml.token_type", kinds)
	file.set("tokenizer.ggml.merges", []string{"~ ~"})
	file.set("tokenizer.ggml.bos_token_id", uint32(slices.Index(tokens, turnStart)))
	file.set("tokenizer.ggml.eos_token_id", uint32(end))
	file.set("tokenizer.ggml.add_bos_token", false)
	file.set("tokenizer.chat_template", m.template(chatTemplate, chatReasoning))

	embedding, output := m.weights(len(tokens), end)
	file.addTensor("token_embd", embedding, width, len(tokens))
	file.addTensor("output", output, width, len(tokens))
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		file.addTensor(name, slices.Repeat([]float32{1}, width), width)
	}
	attention := m.attention()
	for _, name := range []string{"q", "k", "v", "output"} {
		file.addTensor("blk.0.attn_"+name, attention[name], width, width)
	}
	file.addTensor("blk.0.ffn_gate", nil, width, hidden)
	file.addTensor("blk.0.ffn_up", nil, width, hidden)
	file.addTensor("blk.0.ffn_down", nil, hidden, width)
	return writeFile(t, "model.gguf", file.bytes())
}

// vocabulary has every byte, the one merge that a tokenizer needs, the marks of
// a turn, any quotes, and last the words.
func (m model) vocabulary() (tokens []string, kinds []int32) {
	const normal, control, userDefined = 1, 3, 4
	add := func(kind int32, texts ...string) {
		tokens, kinds = append(tokens, texts...), append(kinds, slices.Repeat([]int32{kind}, len(texts))...)
	}
	// GPT-2 spells the bytes that do not print as the characters from 256 up.
	standIn := rune(256)
	for b := range rune(256) {
		if b > ' ' && b <= '~' || b >= 0xa1 && b != 0xad {
			add(normal, string(b))
		} else {
			add(normal, string(standIn))
			standIn++
		}
	}
	add(normal, "~~")
	add(control, turnStart, turnEnd)
	add(userDefined, m.quotes()...)
	add(userDefined, m.words...)
	return tokens, kinds
}

// quotes returns each word as it stands after a blank line, if the model repeats.
func (m model) quotes() (quotes []string) {
	if !m.repeats {
		return nil
	}
	for _, word := range m.words {
		quotes = append(quotes, "\n\n"+strings.TrimSpace(word))
	}
	return quotes
}

// weights embeds word i at place i+1 and all other tokens at place 0, and makes
// each place vote for the token that follows it. A quote has the place that votes for its word.
func (m model) weights(tokens, end int) (embedding, output []float32) {
	const vote = 8
	embedding, output = make([]float32, tokens*width), make([]float32, tokens*width)
	firstWord := tokens - len(m.words)
	for token := range tokens {
		embedding[token*width+max(0, token-firstWord+1)] = 1
	}
	quotes := m.quotes()
	for place := range quotes {
		quote := embedding[(firstWord-len(quotes)+place)*width:]
		quote[0] = 0
		quote[place], quote[quotePlace] = 1, 1
	}
	for place := range m.words {
		output[(firstWord+place)*width+place] = vote
	}
	afterLast := end
	if m.loops {
		afterLast = firstWord
	}
	output[afterLast*width+len(m.words)] = vote
	return embedding, output
}

// attention makes a token that is no word, such as the prompt's last, look for a quote
// and take on its place. Each matrix has a row for each output.
func (m model) attention() map[string][]float32 {
	if !m.repeats {
		return nil
	}
	const gain = 0.4 // enough to outvote place 0, and too little to matter when spread over a prompt
	matrix := func() []float32 { return make([]float32, width*width) }
	query, key, value, output := matrix(), matrix(), matrix(), matrix()
	for head := range heads {
		row := (head+1)*width/heads - 1 // a token's position turns a head's last row least
		query[row*width], key[row*width+quotePlace] = 1, 1
	}
	for place := 1; place < quotePlace; place++ {
		value[place*width+place], output[place*width+place] = 1, gain
	}
	return map[string][]float32{"q": query, "k": key, "v": value, "output": output}
}

// gguf builds a file of GGUF version 3, with 32-bit weights.
type gguf struct {
	keyCount, tensorCount uint64
	keys, tensors, data   bytes.Buffer
}

func (g *gguf) set(key string, value any) {
	const uint32Type, int32Type, float32Type, boolType, stringType, arrayType uint32 = 4, 5, 6, 7, 8, 9
	g.keyCount++
	switch value := value.(type) {
	case uint32:
		encode(&g.keys, key, uint32Type, value)
	case float32:
		encode(&g.keys, key, float32Type, value)
	case bool:
		encode(&g.keys, key, boolType, value)
	case string:
		encode(&g.keys, key, stringType, value)
	case []int32:
		encode(&g.keys, key, arrayType, int32Type, uint64(len(value)), value)
	case []string:
		encode(&g.keys, key, arrayType, stringType, uint64(len(value)))
		for _, text := range value {
			encode(&g.keys, text)
		}
	default:
		panic("no GGUF type for " + key)
	}
}

// addTensor takes the innermost dimension first. Nil weights are zeros.
func (g *gguf) addTensor(name string, weights []float32, dimensions ...int) {
	const float32Weights uint32 = 0
	g.tensorCount++
	encode(&g.tensors, name+".weight", uint32(len(dimensions)))
	count := 1
	for _, dimension := range dimensions {
		encode(&g.tensors, uint64(dimension))
		count *= dimension
	}
	encode(&g.tensors, float32Weights, uint64(g.data.Len()))
	encode(&g.data, weights, make([]byte, 4*(count-len(weights))))
	align(&g.data)
}

func (g *gguf) bytes() []byte {
	var file bytes.Buffer
	encode(&file, []byte("GGUF"), uint32(3), g.tensorCount, g.keyCount, g.keys.Bytes(), g.tensors.Bytes())
	align(&file)
	return append(file.Bytes(), g.data.Bytes()...)
}

func align(b *bytes.Buffer) { b.Write(make([]byte, -b.Len()&31)) }

// encode writes values in little-endian order, and a string after its length.
func encode(b *bytes.Buffer, values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			encode(b, uint64(len(text)), []byte(text))
		} else if err := byteorder.Write(b, byteorder.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}
