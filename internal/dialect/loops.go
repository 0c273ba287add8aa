package dialect

import (
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/loop"
)

// loops watches each kind of a choice's output for a loop.
type loops struct {
	text, reasoning, arguments loop.Detector
	plainReasoning             bool // some has come as a string, so details only repeat it
}

// watchesLoops reports whether a choice's output is to be searched for a loop. An event that repeats earlier output is not.
func watchesLoops(r *Response, c *Choice) bool {
	if c.loops == nil && r.expected.Loops {
		c.loops = new(loops)
	}
	return c.loops != nil && !r.repeating
}

func watchLoop(r *Response, c *Choice, d *loop.Detector, text []byte, least int) {
	if d.Write(text, least) {
		c.Looped, r.Looped = true, true
	}
}

// watchThoughts searches a piece of reasoning, or the text in its details.
func watchThoughts(r *Response, c *Choice, v jsonscan.Value, depth int) {
	const deepest = 4
	switch l := c.loops; {
	case v.IsString():
		l.plainReasoning = l.plainReasoning || depth == 0
		watchLoop(r, c, &l.reasoning, r.decode(v), loop.InProse)
	case !l.plainReasoning && depth < deepest:
		v.Each(func(key string, member jsonscan.Value) {
			if key == "text" || key == "summary" || key == "thinking" || key == "content" {
				watchThoughts(r, c, member, depth+1)
			}
		})
		for _, item := range v.Items() {
			watchThoughts(r, c, item, depth+1)
		}
	}
}

func (l *loops) size() int {
	if l == nil {
		return 0
	}
	return l.text.Size() + l.reasoning.Size() + l.arguments.Size()
}
