// Package sse splits a server-sent event stream into events and keeps every
// event's raw bytes, so that a proxy can forward what it read unchanged.
//
// It accepts LF, CRLF and CR line ends, "data:" with or without a space, data
// over several lines, comments and a leading byte order mark. [Events] reads
// from an [io.Reader]; [Splitter] and [Parse] work on the caller's own buffer.
package sse

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

// Splitter finds where events end. The zero value is ready to use. The events
// it finds do not depend on how the stream's bytes were divided between calls.
type Splitter struct {
	line    int  // where the line being scanned starts
	scanned int  // how far that line has been searched for its end
	afterCR bool // the line before ended in a lone CR
}

// Split returns the length of the first event in buf, its closing blank line
// included, or 0 if that event is not complete. After a 0, the next call must
// pass the same bytes with more appended; the scan resumes where it stopped.
func (s *Splitter) Split(buf []byte) int {
	for {
		at := lineEnd(buf, s.scanned)
		if at == len(buf) {
			s.scanned = at
			return 0
		}
		blank, next := at == s.line, at+1
		// Where lines end in a lone CR, no LF is coming, and waiting to see one
		// would hold each event until the next.
		if buf[at] == '\r' && (!blank || !s.afterCR) {
			if next == len(buf) {
				s.scanned = at
				return 0
			}
			if buf[next] == '\n' {
				next++
			}
		}
		if blank {
			*s = Splitter{}
			return next
		}
		*s = Splitter{line: next, scanned: next, afterCR: buf[next-1] == '\r'}
	}
}

// lineEnd returns the index of the first CR or LF from start on, or len(buf).
// It searches in windows so that a stream with no LF still takes linear time.
func lineEnd(buf []byte, start int) int {
	const window = 1024
	for ; start < len(buf); start += window {
		part := buf[start:min(start+window, len(buf))]
		if part[0] == '\n' {
			return start
		}
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return len(buf)
}

// Events yields the events of r, whose Raw fields add up to its bytes. A last
// event with no closing blank line is yielded too. An event is valid only until
// the next one. A read error, or [bufio.ErrTooLong] for an event over maxSize
// bytes, is yielded last.
func Events(r io.Reader, maxSize int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		var splitter Splitter
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, maxSize)
		scanner.Split(func(buf []byte, atEOF bool) (int, []byte, error) {
			n := splitter.Split(buf)
			if n == 0 && atEOF && scanner.Err() == nil {
				n, splitter = len(buf), Splitter{}
			}
			if n == 0 {
				return 0, nil, nil
			}
			return n, buf[:n], nil
		})
		for scanner.Scan() {
			if !yield(Parse(scanner.Bytes()), nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(Event{}, err)
		}
	}
}
