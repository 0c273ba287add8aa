package dialect

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// maxReport bounds what is copied out of a provider's error.
const maxReport = 8 << 10

// ReadError reads an error body in any provider's shape, or in none. status is
// the HTTP status; with 0, the error's own is taken if it has one.
func ReadError(status int, doc jsonscan.Value) normalize.Report {
	report := normalize.Report{Status: status}
	for _, item := range doc.Items() { // Gemini sometimes wraps it in an array
		doc = item
		break
	}
	if !doc.IsObject() {
		report.Message = clip(doc.Raw)
		return report
	}
	var texts []string
	for _, object := range [...]jsonscan.Value{doc.Get("error"), doc} {
		if !object.IsObject() {
			continue
		}
		fields := gjson.Parse(object.Raw)
		for _, path := range [...]string{
			"code", "status", "status_code", "http_status_code", "type", "error_type", "__type", "innererror.code", "metadata.error_type",
			"details.#.reason", "details.#.violations.#.quotaId",
		} {
			addCodes(&report, fields.Get(path), 2)
		}
		for _, path := range [...]string{"message", "Message", "error", "detail", "metadata.raw"} {
			if text := fields.Get(path); text.Type == gjson.String {
				texts = append(texts, clip(text.Str))
			}
		}
		if wait, err := time.ParseDuration(fields.Get("details.#(retryDelay).retryDelay").Str); err == nil { // Google's RetryInfo
			report.RetryAfter = wait
		}
		for _, name := range [...]string{"n_prompt_tokens", "n_ctx"} { // llama.cpp
			if n := fields.Get(name); n.Type == gjson.Number {
				texts = append(texts, name+"="+clip(n.Raw))
			}
		}
	}
	report.Message = strings.Join(texts, "\n")
	return report
}

// addCodes adds the words in a value, going at most depth arrays deep.
func addCodes(report *normalize.Report, v gjson.Result, depth int) {
	const maxCodes = 32
	switch {
	case len(report.Codes) >= maxCodes:
	case v.IsArray() && depth > 0:
		v.ForEach(func(_, item gjson.Result) bool {
			addCodes(report, item, depth-1)
			return true
		})
	case v.Type == gjson.String, v.Type == gjson.Number:
		code := clip(v.String())
		report.Codes = append(report.Codes, code)
		if n, err := strconv.Atoi(code); err == nil && report.Status == 0 && n >= 400 && n <= 599 {
			report.Status = n
		}
	}
}

func clip(text string) string {
	return strings.Clone(text[:min(len(text), maxReport)])
}

// isFlatError tells an error with no error member, such as Cerebras's, from a
// status remark. Both are an object with a message.
func isFlatError(doc jsonscan.Value) bool {
	status := doc.Member("status").Text()
	return status == "error" || status == "failed" || doc.Member("param").Exists() ||
		strings.Contains(doc.Member("type").Text(), "error") || ReadError(0, doc).Status != 0
}

// isWrappedError reports whether doc is an error in an array, as Gemini sends some.
func isWrappedError(doc jsonscan.Value) bool { return doc.IsArray() && hasContent(doc.Get("0.error")) }

// hasFault reports whether an object has an error or is one.
func hasFault(doc jsonscan.Value) (found bool) {
	doc.Each(func(key string, v jsonscan.Value) {
		found = found || key == "error" && hasContent(v) || (key == "object" || key == "type") && v.Raw == `"error"`
	})
	return found
}

// readFault records the error in an object that [hasFault], and reports whether it did.
func (r *Response) readFault(doc jsonscan.Value) bool {
	found := hasFault(doc)
	if found {
		r.fail(ReadError(0, doc))
	}
	return found
}

// fault notes an event that is the provider's own error. raised says that clients
// take it as one. codes are any names for it that stand outside doc.
func (r *Response) fault(e *Event, doc jsonscan.Value, raised bool, codes ...string) {
	report := ReadError(0, doc)
	report.Codes = append(report.Codes, codes...)
	r.fail(report)
	e.Kind, e.Error = Fault, SilentError
	if raised {
		e.Error = RaisedError
	}
}
