package dialect

import (
	"net/http"
	"path"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// ForPoll returns the API whose stored response a request reads or cancels, and
// that response's id as the path has it. The API is nil for any other request.
func ForPoll(method, requestPath string) (api *API, id string) {
	requestPath, cancels := strings.CutSuffix(requestPath, "/cancel")
	if cancels && method != http.MethodPost || !cancels && method != http.MethodGet {
		return nil, ""
	}
	parent, id := path.Split(requestPath)
	api = ForPath(strings.TrimSuffix(parent, "/"))
	if api != responsesAPI && api != interactionsAPI {
		return nil, ""
	}
	return api, id
}

// EndedIn returns the response that a poll's body is, or that one of its events
// holds, if that response has ended.
func EndedIn(data []byte) (response []byte, ended bool) {
	doc := jsonscan.Of(data)
	if inner := doc.Member("response"); inner.IsObject() {
		doc = inner
	} else if doc.Member("type").Exists() || doc.Member("event_type").Exists() {
		return nil, false // the status of any other event is not that of a whole response
	}
	if status := doc.Member("status").Text(); status == "" || status == "queued" || status == "in_progress" || !doc.Closed() {
		return nil, false
	}
	return []byte(doc.Raw), true
}
