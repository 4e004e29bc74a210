package catalog

import (
	"crypto/rand"
	"errors"
	"syscall"
)

// DROP and TRUNCATE free files only once a new manifest is written, which a full disk has no room for.
// So a file holds that room, and gives it up to a commit that does not make the manifest larger.

const minReserveBytes = 64 << 10

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// reserve makes sure of room for a manifest of some size.
func (d *onDisk) reserve(manifestBytes int) error {
	if d.reserveBytes >= manifestBytes {
		return nil
	}
	filler := make([]byte, max(2*manifestBytes, minReserveBytes))
	rand.Read(filler) // A file system that compresses would give zeros no room.
	d.reserveBytes = 0
	if err := d.writeSynced(d.path(reserveFile), filler); err != nil {
		return err
	}
	d.reserveBytes = len(filler)
	return nil
}

// releaseReserve reports whether there was room to give up.
func (d *onDisk) releaseReserve() bool {
	d.reserveBytes = 0
	return d.fs.Remove(d.path(reserveFile)) == nil
}
