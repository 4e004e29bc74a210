//go:build linux || darwin

package listing

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func identityOf(info fs.FileInfo) identity {
	status := info.Sys().(*syscall.Stat_t)
	return identity{inode: status.Ino, links: int(status.Nlink), changed: changeTime(status)}
}

// tryLock locks a file until it is closed, and reports false if it cannot do so at once.
func tryLock(file *os.File) bool { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }
