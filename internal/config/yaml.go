package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

type kind uint8

const (
	null kind = iota
	scalar
	list
	mapping
)

// A node is a YAML value with its aliases and merges resolved. A scalar keeps
// its text, so that the key decides its type and a price is never a float.
type node struct {
	kind     kind
	text     string
	children []field // a list's have no key
}

// A field is a value and the place where it was found.
type field struct {
	node
	key  string
	path string // such as providers.openai.base_url
	line int    // 0 for a value from outside the file
}

// parseYAML returns the file's one document, which is null if it has none.
func parseYAML(r *report, data []byte) field {
	decoded, err := toUTF8(data)
	if err != nil {
		r.failLine(1, "%v", err)
		return field{}
	}
	// The parser counts a CRLF after a comment as two lines. Text copied from a
	// web page has no-break spaces, which YAML would take for part of a word.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(decoded))
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		failSyntax(r, text, err)
		return field{}
	}
	root := field{line: 1}
	for _, doc := range file.Docs {
		if _, isDirective := doc.Body.(*ast.DirectiveNode); doc.Body == nil || isDirective {
			continue
		}
		if root.kind != null {
			r.failLine(lineOf(doc.Body), "a second YAML document; remove the --- before it")
			break
		}
		c := converter{r, map[string]node{}}
		root = field{node: c.convert(doc.Body), line: lineOf(doc.Body)}
	}
	return root
}

// failSyntax reports the parser's message without its excerpt of the file, which may hold a secret.
func failSyntax(r *report, text string, err error) {
	line, cause := 1, "cannot be parsed"
	if e, ok := errors.AsType[yaml.Error](err); ok && e.GetToken() != nil {
		line, cause = e.GetToken().Position.Line, e.GetMessage()
	}
	for i, l := range strings.Split(text, "\n") {
		content := strings.TrimLeft(l, " \t")
		if indent := l[:len(l)-len(content)]; i <= line && strings.Contains(indent, "\t") && content != "" && content[0] != '#' {
			r.failLine(i+1, "indented with a tab; YAML needs spaces")
			return
		}
		if i+1 == line && strings.HasPrefix(content, "```") {
			r.failLine(line, "a Markdown code fence; remove the lines that start with ```")
			return
		}
	}
	r.failLine(line, "not valid YAML: %s; check the indentation and the space after each key's colon, and quote text that starts with * or [ or holds a colon", cause)
}

func lineOf(n ast.Node) int {
	if t := n.GetToken(); t != nil && t.Position != nil {
		return t.Position.Line
	}
	return 1
}

type converter struct {
	*report
	anchors map[string]node
}

func (c converter) convert(n ast.Node) node {
	switch n := n.(type) {
	case nil, *ast.NullNode:
		return node{}
	case *ast.StringNode:
		return node{kind: scalar, text: n.Value}
	case *ast.LiteralNode:
		return node{kind: scalar, text: strings.TrimRight(n.Value.Value, "\n")}
	case *ast.MappingNode:
		return c.convertMapping(n.Values)
	case *ast.MappingValueNode:
		return c.convertMapping([]*ast.MappingValueNode{n})
	case *ast.MappingKeyNode:
		return c.convert(n.Value)
	case *ast.SequenceNode:
		out := node{kind: list}
		for _, item := range n.Values {
			out.children = append(out.children, field{node: c.convert(item), line: lineOf(item)})
		}
		return out
	case *ast.AnchorNode:
		value := c.convert(n.Value)
		c.anchors[n.Name.GetToken().Value] = value
		return value
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		value, ok := c.anchors[name]
		if !ok {
			c.failLine(lineOf(n), "%s is read as an alias, and has no anchor; put a pattern that starts with * in quotes", quote("*"+name))
		}
		return value
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			c.failLine(lineOf(n), "the YAML tag %s is not supported", quote(n.Start.Value))
		}
		return c.convert(n.Value)
	default: // a number, a boolean or the like
		return node{kind: scalar, text: n.GetToken().Value}
	}
}

func (c converter) convertMapping(pairs []*ast.MappingValueNode) node {
	out := node{kind: mapping}
	lines := map[string]int{}
	var merged []field
	for _, pair := range pairs {
		f := field{node: c.convert(pair.Value), key: c.keyText(pair.Key), line: lineOf(pair.Key)}
		if pair.Key.IsMergeKey() {
			merged = append(merged, c.mergeSources(f)...)
			continue
		}
		if first, seen := lines[f.key]; seen {
			c.failLine(f.line, "the key %s is already set on line %d", quote(f.key), first)
			continue
		}
		lines[f.key] = f.line
		out.children = append(out.children, f)
	}
	for _, f := range merged {
		if _, seen := lines[f.key]; !seen {
			lines[f.key] = f.line
			out.children = append(out.children, f)
		}
	}
	return out
}

func (c converter) keyText(key ast.Node) string {
	if n := c.convert(key); n.kind != null {
		return n.text
	}
	return key.GetToken().Value // a provider's word may be "null"
}

// mergeSources returns the pairs that a << key brings in.
func (c converter) mergeSources(f field) (pairs []field) {
	sources := []field{f}
	if f.kind == list {
		sources = f.children
	}
	if slices.ContainsFunc(sources, func(s field) bool { return s.kind != mapping }) {
		c.failLine(f.line, "<< needs a mapping, or a list of mappings")
		return nil
	}
	for _, s := range sources {
		pairs = append(pairs, s.children...)
	}
	return pairs
}
