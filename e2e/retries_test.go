package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3/option"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestSDKRetriesARateLimitButNotASpentQuota(t *testing.T) {
	provider := startProvider(t)
	proxy := startProxy(t, provider, "")
	for _, c := range []struct {
		name, code string
		through    endpoint
		wantCalls  int
	}{
		{"rate limit", "rate_limit_exceeded", proxy.route(), 3},
		{"quota", "insufficient_quota", proxy.route(), 1},
		{"quota without the proxy", "insufficient_quota", provider.endpoint, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			q := provider.question(false, fakellm.Script{
				Status: http.StatusTooManyRequests, ContentType: fakellm.JSON, Header: http.Header{"Retry-After-Ms": {"1"}},
				Parts: [][]byte{fmt.Appendf(nil, `{"error":{"message":"not now","type":%q,"code":%[1]q}}`, c.code)},
			})
			q.URL, q.transport = c.through.url, c.through.transport
			_, err := openaiClient(q).Chat.Completions.New(bounded(t), chatParams(q, chatOpening(q)), option.WithMaxRetries(2))
			result{err: openaiError(err)}.wantRefused(t, http.StatusTooManyRequests, "not now")
			provider.wantCalls(t, q, c.wantCalls)
		})
	}
}
