//go:build !portable

package jsonscan

// skipEscapedQuotes returns how many bytes after the first two of s are sure to hold no
// quote that ends a string.
//
// Tool results have an escaped quote every 40 bytes or so, and a search that stops at each
// takes a quarter of a large call's CPU. This one passes over them, 16 bytes at a time.
//
//go:noescape
func skipEscapedQuotes(s string) int
