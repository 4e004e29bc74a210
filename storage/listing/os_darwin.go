package listing

import (
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps an entry of one folder with an entry of another, in one step.
func exchange(dirA *os.File, a string, dirB *os.File, b string) error {
	return unix.RenameatxNp(int(dirA.Fd()), a, int(dirB.Fd()), b, unix.RENAME_SWAP)
}
