package buffer

import "testing"

// Checked is true in tests and under the race detector. Bytes are then overwritten when
// they are given back, so that a later use shows at once and not as another call's text.
var Checked = testing.Testing() || raceDetector

// Overwritten is what [Overwrite] writes. UTF-8 never has this byte.
const Overwritten = 0xF8

// Overwrite destroys lent bytes that must not be used again, if [Checked] is set.
func Overwrite(p []byte) {
	if !Checked || len(p) == 0 {
		return
	}
	p[0] = Overwritten
	for done := 1; done < len(p); done *= 2 {
		copy(p[done:], p[:done])
	}
}

func (b *Buffer) checkReturn() {
	if b.returned {
		panic("buffer: given back twice")
	}
	b.returned = true
	Overwrite(b.B[:cap(b.B)])
}
