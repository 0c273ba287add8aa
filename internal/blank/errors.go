package blank

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// isError reports whether a frame of a successful response, or the start of one, looks like an
// error in any provider's shape. It knows no API, since most routes have none. onlyJSON says that
// an answer would be JSON.
func isError(f frame.Frame, onlyJSON bool) bool {
	if at := bytes.IndexByte(f.Raw, '{'); f.Last && at >= 0 { // an unfinished element that only ends in a bracket
		f.Data = f.Raw[at:]
	}
	doc := jsonscan.Of(f.Data)
	switch {
	case f.Fault, namesError(string(f.Name)):
		return true
	case doc.IsObject(), doc.IsArray():
		const depth = 3 // as in choices[0].delta.error
		return hasError(gjson.Parse(doc.Raw), depth)
	}
	raw := bytes.TrimSpace(f.Raw)
	isComment := f.Data == nil && bytes.HasPrefix(raw, []byte(":"))
	return onlyJSON && !isComment || bytes.HasPrefix(raw, []byte("error:")) // llama.cpp has that field
}

func namesError(name string) bool {
	return strings.Contains(name, "error") || strings.HasSuffix(name, "failed") || strings.HasSuffix(name, "Exception")
}

// hasError looks only where providers put errors, and so not in a tool call's arguments or a schema.
func hasError(doc gjson.Result, depth int) (found bool) {
	doc.ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "error", "errors", "last_error", "param", "detail":
			found = jsonscan.Value{Raw: value.Raw}.Filled()
		case "type", "__type", "object", "event_type", "finish_reason":
			found = namesError(value.Str)
		case "code", "status", "status_code":
			found = namesError(value.Str) || value.Int() >= 400
		case "", "choices", "delta", "response", "interaction", "base_resp": // an array's items have no name
			found = depth > 0 && value.Type == gjson.JSON && hasError(value, depth-1)
		}
		return !found
	})
	return found
}
