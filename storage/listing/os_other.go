//go:build !linux && !darwin

package listing

import (
	"errors"
	"os"
)

func tryLock(*os.File) bool { return false }

func exchange(*os.File, string, *os.File, string) error { return errors.ErrUnsupported }
