package main

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

// blankStamp is the text of each event in a timed workload. The mock overwrites
// its digits with the time of sending, and the caller puts them back before it
// compares the body.
const blankStamp = "@0000000000000000000"

// stamped returns a copy of event with now in its stamp, or event if it has none.
func stamped(event []byte, now time.Time) []byte {
	return bytes.Replace(event, []byte(blankStamp), fmt.Appendf(nil, "@%019d", now.UnixNano()), 1)
}

// takeStamp returns the time in event's stamp, and blanks the stamp.
func takeStamp(event []byte) (time.Time, error) {
	at := bytes.IndexByte(event, '@')
	if at < 0 || len(event) < at+len(blankStamp) {
		return time.Time{}, fmt.Errorf("no time stamp in %q", event)
	}
	nanos, err := strconv.ParseInt(string(event[at+1:at+len(blankStamp)]), 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("reading a time stamp: %w", err)
	}
	copy(event[at:], blankStamp)
	return time.Unix(0, nanos), nil
}
