package markup

// codeTracker follows Markdown far enough to tell whether the text is in code or in a
// block quote. Inline code that is not closed ends with its line.
type codeTracker struct {
	line    linePrefix
	lazy    bool // the line goes on with a block quote's paragraph, and so needs no mark
	worded  bool // the line has more than its prefix and the markers of a list
	midLine bool // the line has more than its prefix
	run     run  // the backticks or tildes in which the text ends
	inline  run  // the backticks that opened inline code
	fence   run  // the run that opened the fence
	closing bool // the line so far would close the fence
	gap     bool // white space has followed the backticks that opened inline code
	wordy   bool // and a word has followed that
}

// linePrefix describes the white space and the quotation marks (>) that begin a line.
type linePrefix struct {
	width  uint8
	quoted bool
}

// run is a row of backticks or of tildes. Its zero value means none.
type run struct {
	length uint16
	mark   byte
	first  bool // only the prefix is before it on its line
	line   linePrefix
}

const (
	minFence    = 3
	maxRun      = 1<<16 - 1
	maxIndent   = 200
	tabWidth    = 4
	codeIndent  = 4
	indentSlack = 3 // how much deeper than its opening line a fence's closing line may be
)

var listMarkers = setOf("-*+.)" + digits)

// inQuotation reports whether the text is in code of any kind, or in a block quote.
func (c *codeTracker) inQuotation() bool {
	return c.fence.length > 0 || c.inline.length > 0 || c.line.quoted || c.lazy || c.line.width >= codeIndent
}

// inPlainText reports whether bytes other than a backtick and a newline would change nothing.
func (c *codeTracker) inPlainText() bool {
	return c.worded && c.run.length == 0 && !c.closing && c.inline.length < minFence
}

func (c *codeTracker) step(b byte) {
	if c.run.length > 0 {
		if b == c.run.mark {
			c.run.length = min(c.run.length, maxRun-1) + 1
			return
		}
		c.endRun()
	}
	switch {
	case b == '\n':
		c.endLine()
	case !c.midLine && (spaces[b] || b == '>'):
		c.line.add(b)
	case spaces[b]:
		c.gap = true
	default:
		c.line.quoted = c.line.quoted || b == '>' && !c.worded
		c.worded = c.worded || !listMarkers[b]
		if b == '`' || b == '~' && !c.midLine {
			c.run = run{length: 1, mark: b, first: !c.midLine, line: c.line}
		}
		c.midLine, c.closing, c.wordy = true, false, c.gap
	}
}

func (c *codeTracker) endRun() {
	ended := c.run
	c.run = run{}
	switch {
	case c.fence.length > 0:
		c.closing = ended.closes(c.fence)
	case ended.mark == '~':
		if ended.length >= minFence {
			c.fence = ended
		}
	case c.inline.length == 0:
		c.inline, c.gap, c.wordy = ended, false, false
	case c.inline.length == ended.length:
		c.inline = run{}
	}
}

// endLine opens or closes a fence. Backticks open one only here, since more of them on their
// line would make inline code. Models also open a fence after other words ("Like so: ```xml"),
// which is told from a sentence about backticks by what follows: at most a language's name.
func (c *codeTracker) endLine() {
	fence := c.fence
	switch {
	case c.closing:
		fence = run{}
	case c.inline.length >= minFence && (c.inline.first || !c.wordy):
		fence = c.inline
	}
	*c = codeTracker{fence: fence, lazy: c.midLine && (c.line.quoted || c.lazy) && fence == run{} && !c.closing}
}

func (r run) closes(fence run) bool {
	aligned := !fence.first || r.line.quoted == fence.line.quoted && r.line.width <= fence.line.width+indentSlack
	return r.first && r.mark == fence.mark && r.length >= fence.length && aligned
}

func (l *linePrefix) add(b byte) {
	width := uint8(1)
	if b == '\t' {
		width = tabWidth
	}
	l.width = min(l.width+width, maxIndent)
	l.quoted = l.quoted || b == '>'
}
