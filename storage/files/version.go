package files

import (
	"crypto/rand"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/storage"
)

// tailBytes is how much of a file's end, where Parquet has its footer, goes into a version.
const tailBytes = 64 << 10

// versioned is a table that knows the files it is made of.
type versioned struct {
	storage.Table
	folder  *Folder
	sources []source
}

// Unwrap returns the table of the files' format.
func (v *versioned) Unwrap() storage.Table { return v.Table }

// Version returns text that changes whenever a file does.
func (v *versioned) Version() string {
	hash := xxh3.New()
	for _, s := range v.sources {
		fmt.Fprintln(hash, s.path, s.info.Size(), s.info.ModTime().UnixNano())
		if v.fingerprint(hash, s) != nil {
			return rand.Text() // The scan that this forces reports the error.
		}
	}
	return fmt.Sprint(hash.Sum128())
}

// fingerprint writes what tells a file from another of the same size and modification time.
func (v *versioned) fingerprint(out io.Writer, s source) error {
	file, err := v.folder.openFile(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := writeIdentity(out, file); err != nil {
		return err
	}
	_, err = io.Copy(out, io.NewSectionReader(file, max(s.info.Size()-tailBytes, 0), tailBytes))
	return err
}
