package listing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore"
)

// tailBytes is how much of a file's end, where Parquet has its footer, goes into a table's version.
const tailBytes = 64 << 10

// open opens a file as it was listed.
func (f *Folder) open(ctx context.Context, s source) (objstore.Reader, error) {
	reader, err := f.local.Open(ctx, s.Object)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), f.failure("open", s.Path, err))
	}
	return reader, nil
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
}

// Unwrap returns the table of the files' format.
func (v *versioned) Unwrap() storage.Table { return v.Table }

// Verify fails if a file is no longer as it was listed. It is for a reader that opens the files by itself.
func (v *versioned) Verify(ctx context.Context) error {
	for _, s := range v.sources {
		if now, err := v.folder.local.Head(ctx, s.Path); err != nil || now != s.Object {
			return cmp.Or(ctx.Err(), objstore.Changed(fmt.Sprintf("file %q", s.Path)))
		}
	}
	return ctx.Err()
}

// Version returns text that changes whenever a file does.
func (v *versioned) Version() string {
	hash := xxh3.New()
	for _, s := range v.sources {
		fmt.Fprintln(hash, s.Object)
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
