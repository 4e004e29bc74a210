package objstore

import (
	"io/fs"
	"os"
)

// identity is the part of a version that no program can set. It is zero where the system does not tell it.
type identity struct {
	inode   uint64
	links   int
	changed int64
}

// VersionOf returns the version of a local file or folder.
func VersionOf(info fs.FileInfo) Version {
	return Version{Size: info.Size(), modified: info.ModTime().UnixNano(), identity: identityOf(info)}
}

// HasIdentity reports whether the version has a part that no program can set.
func (v Version) HasIdentity() bool { return v.identity != identity{} }

// HasContentOf reports whether a file still has the bytes that it had. Adding or removing
// a name, as replacing an open file does, moves the time of change but leaves the bytes.
func (v Version) HasContentOf(earlier Version) bool {
	if v.links != earlier.links {
		v.links, v.changed = earlier.links, earlier.changed
	}
	return v == earlier
}

// pinnedFile gives the bytes of one version of a local file, or fails.
type pinnedFile struct {
	file    *os.File
	version Version
}

// ReadAt checks after it reads, since a write moves a file's times before it changes any byte.
func (p *pinnedFile) ReadAt(data []byte, offset int64) (int, error) {
	n, readErr := p.file.ReadAt(data, offset)
	switch info, err := p.file.Stat(); {
	case err != nil:
		return 0, err
	case !VersionOf(info).HasContentOf(p.version):
		return 0, Changed("it")
	}
	return n, readErr
}

func (p *pinnedFile) Size() int64 { return p.version.Size }

func (p *pinnedFile) Close() error { return p.file.Close() }
