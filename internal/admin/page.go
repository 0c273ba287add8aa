package admin

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/price"
)

// The most rows that the page draws of each list.
const (
	maxTurnRows    = 10
	maxRunningRows = 50
	maxRecentRows  = 50
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"script":  func() template.JS { return template.JS(pageScript) },
		"window":  func() int { return windowMinutes },
		"failure": failureName, "count": formatCount, "dollars": formatDollars, "duration": formatSeconds, "clock": formatClock,
	}).Parse(pageHTML))
})

// pagePolicy lets the page run its own style and script, reach its own origin, and nothing else.
var pagePolicy = "default-src 'none'; style-src " + hashSource(pageStyle) + "; script-src " + hashSource(pageScript) +
	"; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func hashSource(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// page is what the template draws.
type page struct {
	Version   string
	Uptime    float64 // in seconds
	StoreDown bool
	Now       text
	Filter    string

	Observed    []string // the providers in observe mode
	AllObserved bool
	Endings     []endings

	Turns, Running, Recent table
}

// table is the first rows of a list.
type table struct {
	ID             string // of its section
	Filtered       bool
	Rows           []row
	Total, Omitted int64
}

func (h *Handler) servePage(ctx *fasthttp.RequestCtx) {
	if err := pageTemplate().Execute(ctx, h.page(string(ctx.QueryArgs().Peek("filter")))); err != nil {
		h.Log.Error("the admin page could not be drawn", zap.Error(err))
		refuse(ctx, fasthttp.StatusInternalServerError, "internal", "the page could not be drawn")
		return
	}
	ctx.SetContentType("text/html; charset=utf-8")
	header := &ctx.Response.Header
	header.Set(fasthttp.HeaderContentSecurityPolicy, pagePolicy)
	header.Set(fasthttp.HeaderXFrameOptions, "DENY")
	header.Set(fasthttp.HeaderReferrerPolicy, "same-origin") // with no-referrer, the page's own POST would have the Origin "null"
}

func (h *Handler) page(query string) *page {
	running, now, wanted := h.Board.running(), time.Now(), newFilter(query)
	tableOf := func(id string, calls []callState, limit int) table {
		calls = wanted.apply(calls)
		shown := min(len(calls), limit)
		return table{ID: id, Filtered: len(wanted) > 0, Rows: h.rows(calls[:shown], now), Total: int64(len(calls)), Omitted: int64(len(calls) - shown)}
	}
	turns := h.Board.turns.list(running, now)
	p := &page{
		Version: h.Version, Uptime: now.Sub(h.started).Seconds(), StoreDown: !h.Ledger.Up(), Now: timestamp(now), Filter: query,
		Turns:   tableOf("turns", turns, maxTurnRows),
		Running: tableOf("running", running, maxRunningRows),
		Recent:  tableOf("recent", h.Board.recent.list(), maxRecentRows),
	}
	providers := h.Providers()
	for _, provider := range providers {
		if provider.Observed {
			p.Observed = append(p.Observed, provider.Name)
		}
		if e := endingsOf(provider, h.Board.requestsTo(provider.Name, now)); e.Calls > 0 || e.All.Requests > 0 {
			p.Endings = append(p.Endings, e)
		}
	}
	p.AllObserved = len(p.Observed) == len(providers)
	return p
}

func failureName(code, class, detail text) string {
	return metrics.FailureName(string(code), string(class), string(detail))
}

// formatCount groups a number's digits in threes.
func formatCount(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", formatCount(n/1000), n%1000)
}

func formatDollars(cost *price.USD) string {
	switch {
	case cost == nil:
		return "–"
	case *cost < price.Dollar:
		return fmt.Sprintf("$%.4f", cost.Float())
	default:
		return fmt.Sprintf("$%.2f", cost.Float())
	}
}

func formatSeconds(seconds float64) string {
	switch whole := int64(seconds); {
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case whole < 60:
		return fmt.Sprintf("%.1f s", seconds)
	case whole < 3600:
		return fmt.Sprintf("%d min %d s", whole/60, whole%60)
	default:
		return fmt.Sprintf("%d h %d min", whole/3600, whole/60%60)
	}
}

// formatClock returns the time of day in a [timestamp].
func formatClock(stamp text) text {
	return stamp[len("2006-01-02T"):len("2006-01-02T15:04:05")]
}
