package dialect

import "github.com/finishline/finishline/internal/jsonscan"

// APIs lists every API. Where two claim a path or share a name, the earlier one has it.
var APIs = []*API{
	Chat,
	completionsAPI,
	responsesAPI,
	anthropicAPI,
	Invoke,
	geminiAPI,
	interactionsAPI,
	cohereAPI,
	bedrockAPI,
	ollamaAPI,
}

// ForPath returns the API that a POST to this path calls, or nil.
func ForPath(path string) *API {
	return first(func(api *API) bool { return api.Claims(path) })
}

// Named returns the API with this name, or nil.
func Named(name string) *API {
	return first(func(api *API) bool { return api.Name == name })
}

// Recognise returns the API that a body or a named event belongs to, or nil.
func Recognise(name string, doc jsonscan.Value) *API {
	return first(func(api *API) bool { return api.Recognises(name, doc) })
}

func first(fits func(*API) bool) *API {
	for _, api := range APIs {
		if fits(api) {
			return api
		}
	}
	return nil
}
