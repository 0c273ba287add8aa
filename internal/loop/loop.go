// Package loop finds a text that has begun to repeat itself exactly, as a model's does when it
// cannot end. It matches exactly, since a table's rows are alike too.
package loop

import "bytes"

// A loop is at least Repeats copies of a unit of at most MaxUnit bytes, and is also at least as long as its kind asks.
const (
	Repeats = 8
	MaxUnit = 2048

	InProse     = 4096  // the least length of a loop in text or reasoning
	InArguments = 16384 // and in a tool call, which may rightly hold repetitive data
)

// The text is searched for a unit only once in each stride. By then any loop that could reach
// its length before the next search has gone on for a unit and MaxUnit bytes more. Those last
// MaxUnit bytes therefore stand once more, a unit earlier, and by the theorem of Fine and Wilf
// nowhere nearer.
const (
	stride = 1024
	window = 2*MaxUnit + stride // all of a repetition that the search before could have missed
	glance = 32                 // bytes that are looked for first, which in most texts settles it
)

// Detector reads a text in pieces, in linear time and 8 KiB. The zero value is ready.
type Detector struct {
	recent []byte // the end of the text
	unread int    // bytes since the last search
	unit   int    // of the repetition in which the text ends, or 0
	length int    // of that repetition
	found  bool
}

// Write adds text, and reports whether some start of all the text ends in a loop of at least
// least bytes, which is InProse or more.
func (d *Detector) Write(text []byte, least int) bool {
	for len(text) > 0 && !d.found {
		n := min(len(text), stride-d.unread)
		d.keep(text[:n])
		text, d.unread = text[n:], d.unread+n
		for i := len(d.recent) - n; d.unit > 0 && !d.found && i < len(d.recent); i++ {
			d.length++
			if d.recent[i] != d.recent[i-d.unit] {
				d.unit = 0
			}
			d.found = d.isLoop(least)
		}
		if d.unread == stride {
			d.unread = 0
			d.search()
			d.found = d.found || d.isLoop(least)
		}
	}
	return d.found
}

// Size returns how many bytes the detector keeps.
func (d *Detector) Size() int { return cap(d.recent) }

func (d *Detector) isLoop(least int) bool {
	return d.unit > 0 && d.length >= max(least, Repeats*d.unit)
}

func (d *Detector) keep(piece []byte) {
	const most = 8 << 10
	switch size := len(d.recent) + len(piece); {
	case size > most:
		d.recent = d.recent[:copy(d.recent, d.recent[len(d.recent)-window:])]
	case size > cap(d.recent):
		d.recent = append(make([]byte, 0, min(max(4*size, stride/2), most)), d.recent...)
	}
	d.recent = append(d.recent, piece...)
}

// search looks for the shortest unit with which the text's last MaxUnit bytes repeat.
func (d *Detector) search() {
	text, end := d.recent, len(d.recent)
	if d.unit > 0 || end <= MaxUnit || !bytes.Contains(text[max(end-glance-MaxUnit, 0):end-1], text[end-glance:]) {
		return
	}
	from := max(end-2*MaxUnit, 0)
	at := bytes.LastIndex(text[from:end-1], text[end-MaxUnit:])
	if at < 0 {
		return
	}
	start := from + at
	d.unit = end - MaxUnit - start
	for start > 0 && text[start-1] == text[start-1+d.unit] {
		start--
	}
	d.length = end - start
}
