//go:build linux || darwin

package objstore

import (
	"io/fs"
	"syscall"
)

func identityOf(info fs.FileInfo) identity {
	status := info.Sys().(*syscall.Stat_t)
	return identity{inode: status.Ino, links: int(status.Nlink), changed: changeTime(status)}
}
