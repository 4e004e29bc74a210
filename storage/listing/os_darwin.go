package listing

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(status *syscall.Stat_t) int64 { return status.Ctimespec.Nano() }

// exchange swaps an entry of one folder with an entry of another, in one step.
func exchange(dirA *os.File, a string, dirB *os.File, b string) error {
	return unix.RenameatxNp(int(dirA.Fd()), a, int(dirB.Fd()), b, unix.RENAME_SWAP)
}
