package dialect

import "strings"

// Caller is what a client needs of a stream, where no one shape serves all. The zero value
// suits the SDKs: a failed stream gets an error event and a broken connection, since some
// notice only the one and some only the other.
type Caller struct {
	// RetriesCleanEnd says that the client retries a stream that ends properly with no reason,
	// and does worse when the connection breaks.
	RetriesCleanEnd bool
	// NoErrorEvent says that it also does worse after an error event.
	NoErrorEvent bool
	// BareError says that it sees an error only as JSON with no "data:" before it.
	BareError bool
	// CountsOnlyContent says that its time-out is reset only by a delta that has a content member.
	CountsOnlyContent bool
}

var callers = []struct {
	agent, api string
	Caller
}{
	// Gemini CLI exits at a broken connection, and skips an error in a data line.
	{"GeminiCLI", "gemini", Caller{RetriesCleanEnd: true, BareError: true}},
	// After an error or a broken connection, Qwen Code has the model go on, and reports only the second half.
	{"QwenCode/", "chat", Caller{RetriesCleanEnd: true, NoErrorEvent: true}},
	{"ai-sdk/openai/", "chat", Caller{CountsOnlyContent: true}},
}

// CallerOf returns what a client of the API needs, by its User-Agent.
func (api *API) CallerOf(userAgent string) Caller {
	for _, known := range callers {
		if known.api == api.Name && strings.Contains(userAgent, known.agent) {
			return known.Caller
		}
	}
	return Caller{}
}
