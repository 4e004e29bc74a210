package listing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore"
)

// tailBytes is how much of a file's end, where Parquet has its footer, goes into a table's version.
const tailBytes = 64 << 10

// open opens a file as it was listed.
func (f *Folder) open(ctx context.Context, s source) (objstore.Reader, error) {
	if s.isStdin() {
		return objstore.ReaderOf(s.Copy), nil
	}
	if objstore.IsURL(s.Path) {
		return f.remote.Open(ctx, s.Object)
	}
	store, object := f.localOf(s)
	reader, err := store.Open(ctx, object)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), f.failure("open", s.Path, err))
	}
	return reader, nil
}

// localOf returns a local file with the store that has it.
func (f *Folder) localOf(s source) (objstore.Local, objstore.Object) {
	if holder := f.holder(s.Path); holder != f {
		return holder.local, objstore.Object{Path: s.name, Version: s.Version}
	}
	return f.local, s.Object
}

func isChange(err error) bool {
	known, ok := errors.AsType[*sqlerr.Error](err)
	return ok && known.Code == sqlerr.SerializationFailure
}

// versioned is a table that knows the files it is made of.
type versioned struct {
	storage.Table
	folder  *Folder
	sources []source
	// deferred is nil if all are opened.
	deferred *deferred
}

// Columns leaves out NOT NULL where only some files have said so.
func (v *versioned) Columns() []storage.Column {
	columns := v.Table.Columns()
	if v.deferred != nil {
		columns = slices.Clone(columns)
		for i := range columns {
			columns[i].NotNull = false
		}
	}
	return columns
}

// Unwrap returns the table of the files' format.
func (v *versioned) Unwrap() storage.Table { return v.Table }

// FileCount implements [storage.Scattered].
func (v *versioned) FileCount() int { return len(v.sources) }

// Verify fails if a file is no longer as it was listed. It is for a reader that opens the files by itself.
func (v *versioned) Verify(ctx context.Context) error {
	for _, s := range v.sources {
		if objstore.IsURL(s.Path) || s.isStdin() { // Only our own reads, which are pinned, reach it.
			continue
		}
		store, object := v.folder.localOf(s)
		if now, err := store.Head(ctx, object.Path); err != nil || now != object {
			return cmp.Or(ctx.Err(), objstore.Changed(fmt.Sprintf("file %q", s.Path)))
		}
	}
	return ctx.Err()
}

// Version returns text that changes whenever a file does.
func (v *versioned) Version() string {
	hash := xxh3.New()
	for _, s := range v.sources {
		fmt.Fprintln(hash, s.Path, s.Size, s.Tag)
		if s.Tag != "" {
			continue
		}
		if s.Copy == nil {
			fmt.Fprintln(hash, s.Version)
		}
		if v.fingerprint(hash, s) != nil {
			return rand.Text() // The scan that this forces reports the error.
		}
	}
	return fmt.Sprint(hash.Sum128())
}

// fingerprint writes what tells a file from one that was written within the same tick of the clock.
func (v *versioned) fingerprint(out io.Writer, s source) error {
	file, err := v.folder.open(context.Background(), s)
	if err != nil {
		return err
	}
	start := max(s.Size-tailBytes, 0)
	if !s.HasIdentity() {
		start = 0
	}
	_, err = io.Copy(out, io.NewSectionReader(file, start, s.Size-start))
	return cmp.Or(err, file.Close())
}

// WithParts implements [storage.Nested].
func (v *versioned) WithParts(parts []storage.Part) storage.Table {
	wider := *v
	if wider.Table = storage.WithParts(v.Table, parts); wider.Table == nil {
		return nil
	}
	return &wider
}
