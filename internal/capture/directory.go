package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// Directory is where captures go. Several replicas may share one.
type Directory struct {
	Path     string
	MaxFiles int
}

// A file's name has the time, the provider's request id, the invocation's id and a random
// number. While it is being written, it has a dot before that name and ".tmp" after it.
const (
	nameFormat  = "finishline-%s.%s.%s.%08x.http"
	timeLayout  = "20060102T150405.000000Z"
	namePattern = `finishline-\d{8}T\d{6}\.\d{6}Z(\.[\w-]{1,64}){2}\.[0-9a-f]{8}\.http`
	maxIDInName = 64
)

var (
	captureName = regexp.MustCompile(`^` + namePattern + `$`)
	draftName   = regexp.MustCompile(`^\.` + namePattern + `\.tmp$`)
	unsafeInID  = regexp.MustCompile(`[^\w-]`)
)

// abandonedAfter is the age at which a draft is taken to be left from a crash.
const abandonedAfter = time.Hour

func nameOf(f *Facts) string {
	return fmt.Sprintf(nameFormat, f.Time.UTC().Format(timeLayout), safeID(f.RequestID), safeID(f.Invocation), rand.Uint32())
}

func safeID(id string) string {
	id = unsafeInID.ReplaceAllString(id, "_")
	return cmp.Or(id[:min(len(id), maxIDInName)], "none")
}

func (d Directory) create() error { return os.MkdirAll(d.Path, 0o700) }

// write makes a file, which gets its name only once it is whole.
func (d Directory) write(name string, head, body []byte) error {
	if err := d.create(); err != nil {
		return err
	}
	draft := filepath.Join(d.Path, "."+name+".tmp")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, headErr := file.Write(head)
	_, bodyErr := file.Write(body)
	err = cmp.Or(headErr, bodyErr, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(draft, filepath.Join(d.Path, name))
	}
	if err != nil {
		_ = os.Remove(draft) // if this fails too, prune tries again
	}
	return err
}

// prune removes the oldest captures beyond MaxFiles, and abandoned drafts.
func (d Directory) prune() error {
	entries, err := os.ReadDir(d.Path) // sorted by name, and so by time
	var captures, unwanted []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.Type().IsRegular():
		case captureName.MatchString(name):
			captures = append(captures, name)
		case draftName.MatchString(name) && isAbandoned(entry):
			unwanted = append(unwanted, name)
		}
	}
	for _, name := range append(unwanted, captures[:max(len(captures)-d.MaxFiles, 0)]...) {
		// Another replica may have been first.
		if failed := os.Remove(filepath.Join(d.Path, name)); !errors.Is(failed, fs.ErrNotExist) {
			err = cmp.Or(err, failed)
		}
	}
	return err
}

func isAbandoned(draft fs.DirEntry) bool {
	info, err := draft.Info()
	return err == nil && time.Since(info.ModTime()) > abandonedAfter
}
