package config

import (
	"slices"
	"strings"
	"testing"
)

// destination writes a target as its URL, and "native" before it if it is.
func destination(t *testing.T, p *Provider, rest string) string {
	t.Helper()
	target := p.Target(rest)
	if !slices.Contains(p.Origins(), target.Origin) {
		t.Errorf("%s is not among %v", target.Origin, p.Origins())
	}
	scheme, _, _ := strings.Cut(target.Origin, "://")
	url := scheme + "://" + target.Host + target.Prefix + target.Rest
	if target.Native {
		return "native " + url
	}
	return url
}

func TestPresetRoutes(t *testing.T) {
	const (
		google  = "https://generativelanguage.googleapis.com"
		vertex  = "https://us-east5-aiplatform.googleapis.com"
		bedrock = "https://bedrock-runtime.eu-west-1.amazonaws.com"
	)
	r := providerReader{providers: mustParse(t, "", Overrides{}, env{
		"AZURE_OPENAI_ENDPOINT": "https://r.openai.azure.com/", "AWS_REGION": "eu-west-1",
		"GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": "us-east5",
	}).Providers}
	for path, want := range map[string]string{
		"openai/v1/responses":                       "https://api.openai.com/v1/responses",
		"groq/chat/completions":                     "https://api.groq.com/openai/v1/chat/completions",
		"groq/v1/chat/completions":                  "https://api.groq.com/openai/v1/chat/completions",
		"groq/openai/v1/chat/completions":           "https://api.groq.com/openai/v1/chat/completions",
		"perplexity/v1/chat/completions":            "https://api.perplexity.ai/chat/completions",
		"perplexity/v1/responses":                   "https://api.perplexity.ai/v1/responses",
		"llamacpp/v1/completions":                   "http://localhost:8080/v1/completions",
		"llama.cpp/v1/completions":                  "http://localhost:8080/v1/completions",
		"anthropic/v1/messages":                     "native https://api.anthropic.com/v1/messages",
		"anthropic/models":                          "native https://api.anthropic.com/v1/models",
		"anthropic/v1/chat/completions":             "https://api.anthropic.com/v1/chat/completions",
		"gemini/v1/chat/completions":                google + "/v1beta/openai/chat/completions",
		"gemini/v1/models":                          google + "/v1beta/openai/models",
		"gemini/v1beta/openai/chat/completions":     google + "/v1beta/openai/chat/completions",
		"gemini/v1beta/models/m:generateContent":    "native " + google + "/v1beta/models/m:generateContent",
		"gemini/v1/models/m:generateContent":        "native " + google + "/v1/models/m:generateContent",
		"gemini/v1beta/interactions":                "native " + google + "/v1beta/interactions",
		"gemini/upload/v1beta/files":                "native " + google + "/upload/v1beta/files",
		"cohere/v2/chat":                            "native https://api.cohere.com/v2/chat",
		"cohere/v1/chat/completions":                "https://api.cohere.ai/compatibility/v1/chat/completions",
		"cohere/v1/chat":                            "native https://api.cohere.com/v1/chat",
		"cohere/v1/tokenize":                        "native https://api.cohere.com/v1/tokenize",
		"cohere/v1/embed-jobs/7":                    "native https://api.cohere.com/v1/embed-jobs/7",
		"cohere/v1/embeddings":                      "https://api.cohere.ai/compatibility/v1/embeddings",
		"bedrock/anthropic/v1/messages":             "native " + bedrock + "/anthropic/v1/messages",
		"azure/anthropic/v1/messages":               "native https://r.openai.azure.com/anthropic/v1/messages",
		"deepseek/anthropic/v1/messages":            "native https://api.deepseek.com/anthropic/v1/messages",
		"moonshot/anthropic/v1/messages":            "native https://api.moonshot.ai/anthropic/v1/messages",
		"zai/api/anthropic/v1/messages":             "native https://api.z.ai/api/anthropic/v1/messages",
		"dashscope/apps/anthropic/v1/messages":      "native https://dashscope-intl.aliyuncs.com/apps/anthropic/v1/messages",
		"vllm/tokenize":                             "native http://localhost:8000/tokenize",
		"ollama/api/chat":                           "native http://localhost:11434/api/chat",
		"ollama/chat/completions":                   "http://localhost:11434/v1/chat/completions",
		"bedrock/model/a%3A0/converse":              "native " + bedrock + "/model/a%3A0/converse",
		"bedrock/models":                            bedrock + "/openai/v1/models",
		"vertex/v1/projects/q/x:rawPredict":         "native " + vertex + "/v1/projects/q/x:rawPredict",
		"vertex/v1/chat/completions":                vertex + "/v1/projects/p/locations/us-east5/endpoints/openapi/chat/completions",
		"azure/v1/responses":                        "https://r.openai.azure.com/openai/v1/responses",
		"azure/openai/v1/responses":                 "https://r.openai.azure.com/openai/v1/responses",
		"azure/openai/deployments/d/chat/something": "native https://r.openai.azure.com/openai/deployments/d/chat/something",
	} {
		name, rest, _ := strings.Cut(path, "/")
		equal(t, path, destination(t, r.provider(name), "/"+rest), want)
	}
}

func TestRoutesUnderABaseURL(t *testing.T) {
	for _, c := range [][4]string{ // preset, base_url, request, destination
		{"", "http://h/v1/", "/v1/chat/completions", "http://h/v1/chat/completions"},
		{"", "http://h/two", "/v1", "http://h/two"},
		{"", "http://h/two", "/v1beta/x", "http://h/two/v1beta/x"},
		{"", "http://h/a%2Fb", "/c%2Fd", "http://h/a%2Fb/c%2Fd"},
		{"", "http://h/", "/v1/chat/completions", "http://h/v1/chat/completions"},
		{"", "http://h", "", "http://h/"},
		{"anthropic", "http://h", "/v1/messages", "native http://h/v1/messages"},
		{"cohere", "http://h/gw/compatibility/v1", "/v2/chat", "native http://h/gw/v2/chat"},
		{"gemini", "http://h/v1beta", "/v1beta/interactions", "native http://h/v1beta/interactions"},
		{"gemini", "http://h/v1", "/v1beta/interactions", "native http://h/v1beta/interactions"},
		{"gemini", "http://h/gw", "/v1beta/interactions", "native http://h/gw/v1beta/interactions"},
		{"ollama", "http://h:1/v1", "/api/chat", "native http://h:1/api/chat"},
		{"ollama", "http://h/api/llm/v1", "/api/chat", "native http://h/api/llm/api/chat"},
		{"azure", "http://h/openai/deployments/d", "/v1/chat/completions", "http://h/openai/deployments/d/chat/completions"},
		{"azure", "http://h/openai/deployments/d", "/openai/v1/responses", "http://h/openai/v1/responses"},
		{"bedrock", "http://h/gw/openai/v1", "/anthropic/v1/messages", "native http://h/gw/anthropic/v1/messages"},
		{"azure", "http://h/anthropic/v1", "/v1/messages", "http://h/anthropic/v1/messages"},
		{"azure", "http://h/anthropic/v1", "/anthropic/v1/messages", "native http://h/anthropic/v1/messages"},
		{"deepseek", "https://api.deepseek.com/beta", "/anthropic/v1/messages", "native https://api.deepseek.com/anthropic/v1/messages"},
		{"zai", "https://api.z.ai/api/coding/paas/v4", "/api/anthropic/v1/messages", "native https://api.z.ai/api/anthropic/v1/messages"},
		{"perplexity", "http://h", "/v1/chat/completions", "http://h/v1/chat/completions"},
	} {
		p := mustParse(t, at(c[1])+"    preset: "+c[0], Overrides{}, nil).Default
		equal(t, strings.Join(c[:3], " "), destination(t, p, c[2]), c[3])
	}
}

func TestVertexHosts(t *testing.T) {
	for location, want := range map[string]string{
		"":            "aiplatform.googleapis.com",
		"us":          "aiplatform.us.rep.googleapis.com",
		"eu":          "aiplatform.eu.rep.googleapis.com",
		"us-central1": "us-central1-aiplatform.googleapis.com",
	} {
		p := mustParse(t, "providers: {vertex: }", Overrides{}, env{"GOOGLE_CLOUD_LOCATION": location}).Default
		equal(t, location, p.Target("/v1/projects/p").Host, want)
	}
}

func TestOrigin(t *testing.T) {
	for url, want := range map[string]Target{
		"HTTPS://Example.com/x?api-version=1": {Origin: "https://example.com:443", Host: "Example.com", Prefix: "/x", Rest: "/y", Query: "api-version=1"},
		"http://[::1]":                        {Origin: "http://[::1]:80", Host: "[::1]", Rest: "/y"},
		"http://my_service:81":                {Origin: "http://my_service:81", Host: "my_service:81", Rest: "/y"},
	} {
		equal(t, url, mustParse(t, "", Overrides{Upstream: url}, nil).Default.Target("/y"), want)
	}
}
