//go:build !unix

package files

import (
	"io"
	"os"
)

// writeIdentity writes all of a file, since nothing less tells here whether it has changed.
func writeIdentity(out io.Writer, file *os.File) error {
	_, err := io.Copy(out, file)
	return err
}

func tryLock(*os.File) bool { return false }
