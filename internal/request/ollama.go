package request

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// ReadOllama is the [Reader] of Ollama's chat and generate.
func ReadOllama(r *Request, path, _ string, body jsonscan.Value) {
	r.Stream, r.capPath, r.speaker = true, "options.num_predict", byRole
	r.Completes = strings.HasSuffix(path, "/generate")
	r.readMembers(body, "messages", func(key string, v jsonscan.Value) {
		switch key {
		case "stream":
			r.Stream = v.Raw != "false"
		case "options":
			r.noteCaps(v, v.Member("num_predict"))
			r.StopSequences = v.Get("stop").Filled()
		case "format":
			if v.IsObject() || v.Text() == "json" {
				r.Promise = promised(v)
			}
		default:
			r.noteTools(key, v)
		}
	})
}
