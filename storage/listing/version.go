package listing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// tailBytes is how much of a file's end, where Parquet has its footer, goes into a table's version.
const tailBytes = 64 << 10

// version tells one state of a file or a folder from another, as an ETag does in an object store.
type version struct {
	size, modified int64
	identity
}

// identity is the part of a version that no program can set. It is zero where the system does not tell it.
type identity struct {
	inode   uint64
	links   int
	changed int64
}

func versionOf(info fs.FileInfo) version {
	return version{size: info.Size(), modified: info.ModTime().UnixNano(), identity: identityOf(info)}
}

// hasContentOf reports whether a file still has the bytes that it had. Adding or removing
// a name, as replacing an open file does, moves the time of change but leaves the bytes.
func (v version) hasContentOf(earlier version) bool {
	if v.links != earlier.links {
		v.links, v.changed = earlier.links, earlier.changed
	}
	return v == earlier
}

func changed(what string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "%s changed while the statement ran", what).
		WithHint("Run the statement again.")
}

// pinnedFile gives the bytes of one version of a file, or fails.
type pinnedFile struct {
	file    *os.File
	version version
}

// open opens a file as it was listed.
func (f *Folder) open(s source) (*pinnedFile, error) {
	file, err := f.openFile(s.path)
	if isMissing(err) {
		return nil, changed("it")
	} else if err != nil {
		return nil, f.failure("open", s.path, err)
	}
	return &pinnedFile{file, s.version}, nil
}

// ReadAt checks after it reads, since a write moves a file's times before it changes any byte.
func (p *pinnedFile) ReadAt(data []byte, offset int64) (int, error) {
	n, err := p.file.ReadAt(data, offset)
	if _, err := p.Stat(); err != nil {
		return 0, err
	}
	return n, err
}

func (p *pinnedFile) Stat() (fs.FileInfo, error) {
	info, err := p.file.Stat()
	if err == nil && !versionOf(info).hasContentOf(p.version) {
		return nil, changed("it")
	}
	return info, err
}

func (p *pinnedFile) Close() error { return p.file.Close() }

func isChange(err error) bool {
	known, ok := errors.AsType[*sqlerr.Error](err)
	return ok && known.Code == sqlerr.SerializationFailure
}

// versioned is a table that knows the files it is made of.
type versioned struct {
	storage.Table
	folder  *Folder
	sources []source
}

// Unwrap returns the table of the files' format.
func (v *versioned) Unwrap() storage.Table { return v.Table }

// Verify fails if a file is no longer as it was listed. It is for a reader that opens the files by itself.
func (v *versioned) Verify(ctx context.Context) error {
	sys, err := v.folder.enter()
	if err != nil {
		return v.folder.failure("open", v.Name(), err)
	}
	defer sys.Close()
	for i := 0; i < len(v.sources) && ctx.Err() == nil; i++ {
		if info, err := sys.Stat(v.sources[i].path); err != nil || versionOf(info) != v.sources[i].version {
			return changed(fmt.Sprintf("file %q", v.sources[i].path))
		}
	}
	return ctx.Err()
}

// Version returns text that changes whenever a file does.
func (v *versioned) Version() string {
	hash := xxh3.New()
	for _, s := range v.sources {
		fmt.Fprintln(hash, s.path, s.version)
		if v.fingerprint(hash, s) != nil {
			return rand.Text() // The scan that this forces reports the error.
		}
	}
	return fmt.Sprint(hash.Sum128())
}

// fingerprint writes what tells a file from one that was written within the same tick of the clock.
func (v *versioned) fingerprint(out io.Writer, s source) error {
	file, err := v.folder.open(s)
	if err != nil {
		return err
	}
	start := max(s.version.size-tailBytes, 0)
	if s.version.identity == (identity{}) {
		start = 0
	}
	_, err = io.Copy(out, io.NewSectionReader(file, start, s.version.size-start))
	return cmp.Or(err, file.Close())
}
