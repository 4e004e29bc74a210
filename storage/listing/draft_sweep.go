package listing

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stagecut/stagecut/storage/objstore"
)

// A process that is killed leaves its drafts behind. A live draft holds a lock, which ends with
// its process, so the next draft in the same folder can tell which are dead and remove them.

// claim makes the scratch file. It takes the name that a sweep looks for only once it is locked,
// so on a file system without locks no draft is swept.
func (d *Draft) claim() (err error) {
	unlocked := filepath.Join(d.hidden, draftScratch)
	d.scratchName = draftScratch
	if d.scratch, err = d.sys.OpenFile(unlocked, os.O_RDWR|os.O_CREATE, 0o600); err != nil || !tryLock(d.scratch) {
		return err
	}
	d.scratchName = draftLock
	return d.sys.Rename(unlocked, filepath.Join(d.hidden, draftLock))
}

// sweep removes the dead drafts in a folder. One that it cannot remove harms no table.
func (d *Draft) sweep(parent string) {
	entries, _ := objstore.ReadDir(d.sys, parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), draftPrefix) {
			continue
		}
		hidden := filepath.Join(parent, entry.Name())
		lock, err := d.sys.OpenFile(filepath.Join(hidden, draftLock), os.O_RDWR, 0)
		if err != nil {
			continue
		}
		if tryLock(lock) && !d.diedInSwap(hidden) && d.sys.RemoveAll(filepath.Join(hidden, draftLock)) == nil {
			_ = d.sys.RemoveAll(hidden)
		}
		lock.Close()
	}
}

// diedInSwap reports whether a draft took a folder away and put none in its place. It then has the only copy.
func (d *Draft) diedInSwap(hidden string) bool {
	_, replaced := d.sys.Lstat(filepath.Join(hidden, draftReplaced))
	_, output := d.sys.Lstat(filepath.Join(hidden, draftOutput))
	return !errors.Is(replaced, fs.ErrNotExist) && !errors.Is(output, fs.ErrNotExist)
}
