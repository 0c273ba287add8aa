package request

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// WithModel returns the request's body with another model, unless only its path names one.
func (r *Request) WithModel(body []byte, model string) []byte {
	if !r.modelInBody && r.Model != "" {
		return body
	}
	return splice.SetPath(body, "model", string(jsonscan.AppendQuoted(nil, model)))
}

// modelPlaces find the model in the paths of Google, Bedrock and Azure.
var modelPlaces = []*regexp.Regexp{
	regexp.MustCompile(`/models/([^/]+)(?::|%3[Aa])[A-Za-z]+$`),
	regexp.MustCompile(`/model/(.+)/(?:converse|invoke)[a-z-]*$`),
	regexp.MustCompile(`/deployments/([^/]+)/`),
}

// PathWithModel returns a call's path with another model, if it names one.
func PathWithModel(path, model string) string {
	for _, place := range modelPlaces {
		if at := place.FindStringSubmatchIndex(path); at != nil {
			return path[:at[2]] + url.PathEscape(strings.TrimPrefix(model, "models/")) + path[at[3]:]
		}
	}
	return path
}
