//go:build unix

package files

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// writeIdentity writes a file's inode and the time of its last change, which no program can set.
func writeIdentity(out io.Writer, file *os.File) error {
	var status unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &status); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, status.Ino, status.Ctim)
	return err
}

// tryLock locks a file until it is closed, and reports false if it cannot do so at once.
func tryLock(file *os.File) bool { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }
