package normalize

import (
	"strings"
	"testing"
)

func report(status int, codes, message string) Report {
	return Report{Status: status, Codes: strings.Fields(codes), Message: message}
}

// expect compares whole failures, which also shows that they hold no provider text.
func expect(t *testing.T, r Report, want *Failure) {
	t.Helper()
	if got := Classify(r); *got != *want {
		t.Errorf("%.200v\n got %+v\nwant %+v", r, *got, *want)
	}
}

func TestClassifyOverflow(t *testing.T) {
	for name, tt := range map[string]struct {
		report                Report
		input, window, output int64
	}{
		"OpenAI":            {report(400, "context_length_exceeded", "The maximum context length is 8192 tokens, but the messages resulted in 9001 tokens."), 9001, 8192, 0},
		"DeepSeek":          {report(400, "invalid_request_error", "Maximum context length is 4096 tokens. You requested 5200 tokens (5000 in the messages, 200 in the completion)."), 5000, 4096, 200},
		"OpenAI, newer":     {report(400, "", "Over the configured limit of 272,000 tokens: the messages resulted in 1,300,500 tokens."), 1300500, 272000, 0},
		"OpenAI, code only": {report(400, "context_length_exceeded", ""), 0, 0, 0},
		"Responses stream":  {report(0, "invalid_request_error", "The input exceeds the context window."), 0, 0, 0},
		"Anthropic":         {report(400, "invalid_request_error", "prompt is too long: 210123 tokens > 200000 maximum"), 210123, 200000, 0},
		"Anthropic, sum":    {report(400, "invalid_request_error", "input and `max_tokens` exceed context limit: 198000 + 8192 > 200000, lower one"), 198000, 200000, 8192},
		"Gemini":            {report(400, "INVALID_ARGUMENT", "Input token count (40001) exceeds the maximum number of tokens allowed (32768)."), 40001, 32768, 0},
		"Gemini, no input":  {report(400, "INVALID_ARGUMENT", "Input token count exceeds the maximum number of tokens allowed (32768)."), 0, 32768, 0},
		"Bedrock":           {report(400, "ValidationException", "Input is too long for requested model."), 0, 0, 0},
		"Bedrock, relayed":  {report(400, "", "The model said: Input Tokens Exceeded."), 0, 0, 0},
		"Groq":              {report(400, "", "You must reduce the length of the messages."), 0, 0, 0},
		"LM Studio":         {report(400, "", "The prompt to keep is greater than the context length."), 0, 0, 0},
		"Cohere":            {report(400, "", "too many tokens: the prompt cannot exceed 4081 - received 6292."), 6292, 4081, 0},
		"Cohere, excess":    {report(400, "", "size limit exceeded by 77 tokens. The limit for this model is 128000 tokens."), 0, 128000, 0},
		"Mistral":           {report(400, "", "Prompt contains 40000 tokens, too large for model with 32768 maximum context length"), 40000, 32768, 0},
		"xAI":               {report(400, "", "The maximum prompt length is 131072 but the request contains 140000 tokens."), 140000, 131072, 0},
		"OpenRouter, total": {report(400, "400", "The maximum context length is 8000 tokens, and you requested about 9500 tokens."), 0, 8000, 0},
		"vLLM":              {report(400, "", "maximum context length is 4096 tokens; you requested 100 output tokens and your prompt contains 5000 input tokens"), 5000, 4096, 100},
		"vLLM, at least":    {report(400, "", "maximum context length is 4096 tokens; you requested 100 output tokens and your prompt contains at least 3997 input tokens"), 0, 4096, 100},
		"vLLM, characters":  {report(400, "", "maximum context length is 4096 tokens; you requested 100 output tokens and your prompt contains 90000 characters"), 0, 4096, 100},
		"vLLM, passed":      {report(400, "", "You passed 4097 input tokens and requested 9 output tokens. The context length is only 4096 tokens"), 4097, 4096, 9},
		"vLLM, decoder":     {report(400, "", "The prompt (length 9000) is longer than the maximum model length of 8192."), 9000, 8192, 0},
		"vLLM, cap":         {report(400, "", "'max_tokens' is too large: 32000. The maximum context length is 4096 tokens"), 0, 4096, 32000},
		"OpenRouter, parts": {report(400, "", "The maximum context length is 8000 tokens. You asked for 9500 (9400 of text input, 100 in the output)."), 9400, 8000, 100},
		"Vertex":            {report(400, "", "the input token count is 150000 but model only supports up to 131072"), 150000, 131072, 0},
		"LM Studio, loaded": {report(400, "", "The model is loaded with context length of only 4096 tokens."), 0, 4096, 0},
		"MiniMax":           {report(400, "", "context window exceeds limit"), 0, 0, 0},
		"Together":          {report(400, "", "The input (9000 tokens) is longer than the model's context length (8192 tokens)."), 9000, 8192, 0},
		"Cerebras":          {report(400, "", "Current length is 9100 while limit is 8192"), 9100, 8192, 0},
		"Moonshot, total":   {report(400, "", "The request exceeded model token limit: 8192 (requested: 9999)"), 0, 8192, 0},
		"DashScope":         {report(400, "", "Range of input length should be [1, 30720]"), 0, 30720, 0},
		"Z.ai, code":        {report(400, "1261", ""), 0, 0, 0},
		"Z.ai":              {report(400, "", "Prompt too long"), 0, 0, 0},
		"Z.ai, newer":       {report(400, "", "Prompt exceeds max length"), 0, 0, 0},
		"llama.cpp":         {report(400, "exceed_context_size_error", "no room\nn_prompt_tokens=600\nn_ctx=512"), 600, 512, 0},
		"LM Studio, counts": {report(400, "", "It is greater than the context length (n_keep: 4843>= n_ctx: 4096)."), 4843, 4096, 0},
		"LM Studio, short":  {report(0, "", "Cannot truncate prompt with n_keep (9000) >= n_ctx (8192)"), 9000, 8192, 0},
		"LM Studio, bare":   {report(400, "", "Cannot truncate prompt with n_keep >= n_ctx"), 0, 0, 0},
		"Copilot":           {report(400, "", "prompt token count of 135355 exceeds the limit of 128000"), 135355, 128000, 0},
		"Ollama, exceeds":   {report(400, "", "the input length exceeds the context length"), 0, 0, 0},
		"TGI, sum":          {report(422, "", "the total must be <= 4096. Given: 4000 `inputs` tokens and 500 `max_new_tokens`"), 4000, 4096, 500},
		"TGI":               {report(422, "", "`inputs` must have less than 1024 tokens. Given: 2000"), 2000, 1024, 0},
		"Ollama":            {report(400, "", "the input is longer than the context length"), 0, 0, 0},
		"Ollama, excess":    {report(400, "", "exceeded max context length by 300 tokens"), 0, 0, 0},
		"Perplexity":        {report(400, "too_many_prompt_tokens", ""), 0, 0, 0},
		"beyond int64":      {report(400, "", "prompt is too long: 99999999999999999999 tokens > 10 maximum"), 0, 10, 0},
	} {
		t.Run(name, func(t *testing.T) {
			want := ContextOverflow.Failure()
			want.Details = Details{InputTokens: tt.input, ContextWindowTokens: tt.window, RequestedOutputTokens: tt.output}
			expect(t, tt.report, want)
		})
	}
}

func TestClassifyByCode(t *testing.T) {
	for _, tt := range []struct {
		cause  Cause
		status int
		codes  string
	}{
		{KeyUnavailable, 400, "invalid_api_key authentication_error API_KEY_INVALID"},
		{KeyUnavailable, 403, "AccessDeniedException UnrecognizedClientException"},
		{QuotaSpent, 429, `insufficient_quota credit_balance_exhausted organization_spend_limit_exceeded project_spend_limit_exceeded
			organization_usage_limit_exceeded exceeded_current_quota_error billing_error GenerateRequestsPerDayPerProjectPerModel-FreeTier`},
		{QuotaSpent, 400, "ServiceQuotaExceededException ServiceQuotaExceededException:urn:aws com.amazon.bedrock#ServiceQuotaExceededException"},
		{Throttled, 429, "rate_limit_exceeded rate_limit_error RESOURCE_EXHAUSTED ThrottlingException throttlingException RateLimitReached"},
		{Unavailable, 429, "overloaded_error engine_overloaded_error ModelNotReadyException"},
		{Unavailable, 424, "modelStreamErrorException"},
		{Unavailable, 503, "UNAVAILABLE server_error api_error serviceUnavailableException"},
		{MediaRejected, 400, `invalid_image invalid_image_format invalid_image_mode invalid_image_url invalid_base64_image image_too_large
			image_too_small image_file_too_large image_parse_error image_file_not_found empty_image_file unsupported_image_media_type
			failed_to_download_image`},
		{MCPFailed, 424, "external_connector_error response.mcp_list_tools.failed"},
		{Filtered, 400, `content_filter ResponsibleAIPolicyViolation content_policy_violation invalid_prompt bio_policy cyber_policy
			misalignment_policy_violation image_content_policy_violation data_inspection_failed DataInspectionFailed 1301`},
		{Rejected, 400, "invalid_request_error INVALID_ARGUMENT validationException not_found_error permission_error request_too_large data_residency_mismatch"},
	} {
		for code := range strings.FieldsSeq(tt.codes) {
			expect(t, report(tt.status, "error "+code, "No."), tt.cause.Failure())
			expect(t, report(0, code, "No."), tt.cause.Failure()) // inside a 200
		}
	}
}

func TestClassifyByStatus(t *testing.T) {
	for cause, statuses := range map[Cause][]int{
		KeyUnavailable: {401, 498}, QuotaSpent: {402}, Throttled: {429}, Malformed: {301, 307},
		Rejected: {400, 403, 404, 409, 413, 422, 424}, Unavailable: {0, 408, 500, 502, 503, 504, 529},
	} {
		for _, status := range statuses {
			expect(t, report(status, "", "<html>No.</html>"), cause.Failure())
		}
	}
}

func TestClassifyByMessage(t *testing.T) {
	for cause, reports := range map[Cause][]Report{
		Unavailable: {report(498, "capacity_exceeded", "")},
		KeyUnavailable: {
			report(403, "InvalidSignatureException", ""),
			report(400, "", "Incorrect API key provided: xa***42."),
			report(403, "", "Please check the api-key."),
			report(403, "", "The security token is not valid."),
			report(403, "", "Authentication failed: is the key right?"),
			report(403, "PERMISSION_DENIED", "This method does not allow unregistered callers."),
		},
		QuotaSpent: {
			report(429, "", "The team has used all available credits."),
			report(400, "invalid_request_error", "Your credit balance is too low for this call."),
			report(400, "invalid_request_error", "You are at your specified workspace API usage limits."),
			report(400, "invalid_request_error", "You are at your specified API usage limits."),
		},
		MediaRejected: {
			report(500, "server_error", "audio input is not supported here"),
			report(400, "3051", "Image input is not enabled for it"),
			report(400, "", "invalid request: image content is not supported"),
			report(400, "invalid_value", "It does not support image_url content."),
			report(400, "", "It doesn't support the video content block."),
			report(400, "400", "It does not support multimodal inputs."),
			report(400, "", "image_url is not supported here"),
			report(400, "", "m is not a multimodal model"),
			report(400, "unsupported_file", ""),
			report(400, "invalid_request_audio", ""),
			report(403, "multimodal_not_enabled", ""),
			report(400, "invalid_request_error", "messages.0.content.1.image.source.base64: bad data"),
			report(400, "invalid_request_error", "image exceeds 5 MB"),
			report(400, "invalid_request_error", "Could not process image"),
			report(400, "invalid_request_error", "The picture does not match the provided media type image/png"),
			report(400, "INVALID_ARGUMENT", "Unable to process input image."),
			report(400, "INVALID_ARGUMENT", "Unsupported MIME type: image/bmp"),
			report(400, "", "Failed to load image or audio file"),
			report(500, "server_error", "image input is not supported by this model"),
			report(500, "", "reading inputs: image: unknown format"),
		},
		MCPFailed: {
			report(424, "", "Error retrieving tool list from MCP server: 'docs'."),
			report(400, "invalid_request_error", "Time-out while communicating with MCP server."),
			report(400, "invalid_request_error", "Wrong authorization token for MCP server 'docs'."),
		},
		Filtered: {
			report(400, "invalid_request_error", "Output blocked by content filtering policy"),
			report(403, "403", "This model requires moderation, and the input was flagged."),
		},
	} {
		for _, r := range reports {
			expect(t, r, cause.Failure())
		}
	}
}

func TestClassifyIsNotMisled(t *testing.T) {
	const quota = "You exceeded your current quota; see your plan."
	for name, tt := range map[string]struct {
		report Report
		want   Cause
	}{
		"Bedrock's throttle names tokens":       {report(429, "", "Too many tokens: try later."), Throttled},
		"and does so inside a stream":           {report(0, "", "Too many tokens, please wait."), Throttled},
		"Groq's throttle is a 413":              {report(413, "", "Over 6000 tokens per minute (TPM); reduce the length of the messages."), Throttled},
		"Gemini's minute limit names a quota":   {report(429, "RESOURCE_EXHAUSTED GenerateRequestsPerMinutePerProject", quota), Throttled},
		"Gemini's daily limit reads the same":   {report(429, "RESOURCE_EXHAUSTED GenerateRequestsPerDayPerProject", quota), QuotaSpent},
		"OpenAI's spent quota reads the same":   {report(429, "insufficient_quota", quota), QuotaSpent},
		"Anthropic's 413 is about bytes":        {report(413, "request_too_large", "The request is over the maximum size."), Rejected},
		"Bedrock's 424 is not about MCP":        {report(424, "ModelErrorException", "The model failed."), Rejected},
		"OpenRouter's 403 may be a permission":  {report(403, "403", "This key may not use that model."), Rejected},
		"an MCP server's key is not ours":       {report(400, "", "Error while communicating with MCP server: invalid API key"), MCPFailed},
		"nor is its rate limit":                 {report(424, "external_connector_error", "The server said: rate limit exceeded"), MCPFailed},
		"llama.cpp's shared cache is full":      {report(500, "server_error", "Context size has been exceeded."), Unavailable},
		"a limit on files is no overflow":       {report(400, "", "The file count of 30 exceeds the limit of 20"), Rejected},
		"a code matches only as a whole":        {report(400, "13010 not_invalid_image", ""), Rejected},
		"a status outweighs a generic type":     {report(500, "invalid_request_error", ""), Unavailable},
		"only the start of a long page is read": {report(502, "", strings.Repeat(" ", maxMessage)+"prompt is too long"), Unavailable},
	} {
		t.Run(name, func(t *testing.T) { expect(t, tt.report, tt.want.Failure()) })
	}
}

func TestDashScopesQuotaCodeIsARateLimit(t *testing.T) {
	const quota = "You exceeded your current quota."
	for _, tt := range []struct {
		preset, message string
		want            Cause
	}{
		{"dashscope", quota, Throttled},
		{"openai", quota, QuotaSpent},
		{"", quota + " See https://help.aliyun.com/zh/model-studio/error-code#token-limit", Throttled},
		{"dashscope", "Free allocated quota exceeded.", QuotaSpent},
	} {
		for _, status := range []int{429, 0} {
			expect(t, Report{Status: status, Codes: []string{"insufficient_quota"}, Message: tt.message, Preset: tt.preset}, tt.want.Failure())
		}
	}
}
