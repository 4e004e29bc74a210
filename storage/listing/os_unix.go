//go:build linux || darwin

package listing

import (
	"os"

	"golang.org/x/sys/unix"
)

// tryLock locks a file until it is closed, and reports false if it cannot do so at once.
func tryLock(file *os.File) bool { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil }
