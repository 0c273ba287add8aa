//go:build valkey

package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// quickProbe notices a fault at once, yet no lease ends and no operation times out.
var quickProbe = timing{timeout: 10 * time.Second, probe: 10 * time.Millisecond, renew: 30 * time.Millisecond, lease: time.Hour}

func wantUnavailable(t *testing.T, l *Ledger, r Request) {
	t.Helper()
	if _, admission, err := try(l, r); !errors.Is(err, ErrUnavailable) {
		t.Fatalf("%+v: verdict %d, error %v; want the store to be unavailable", r, admission.Verdict, err)
	}
}

func commands(lines ...string) func(*server) {
	return func(s *server) {
		for _, line := range lines {
			s.do(strings.Fields(line)...)
		}
	}
}

// failSnapshot puts a directory where the snapshot belongs.
func failSnapshot(s *server) {
	equal(s.t, "mkdir", os.Mkdir(filepath.Join(s.dir, "dump.rdb"), 0o700), nil)
	s.do("CONFIG", "SET", "save", "3600 1")
	s.do("BGSAVE")
	s.awaitText("rdb_last_bgsave_status:err", "INFO", "persistence")
}

func TestAStoreThatRefusesWritesKeepsBudgets(t *testing.T) {
	demote := func(s *server) { s.do("REPLICAOF", "127.0.0.1", startServer(s.t).refuseReplicas()) }
	for cause, fault := range map[string]struct{ begin, end func(*server) }{
		"OOM":        {commands("CONFIG SET maxmemory 1"), commands("CONFIG SET maxmemory 0")},
		"READONLY":   {demote, commands("REPLICAOF NO ONE")},
		"MISCONF":    {failSnapshot, commands("CONFIG SET stop-writes-on-bgsave-error no")},
		"NOREPLICAS": {commands("CONFIG SET min-replicas-to-write 1"), commands("CONFIG SET min-replicas-to-write 0")},
		"'set'":      {commands("ACL SETUSER default -@write"), commands("ACL SETUSER default +@all")},
		"NOPERM":     {commands("ACL SETUSER default -evalsha"), commands("ACL SETUSER default +@all")},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			s := startServer(t)
			o := Options{URL: s.url()}
			w := watch(&o)
			l := openLedger(t, o, quickProbe, time.Now)
			r := Request{SessionID: "s", Limits: turn.Limits{SessionBudget: 2 * callCost}}
			named := r
			named.ID = "t"
			running := []*testCall{begin(t, l, r, turn.Proceed), begin(t, l, named, turn.Proceed)}

			fault.begin(s)
			wantUnavailable(t, l, r) // at once, before any probe
			eventually(t, "up", l.Up, false)
			for _, c := range running {
				equal(t, "a call that was running", c.end(waiting), waiting)
			}
			for _, refused := range []Request{r, named, {SessionID: "new"}, {ID: "new"}} {
				wantUnavailable(t, l, refused)
			}
			begin(t, l, Request{}, turn.Proceed).end(endTurn)

			fault.end(s)
			begin(t, l, r, turn.EndLength) // at once, before the backlog is written
			eventually(t, "up", l.Up, true)
			becomes(t, l, "t", "waiting")
			got := get(l, "t")
			equal(t, "the turn", fmt.Sprint(got.Usage, got.Session), "{20 1 0.03} {0.06}")
			equal(t, "a refused turn", get(l, "new").Status, ErrNotFound.Error())
			if w.lines(cause) == 0 || w.lines("writes to the store fail") != 1 || w.lines("operation failed") != 0 {
				t.Errorf("the log does not give the cause once: %v", w.logs.All())
			}
		})
	}
}

// refuseReplicas returns the port of a server that lets nobody copy its data.
func (s *server) refuseReplicas() (port string) {
	s.do("ACL", "SETUSER", "default", "-psync", "-sync")
	return s.port
}

func TestAStoreThatIsLoadingKeepsBudgets(t *testing.T) {
	s := startServer(t, "--enable-debug-command", "local", "--rdbcompression", "no", "--loading-process-events-interval-bytes", "1024")
	o := Options{URL: s.url()}
	w := watch(&o)
	l := openLedger(t, o, quickProbe, time.Now)
	r := Request{SessionID: "s", Limits: turn.Limits{SessionBudget: callCost}}
	c := begin(t, l, r, turn.Proceed)
	s.do("DEBUG", "POPULATE", "10000", "ballast", "2048")
	s.do("SAVE")
	s.kill()
	s.args = append(s.args, "--key-load-delay", "20000")
	s.start()
	eventually(t, "the cause is logged", func() int { return w.lines("LOADING") }, 1)
	equal(t, "up", l.Up(), false)
	c.end(waiting)
	wantUnavailable(t, l, r)
	s.do("CONFIG", "SET", "key-load-delay", "0")
	eventually(t, "up", l.Up, true)
	begin(t, l, r, turn.EndLength)
}

// The probe cannot see this fault: only the charge itself is refused.
func TestASessionWaitsForAChargeThatIsRefused(t *testing.T) {
	s := startServer(t)
	l, r := replicaOf(t, s.url(), quickProbe), Request{ID: "t", SessionID: "s"}
	s.do("ACL", "SETUSER", "default", "-incrby")
	begin(t, l, r, turn.Proceed).end(waiting)
	wantUnavailable(t, l, r)
	eventually(t, "up", l.Up, false)
	s.do("ACL", "SETUSER", "default", "+@all")
	eventually(t, "the session", func() string { return fmt.Sprint(get(l, "t").Session) }, "{0.03}")
	eventually(t, "up", l.Up, true)
}

func TestAFullStoreStillRenewsLeasesAndIsRead(t *testing.T) {
	s := startServer(t)
	l := replicaOf(t, s.url(), quickProbe)
	c := begin(t, l, Request{ID: "t", SessionID: "s"}, turn.Proceed)
	s.do("CONFIG", "SET", "maxmemory", "1")
	lease := func() string { return s.do("HGET", invocationKey(c.key()), "lease:"+callText(c.id)).String() }
	first := lease()
	eventually(t, "the lease is renewed", func() bool { return lease() != first }, true)
	equal(t, "the turn", get(l, "t").state(), "running")
}

func TestAnEvictionPolicyIsWarnedOfOnce(t *testing.T) {
	s := startServer(t, "--maxmemory-policy", "volatile-lru")
	o := Options{URL: s.url()}
	w := watch(&o)
	l := openLedger(t, o, quickProbe, time.Now)
	nearlyFull, policy := l.replica().valkey.Capacity()
	equal(t, "full or evicting, with no maxmemory", nearlyFull || policy != "", false)
	s.do("CONFIG", "SET", "maxmemory", "100mb")
	eventually(t, "warnings", func() int { return w.lines("volatile-lru") }, 1)
	s.do("SETRANGE", "ballast", "85000000", "x")
	eventually(t, "a later check", l.replica().nearlyFull.Load, true)
	equal(t, "warnings", w.lines("volatile-lru"), 1)
}
