//go:build !linux && !darwin

package listing

import (
	"errors"
	"io/fs"
	"os"
)

func identityOf(fs.FileInfo) identity { return identity{} }

func tryLock(*os.File) bool { return false }

func exchange(*os.File, string, *os.File, string) error { return errors.ErrUnsupported }
