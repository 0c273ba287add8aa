package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// A preset is what is known about a provider. It never holds or finds a key.
type preset struct {
	name, alias string

	// The base URL is server + layout.path, or else comes from locate.
	server string
	locate func(getenv func(string) string) (string, error)
	layout layout

	keyHeader, nativeKeyHeader string
	capField                   string // if not max_tokens
	onlyCapField               bool   // it ignores max_completion_tokens
	noUsageOption              bool   // do not add stream_options: usage comes anyway, or the option may be refused
	keyless                    bool   // a local server, usually run without a key, and taken to store no response
	prefillsChat               bool   // can carry on a chat request's last assistant message
	trust                      trust
}

// trust says where a preset's server is known to report a token cap as one.
// At another address than its own, a preset may stand for an imitation.
type trust uint8

const (
	trustNowhere trust = iota
	trustAtOwnAddress
	trustAnywhere
)

var presets = []preset{
	{name: "openai", server: "https://api.openai.com", layout: v1, capField: "max_completion_tokens", trust: trustAtOwnAddress},
	{
		name: "azure", locate: locateAzure, keyHeader: "api-key", capField: "max_completion_tokens", trust: trustAnywhere,
		layout: layout{path: "/openai/v1", native: []string{"/openai", "/anthropic"}},
	},
	{
		name: "anthropic", server: "https://api.anthropic.com", nativeKeyHeader: "x-api-key", trust: trustAtOwnAddress,
		layout: layout{path: "/v1", onlyChatIsCompatible: true},
	},
	{
		name: "gemini", server: "https://generativelanguage.googleapis.com", nativeKeyHeader: "x-goog-api-key", trust: trustAtOwnAddress,
		layout: layout{
			path:          "/v1beta/openai",
			native:        []string{"/v1beta", "/v1alpha", "/v1/interactions", "/upload", "/download"},
			nativeMethods: true,
		},
	},
	{
		name: "vertex", locate: locateVertex, keyHeader: "Authorization", trust: trustAtOwnAddress,
		layout: layout{native: []string{"/v1/projects", "/v1/publishers", "/v1beta1"}},
	},
	{
		name: "bedrock", locate: locateBedrock, keyHeader: "Authorization", trust: trustAtOwnAddress,
		layout: layout{path: "/openai/v1", native: []string{"/model", "/guardrail", "/async-invoke", "/anthropic"}},
	},
	{
		name: "cohere", server: "https://api.cohere.ai", noUsageOption: true,
		layout: layout{
			path: "/compatibility/v1", nativeHost: "api.cohere.com",
			native: []string{
				"/v2", "/v1/check-api-key", "/v1/classify", "/v1/connectors", "/v1/datasets", "/v1/detokenize", "/v1/embed",
				"/v1/embed-jobs", "/v1/finetuning", "/v1/generate", "/v1/rerank", "/v1/summarize", "/v1/tokenize",
			},
			nativeExactly: "/v1/chat",
		},
	},
	{name: "mistral", server: "https://api.mistral.ai", layout: v1, noUsageOption: true},
	{name: "deepseek", server: "https://api.deepseek.com", onlyCapField: true, layout: layout{native: []string{"/anthropic"}}},
	{name: "groq", server: "https://api.groq.com", layout: layout{path: "/openai/v1"}},
	{name: "xai", server: "https://api.x.ai", layout: v1},
	{name: "openrouter", server: "https://openrouter.ai", layout: layout{path: "/api/v1"}, noUsageOption: true},
	{name: "together", server: "https://api.together.xyz", layout: v1},
	{name: "fireworks", server: "https://api.fireworks.ai", layout: layout{path: "/inference/v1"}},
	{name: "cerebras", server: "https://api.cerebras.ai", layout: v1, noUsageOption: true},
	{name: "perplexity", server: "https://api.perplexity.ai", layout: layout{unversionedChat: true}, noUsageOption: true},
	{name: "moonshot", server: "https://api.moonshot.ai", layout: layout{path: "/v1", native: []string{"/anthropic"}}},
	{
		name: "zai", server: "https://api.z.ai", noUsageOption: true,
		layout: layout{path: "/api/paas/v4", native: []string{"/api/anthropic"}},
	},
	{
		name: "dashscope", server: "https://dashscope-intl.aliyuncs.com",
		layout: layout{path: "/compatible-mode/v1", native: []string{"/apps/anthropic"}},
	},
	{name: "huggingface", server: "https://router.huggingface.co", layout: v1},
	{name: "ollama", onlyCapField: true, server: "http://localhost:11434", layout: layout{path: "/v1", native: []string{"/api"}}, keyless: true},
	{name: "vllm", server: "http://localhost:8000", layout: v1WithTokenizer, keyless: true, prefillsChat: true},
	{name: "sglang", server: "http://localhost:30000", layout: v1, keyless: true, prefillsChat: true},
	{name: "llama.cpp", alias: "llamacpp", server: "http://localhost:8080", layout: v1WithTokenizer, keyless: true, prefillsChat: true},
	{name: "lmstudio", server: "http://localhost:1234", layout: v1, keyless: true},
	{name: "tgi", server: "http://localhost:3000", layout: v1, keyless: true},
}

var (
	v1              = layout{path: "/v1"}
	v1WithTokenizer = layout{path: "/v1", native: []string{"/tokenize", "/detokenize"}}
)

func locateAzure(getenv func(string) string) (string, error) {
	endpoint := strings.TrimRight(getenv("AZURE_OPENAI_ENDPOINT"), "/")
	if endpoint == "" {
		return "", errors.New("the azure preset needs base_url, such as https://RESOURCE.openai.azure.com/openai/v1, or the variable AZURE_OPENAI_ENDPOINT")
	}
	if strings.Contains(endpoint+"/", "/openai/") {
		return endpoint, nil
	}
	return endpoint + "/openai/v1", nil
}

func locateVertex(getenv func(string) string) (string, error) {
	location := cmp.Or(getenv("GOOGLE_CLOUD_LOCATION"), "global")
	var server string
	switch location {
	case "global":
		server = "https://aiplatform.googleapis.com"
	case "us", "eu": // each spans several regions
		server = "https://aiplatform." + location + ".rep.googleapis.com"
	default:
		server = "https://" + location + "-aiplatform.googleapis.com"
	}
	project := getenv("GOOGLE_CLOUD_PROJECT")
	if project == "" {
		return server, nil // callers name their project in the path
	}
	return server + "/v1/projects/" + project + "/locations/" + location + "/endpoints/openapi", nil
}

func locateBedrock(getenv func(string) string) (string, error) {
	region := cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), "us-east-1")
	return "https://bedrock-runtime." + region + ".amazonaws.com/openai/v1", nil
}

func (p preset) baseURL(getenv func(string) string) (*url.URL, error) {
	if p.locate == nil {
		return parseBaseURL(p.server + p.layout.path)
	}
	text, err := p.locate(getenv)
	if err != nil {
		return nil, err
	}
	base, err := parseBaseURL(text)
	if err != nil {
		return nil, fmt.Errorf("the %s preset's URL, made from the environment: %w", p.name, err)
	}
	return base, nil
}

// trustsStop returns the default of trust_stop.
func (p preset) trustsStop(atOwnAddress bool) bool {
	return p.trust == trustAnywhere || p.trust == trustAtOwnAddress && atOwnAddress
}

// findPreset ignores case. It returns the zero preset if there is none of that name.
func findPreset(name string) preset {
	for _, p := range presets {
		if strings.EqualFold(name, p.name) || p.alias != "" && strings.EqualFold(name, p.alias) {
			return p
		}
	}
	return preset{}
}

func presetNames() (names []string) {
	for _, p := range presets {
		names = append(names, p.name)
		if p.alias != "" {
			names = append(names, p.alias)
		}
	}
	return names
}
