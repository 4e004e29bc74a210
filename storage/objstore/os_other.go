//go:build !linux && !darwin

package objstore

import (
	"io/fs"
)

func identityOf(fs.FileInfo) identity { return identity{} }
