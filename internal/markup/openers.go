package markup

// openers is the tree of all the literals with which markup can begin.
var openers = newOpenerTree(anyMarkup)

// openerNode stands for a prefix of one or more openers.
type openerNode struct {
	prefix   string
	whole    bool
	children []*openerNode
}

func newOpenerTree(p *pattern) *openerNode {
	root := &openerNode{}
	root.addFirstLiterals(p)
	return root
}

// child returns the node for the prefix that is longer by b, or nil.
func (n *openerNode) child(b byte) *openerNode {
	for _, child := range n.children {
		if child.prefix[len(n.prefix)] == b {
			return child
		}
	}
	return nil
}

// addFirstLiterals adds the literals with which p can begin, and reports whether p can be empty.
func (n *openerNode) addFirstLiterals(p *pattern) (canBeEmpty bool) {
	switch p.kind {
	case kindLiteral:
		for _, spelling := range p.spellings {
			n.add(spelling)
		}
		return false
	case kindSequence:
		for _, part := range p.parts {
			if !n.addFirstLiterals(part) {
				return false
			}
		}
		return true
	case kindChoice, kindRepeat:
		for _, part := range p.parts {
			canBeEmpty = n.addFirstLiterals(part) || canBeEmpty
		}
		return canBeEmpty || p.kind == kindRepeat
	default:
		return p.least == 0
	}
}

func (n *openerNode) add(opener string) {
	for i := range len(opener) {
		next := n.child(opener[i])
		if next == nil {
			next = &openerNode{prefix: opener[:i+1]}
			n.children = append(n.children, next)
		}
		n = next
	}
	n.whole = true
}
