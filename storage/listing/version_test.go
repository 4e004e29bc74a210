//go:build linux || darwin

package listing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// watchedContext runs a function whenever a walk looks for a cancel.
type watchedContext struct {
	context.Context
	onCheck func()
}

func (c watchedContext) Err() error {
	c.onCheck()
	return c.Context.Err()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folderWith returns a folder in which each name has some partitions of one file.
func folderWith(t *testing.T, partitions map[string]int) *Folder {
	t.Helper()
	dir := t.TempDir()
	for name, count := range partitions {
		for k := range count {
			partition := filepath.Join(dir, name, fmt.Sprint("k=", k))
			must(t, os.MkdirAll(partition, 0o777))
			must(t, os.WriteFile(filepath.Join(partition, "a.csv"), []byte("n\n1\n"), 0o666))
		}
	}
	folder, err := Open(Config{Dir: dir, Confined: true})
	must(t, err)
	return folder
}

func TestListingIsOfOneVersion(t *testing.T) {
	for swapAt := range 8 {
		f, checks := folderWith(t, map[string]int{"t": 3, "next": 6}), 0
		found, err := f.find(watchedContext{t.Context(), func() {
			if checks++; checks == swapAt+1 {
				must(t, os.Rename(f.absolute("t"), f.absolute("old")))
				must(t, os.Rename(f.absolute("next"), f.absolute("t")))
			}
		}}, []string{"t"}, nil)
		if err != nil || len(found) != 6 {
			t.Errorf("a swap at step %d gave %d files and %v", swapAt, len(found), err)
		}
	}
}

func TestGrowingFolderCanBeListed(t *testing.T) {
	f, added := folderWith(t, map[string]int{"t": 1}), 0
	found, err := f.find(watchedContext{t.Context(), func() {
		added++
		must(t, os.WriteFile(f.absolute(fmt.Sprintf("t/%d.csv", added)), nil, 0o666))
		must(t, os.Chtimes(f.absolute("t"), time.Time{}, time.Unix(int64(added), 0)))
	}}, []string{"t"}, nil)
	if err != nil || len(found) < 2 {
		t.Errorf("got %d files and %v", len(found), err)
	}
}

func TestOpeningStopsAtACancel(t *testing.T) {
	f, total := folderWith(t, map[string]int{"t": 10}), 0
	_, err := f.Table(watchedContext{t.Context(), func() { total++ }}, "t")
	if must(t, err); total < 30 {
		t.Errorf("10 folders of one file were listed and opened with %d checks", total)
	}
	for cancelAt := 1; cancelAt < total; cancelAt++ {
		ctx, cancel := context.WithCancel(t.Context())
		checks := 0
		_, err := f.Table(watchedContext{ctx, func() {
			if checks++; checks == cancelAt {
				cancel()
			}
		}}, "t")
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancel at step %d gave %v", cancelAt, err)
		}
	}
}

func TestOpenFileGivesOneVersion(t *testing.T) {
	const name = "t/k=0/a.csv"
	for _, inPlace := range []bool{true, false} {
		f := folderWith(t, map[string]int{"t": 2})
		must(t, os.Chtimes(f.absolute(name), time.Time{}, time.Unix(1, 0)))
		found, err := f.find(t.Context(), []string{name}, nil)
		must(t, err)
		file, err := f.open(t.Context(), found[0])
		must(t, err)
		if inPlace {
			must(t, os.WriteFile(f.absolute(name), []byte("n\n2\n"), 0o666))
		} else {
			must(t, os.Rename(f.absolute("t/k=1/a.csv"), f.absolute(name)))
		}
		if n, err := file.ReadAt(make([]byte, 4), 0); isChange(err) != inPlace || (n == 0) != inPlace {
			t.Errorf("in place %v: read %d bytes, and %v", inPlace, n, err)
		}
		must(t, file.Close())
		file, err = f.open(t.Context(), found[0])
		must(t, err)
		if _, err := file.ReadAt(make([]byte, 1), 0); !isChange(err) {
			t.Errorf("in place %v: opening it again gave %v", inPlace, err)
		}
		must(t, file.Close())
	}
}
