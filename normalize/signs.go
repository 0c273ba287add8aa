package normalize

import (
	"regexp"
	"strings"
)

// A sign shows a cause when the status is within its range and one of its
// codes or phrases is found. A part that is left out asks for nothing.
type sign struct {
	cause  Cause
	preset string // the only preset for which it holds
	within [2]int
	codes  *regexp.Regexp
	phrase *regexp.Regexp
}

func only(status int) [2]int { return [2]int{status, status} }

// codes matches any of these lower-case patterns as a whole word.
func codes(list string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(strings.Fields(list), "|") + ")$")
}

// phrases matches any of these lower-case patterns anywhere in a message.
func phrases(list ...string) *regexp.Regexp {
	return regexp.MustCompile("(?s)" + strings.Join(list, "|"))
}

// signs are tried in order. An error that shows none is Unavailable.
var signs = []sign{
	// These quote the MCP server, whose bad key or rate limit is not the provider's.
	{cause: MCPFailed, codes: codes(`external_connector_error response\.mcp_list_tools\.failed`),
		phrase: phrases(`retrieving tool list from mcp server`, `while communicating with mcp server`, `authorization token for mcp server`)},

	// Groq refuses, as a bad request, a call that its model got wrong.
	{cause: BrokenCall, codes: codes(`tool_use_failed`)},

	// DashScope gives its per-minute limit the code and words of OpenAI's spent
	// quota. Behind a gateway, only the link to its manual tells them apart.
	{cause: QuotaSpent, phrase: phrases(`free allocated quota exceeded`)},
	{cause: Throttled, preset: "dashscope", codes: codes(`insufficient_quota`)},
	{cause: Throttled, phrase: phrases(`model-studio/error-code#token-limit`)},

	// A spent quota comes before rate limits, since most providers send it as 429.
	// Its wording is no guide: Gemini's per-minute limit also says "exceeded your
	// current quota", and only its quota id tells the daily one apart.
	{cause: QuotaSpent, within: only(402)},
	{cause: QuotaSpent, codes: codes(`insufficient_quota credit_balance_exhausted billing_error billing_hard_limit_reached
		organization_spend_limit_exceeded project_spend_limit_exceeded organization_usage_limit_exceeded
		exceeded_current_quota_error servicequotaexceeded(exception)? \w*perday.*`),
		phrase: phrases(`credit balance is too low`, `insufficient balance`, `specified (workspace )?api usage limits`,
			`used all available credits`)},

	// Bedrock and Moonshot send these overloads as 429, and Groq as 498.
	{cause: Unavailable, codes: codes(`overloaded_error engine_overloaded_error modelnotready(exception)? capacity_exceeded`)},

	// llama.cpp says this when the cache that its slots share is full, and the same
	// request may fit later. A prompt that can never fit has another message.
	{cause: Unavailable, phrase: phrases(`context size has been exceeded`)},

	// Rate limits come before overflow: Bedrock's says "too many tokens", and
	// Groq's is a 413.
	{cause: Throttled, within: only(429)},
	{cause: Throttled, codes: codes(`rate_limit(_exceeded|_error)? ratelimitreached resource_exhausted throttling(exception)? too_many_requests`),
		phrase: phrases(`tokens per minute`, `too many tokens, please wait`, `rate limit (reached|exceeded)`)},

	{cause: Filtered, codes: codes(`content_filter responsibleaipolicyviolation content_policy_violation invalid_prompt bio_policy
		cyber_policy misalignment_policy_violation image_content_policy_violation data_?inspection_?failed 1301`),
		phrase: phrases(`blocked by content filtering policy`)},
	{cause: Filtered, within: only(403), phrase: phrases(`requires moderation`, `was flagged`)},

	{cause: ContextOverflow, codes: codes(`context_length_exceeded exceed_context_size_error too_many_prompt_tokens too_many_tokens 1261
		model_max_prompt_tokens_exceeded`),
		phrase: phrases(
			`maximum context length`, `configured limit of [\d,]+ tokens`, `exceeds? the context window`,
			`prompt (is )?too long`, `exceed context limit`, `input token count.*exceeds the maximum`,
			`input is too long`, `input tokens exceeded`, `reduce the length of the messages`,
			`(greater|longer) than the (model's )?context length`, `too many tokens:`, `size limit exceeded by \d+ tokens`,
			`maximum prompt length is`, `current length is \d+ while limit is`, `exceeded model token limit`,
			`range of input length should be`, `prompt exceeds max length`, `exceeded max context length`,
			`exceeds the available context size`, `context window exceeds limit`, `exceeds the context length`,
			`n_keep.{0,16}>= ?n_ctx`, `prompt token count of [\d,]+ exceeds the limit`,
			`context length (is|of) only`, `longer than the maximum model length`, `input token count is \d+ but`,
			"must be <= \\d+\\. given: \\d+ `inputs` tokens", `must have less than \d+ tokens`)},

	{cause: KeyUnavailable, within: only(401)},
	{cause: KeyUnavailable, within: only(498)}, // Cohere
	{cause: KeyUnavailable, codes: codes(`invalid_api_key wrong_api_key authentication_error api_key_invalid unauthenticated
		accessdenied(exception)? unrecognizedclient(exception)? expiredtoken(exception)?
		(invalid|incomplete)signature(exception)? missingauthenticationtoken(exception)?`),
		phrase: phrases(`incorrect api key`, `invalid api key`, `api key (is )?(not valid|expired)`, `check the api-key`)},
	{cause: KeyUnavailable, within: only(403), phrase: phrases(`unregistered callers`, `security token`, `authentication failed`)},

	{cause: MediaRejected, codes: codes(`invalid_image(_format|_mode|_url)? invalid_base64_image image_too_(large|small)
		image_file_too_large image_parse_error image_file_not_found empty_image_file unsupported_image_media_type
		failed_to_download_image unsupported_file invalid_request_audio multimodal_not_enabled`),
		phrase: phrases(
			`image\.source`, `image exceeds`, `could not process image`, `does not match the provided media type`,
			`unable to process input image`, `unsupported mime type`, `image: unknown format`,
			`failed to load image or audio`, `download multimodal file`,
			`((image|audio|video) (input|content)|image_url) is not (supported|enabled)`,
			`is not a multimodal model`, `features vision not support`, `multimodal data is corrupted`,
			`does(n't| not) support (the )?(multimodal|(image|image_url|audio|video|document) content)`)},

	{cause: Malformed, within: [2]int{300, 399}},
	{cause: Unavailable, within: only(408)},
	{cause: Unavailable, codes: codes(`modelstreamerror(exception)?`)},
	{cause: Rejected, within: [2]int{400, 499}},
	{cause: Unavailable, within: [2]int{500, 599}},

	// Inside a 200 there is often no status, and only the type says whose fault it is.
	{cause: Rejected, codes: codes(`invalid_request(_error)? invalid_argument validation(exception)? (model_)?not_found(_error)?
		permission_(error|denied) failed_precondition request_too_large data_residency_mismatch`)},
}

// numberPatterns each capture one number from an overflow message.
type numberPatterns []*regexp.Regexp

// numbers compiles patterns in which # stands for the number.
func numbers(list ...string) (compiled numberPatterns) {
	for _, pattern := range list {
		compiled = append(compiled, regexp.MustCompile(strings.Replace(pattern, "#", `(\d+(?:,\d{3})*)`, 1)))
	}
	return compiled
}

var (
	// vLLM's "at least N input tokens" is derived from the window, and a
	// "requested N" alone includes the output, so neither is taken as the input.
	inputTokens = numbers(
		`resulted in # tokens`, `\(# in the messages`, `\(# in your prompt`, `too long: # tokens >`, `context limit: # \+`,
		`input token count \(#\)`, `- received #`, `prompt contains # (?:input )?tokens`, `request (?:contains|has) # (?:input )?tokens`,
		`input \(# tokens\)`, `current length is #`, `given: #`, `n_prompt_tokens=#`,
		`\(# of text input`, `you passed # input tokens`, `prompt \(length #\)`, `input token count is #`,
		`n_keep(?:: | \()#`, `prompt token count of #`)
	windowTokens = numbers(
		`maximum context length is # tokens`, `configured limit of # tokens`, `tokens > # maximum`, `context limit: \d+ \+ \d+ > #`,
		`tokens allowed \(?#`, `cannot exceed #`, `limit for this model is #`, `model with # maximum context length`,
		`maximum prompt length is #`, `context length \(# tokens\)`, `while limit is #`, `model token limit: #`,
		`should be \[1, ?#\]`, `must be <= #`, `less than # tokens`, `n_ctx=#`,
		`context length (?:is|of) only #`, `maximum model length of #`, `only supports up to #`,
		`>= ?n_ctx(?:: | \()#`, `exceeds the limit of #`)
	outputTokens = numbers(
		` # (?:in|for) the completion`, ` # in the output`, `context limit: \d+ \+ #`, `requested # output tokens`, "`inputs` tokens and #",
		`tokens' is too large: #`)
)
