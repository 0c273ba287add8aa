package capture

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/finishline/finishline/internal/buffer"
)

const long = 30 * time.Second

// watched is a writer, with its log and its count of lost captures.
type watched struct {
	*Writer
	logged *observer.ObservedLogs
	lost   atomic.Int64
}

func watch(options ...zap.Option) *watched {
	core, logged := observer.New(zap.InfoLevel)
	w := &watched{logged: logged}
	w.Writer = NewWriter(zap.New(core, options...), func(n int) { w.lost.Add(int64(n)) })
	return w
}

func sample(second int64, requestID string, room int) *capture {
	return &capture{response: response{status: 500, kept: buffer.Get(room)}, facts: Facts{Time: time.Unix(second, 0), RequestID: requestID}}
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func touch(t *testing.T, path string, age time.Duration) {
	t.Helper()
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

func TestReplicasKeepTheNewestAndRemoveOnlyTheirOwn(t *testing.T) {
	dir := Directory{Path: t.TempDir(), MaxFiles: 3}
	old := func() string { return nameOf(&Facts{Time: time.Unix(1, 0)}) }
	others := []string{"notes.txt", "finishline-mine.http", old() + ".keep", "copy of " + old(), "." + old() + ".tmp"}
	for _, name := range others {
		touch(t, filepath.Join(dir.Path, name), 0)
	}
	touch(t, filepath.Join(dir.Path, old()), 0)
	touch(t, filepath.Join(dir.Path, "."+old()+".tmp"), 2*abandonedAfter)
	folder := old()
	if err := os.Mkdir(filepath.Join(dir.Path, folder), 0o700); err != nil {
		t.Fatal(err)
	}
	others = append(others, folder)

	var replicas sync.WaitGroup
	for replica := range int64(2) {
		replicas.Go(func() {
			w := watch()
			for i := range int64(5) {
				w.enqueue(dir, sample(10+2*i+replica, "r", 0))
			}
			w.Close(long)
			if warned := w.logged.FilterLevelExact(zap.WarnLevel); warned.Len() > 0 {
				t.Error(warned.All())
			}
		})
	}
	replicas.Wait()

	names := namesIn(t, dir.Path)
	var times []string
	for _, name := range names {
		if !slices.Contains(others, name) {
			times = append(times, name[len("finishline-19700101T"):][:6])
		}
	}
	if !slices.Equal(times, []string{"000017", "000018", "000019"}) || len(names) != len(others)+3 {
		t.Errorf("left are %q", names)
	}
}

func TestAnIDNeverFormsAPath(t *testing.T) {
	for id, want := range map[string]string{
		"req_7-a": "req_7-a", "": "none", "../../x": "______x", "a\\b\x00é\xff\n": "a_b____", strings.Repeat("x", 300): strings.Repeat("x", 64),
	} {
		if name := nameOf(&Facts{Time: time.Now(), RequestID: id, Invocation: id}); !captureName.MatchString(name) || !strings.Contains(name, "Z."+want+"."+want+".") {
			t.Errorf("%q gives %q", id, name)
		}
	}
}

func TestAStuckWriterLosesCapturesAndHoldsUpNothing(t *testing.T) {
	dir := Directory{Path: t.TempDir(), MaxFiles: 100}
	stuck, resume := make(chan struct{}), make(chan struct{})
	w := watch(zap.Hooks(func(e zapcore.Entry) error {
		if e.Message == "capture saved" {
			close(stuck)
			<-resume
		}
		return nil
	}))
	const fit = maxQueued / maxFile
	for i := range int64(fit + 5) {
		w.enqueue(dir, sample(i, "r", maxFile))
	}
	<-stuck
	if w.lost.Load() != 5 {
		t.Errorf("a full queue lost %d", w.lost.Load())
	}
	idle := w.idle
	w.Close(time.Millisecond)
	w.enqueue(dir, sample(0, "late", 0))
	close(resume)
	<-idle
	if lost, lines := w.lost.Load(), w.logged.FilterMessage("capture lost").Len(); lost != fit+5 || lines != 1 || len(namesIn(t, dir.Path)) != 1 {
		t.Errorf("%d lost, in %d lines; saved are %q", lost, lines, namesIn(t, dir.Path))
	}
}

func TestAFailedWriteLeavesNoDraft(t *testing.T) {
	dir := Directory{Path: t.TempDir()}
	if err := os.Mkdir(filepath.Join(dir.Path, "taken"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := dir.write("taken", []byte("a"), []byte("b")); err == nil || len(namesIn(t, dir.Path)) != 1 {
		t.Errorf("error %v; left are %q", err, namesIn(t, dir.Path))
	}
}
