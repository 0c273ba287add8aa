//go:build !amd64 || portable

package jsonscan

func skipEscapedQuotes(string) int { return 0 }
