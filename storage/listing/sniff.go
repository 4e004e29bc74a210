package listing

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
)

// sniffBytes is how much of a file is read to tell what it is.
const sniffBytes = 16 << 10

// Two formats stand for what cannot be opened without being told more.
var (
	// unknown is that of a file that seems to have rows, in a form that nothing tells or nothing here reads.
	unknown = &format.Format{Name: "unknown"}
	// someText is that of a text file that is named as a piece of a table.
	someText = &format.Format{Name: "text"}
)

var (
	// partName matches what Hive, Spark, Trino and their kin call the pieces of a table.
	partName = regexp.MustCompile(`^(part-([mr]-)?\d|\d+_\d)[\w-]*(\.txt)?$`)
	// asideName matches documents, programs, backups and unfinished copies, whatever is in them.
	asideName = regexp.MustCompile(`^(readme|licen[cs]e|notice|changelog|manifest)\b|~$|` +
		`\.(md|rst|pdf|html?|py|r|sh|sql|ipynb|ya?ml|toml|ini|log|crc|md5|sha\d*|` +
		`bak|old|orig|te?mp|part|partial|crdownload|inprogress|_copying_)$`)
	// dataName matches other names that promise rows.
	dataName = regexp.MustCompile(`^part-\d|\.(csv|tsv|parquet)\.|` +
		`\.(tab|psv|dat|orc|avro|xlsx?)$`)
)

// isPart reports whether a name is that of a piece of a table, and does not tell its format.
func isPart(name string) bool { return partName.MatchString(format.WithoutCompression(name)) }

// sniff returns the format of a file whose name tells none, or nil if it does not seem to have rows.
func (f *Folder) sniff(ctx context.Context, s source) (*format.Format, error) {
	name := strings.ToLower(filepath.Base(s.name))
	if s.Size == 0 || asideName.MatchString(name) {
		return nil, nil
	}
	file, err := f.open(ctx, s)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head := make([]byte, sniffBytes)
	n, err := file.ReadAt(head, 0)
	switch head = head[:n]; {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, f.failure("read", s.name, err)
	case builtin.OfContent(head) != nil:
		return builtin.OfContent(head), nil
	case bytes.HasPrefix(head, []byte("ORC")), bytes.HasPrefix(head, []byte("Obj\x01")):
		return unknown, nil
	case isPart(name):
		return someText, nil
	case dataName.MatchString(name), format.WithoutCompression(name) != name, isDelimited(head):
		return unknown, nil
	}
	return nil, nil
}

// isDelimited reports whether text begins with two lines that have equally many of some delimiter.
func isDelimited(text []byte) bool {
	lines := bytes.SplitN(text, []byte("\n"), 3)
	return len(lines) > 1 && bytes.IndexByte(text, 0) < 0 &&
		slices.ContainsFunc([]byte(",\t;|\x01"), func(c byte) bool {
			n := bytes.Count(lines[0], []byte{c})
			return n > 0 && n == bytes.Count(lines[1], []byte{c})
		})
}
