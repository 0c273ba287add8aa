package fakellm

import "slices"

// A Recording is one exchange with a real server, and what the proxy must make
// of it. The tests in e2e write recordings, and those in proxy replay them.
type Recording struct {
	Name   string `yaml:"name"`
	Preset string `yaml:"preset"`
	// Outcome is the invocation's status, then any stop reason, error code and reason.
	Outcome string `yaml:"outcome"`
	// Edit is text that the proxy must write. With none, the caller gets Body byte for byte.
	Edit string `yaml:"edit,omitempty"`

	Path    string `yaml:"path"`
	Request string `yaml:"request"`

	Status      int    `yaml:"status"` // 0 if the server sent no head
	ContentType string `yaml:"content_type"`
	Body        string `yaml:"body"`
	// Broken says that the connection closed before the end of the HTTP body.
	Broken bool `yaml:"broken,omitempty"`
}

// Script plays the response again, in parts of this many bytes.
func (r Recording) Script(partSize int) Script {
	script := Script{Status: r.Status, ContentType: r.ContentType, Parts: slices.Collect(slices.Chunk([]byte(r.Body), partSize))}
	switch {
	case r.Status == 0:
		script.End = Drop
	case r.Broken:
		script.End = FIN
	}
	return script
}
