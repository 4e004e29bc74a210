//go:build linux || darwin

package listing

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyDeadDraftsAreSwept(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder, err := Open(Config{Dir: dir, Confined: true})
	check(err)
	start := func(path string) *Draft {
		draft, err := folder.NewFile(t.Context(), path)
		check(err)
		t.Cleanup(draft.Close)
		check(draft.Append("", []byte(path)))
		return draft
	}
	live, dead, swapping := start("live"), start("dead"), start("swapping")
	check(os.Mkdir(filepath.Join(dir, swapping.hidden, draftReplaced), 0o700))
	check(os.Mkdir(filepath.Join(dir, draftPrefix+"notes"), 0o700))
	// The end of a process closes its files, and does nothing else.
	check(dead.scratch.Close())
	check(swapping.scratch.Close())

	start("next")
	for name, stays := range map[string]bool{
		live.hidden: true, dead.hidden: false, swapping.hidden: true, draftPrefix + "notes": true,
	} {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != stays {
			t.Errorf("%s: got %v, and staying should be %v", name, err, stays)
		}
	}
	check(live.Publish(t.Context()))
	check(dead.Append("", []byte("the rest")))
	if dead.Publish(t.Context()) == nil {
		t.Error("a draft that was swept away was published")
	}
}
