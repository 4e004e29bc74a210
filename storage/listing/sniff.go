package listing

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// sniffBytes is how much of a file is read to tell what it is.
const sniffBytes = 16 << 10

// unknown is the format of a file that seems to have rows, in a form that nothing tells or nothing here reads.
const unknown Format = "unknown"

var (
	// partName matches what Hive, Spark, Trino and their kin call the pieces of a table.
	partName = regexp.MustCompile(`^(part-([mr]-)?\d|\d+_\d)[\w-]*(\.txt)?$`)
	// asideName matches documents, programs, backups and unfinished copies, whatever is in them.
	asideName = regexp.MustCompile(`^(readme|licen[cs]e|notice|changelog|manifest)\b|~$|` +
		`\.(md|rst|pdf|html?|py|r|sh|sql|ipynb|ya?ml|toml|ini|log|crc|md5|sha\d*|` +
		`bak|old|orig|te?mp|part|partial|crdownload|inprogress|_copying_)$`)
	// dataName matches other names that promise rows.
	dataName = regexp.MustCompile(`^part-\d|\.(csv|tsv|parquet)\.|` +
		`\.(tab|psv|dat|jsonl|ndjson|orc|avro|arrow|feather|xlsx?)$`)
)

// isPart reports whether a name is that of a piece of a table, and does not tell its format.
func isPart(name string) bool { return partName.MatchString(withoutCompression(name)) }

// sniff returns the format of a file whose name tells none, or "" if it does not seem to have rows.
func (f *Folder) sniff(s source) (Format, error) {
	name := strings.ToLower(filepath.Base(s.path))
	if s.version.size == 0 || asideName.MatchString(name) {
		return "", nil
	}
	file, err := f.openFile(s.path)
	if err != nil {
		return "", f.failure("open", s.path, err)
	}
	defer file.Close()
	head := make([]byte, sniffBytes)
	n, err := file.ReadAt(head, 0)
	switch head = head[:n]; {
	case err != nil && !errors.Is(err, io.EOF):
		return "", f.failure("read", s.path, err)
	case bytes.HasPrefix(head, []byte("PAR1")):
		return Parquet, nil
	case bytes.HasPrefix(head, []byte("ORC")), bytes.HasPrefix(head, []byte("Obj\x01")):
		return unknown, nil
	case isPart(name):
		return Text, nil
	case dataName.MatchString(name), withoutCompression(name) != name, isDelimited(head):
		return unknown, nil
	}
	return "", nil
}

// isDelimited reports whether text begins with two lines that have equally many of some delimiter.
func isDelimited(text []byte) bool {
	lines := bytes.SplitN(text, []byte("\n"), 3)
	return len(lines) > 1 && bytes.IndexByte(text, 0) < 0 && slices.ContainsFunc([]byte(",\t;|\x01"), func(c byte) bool {
		n := bytes.Count(lines[0], []byte{c})
		return n > 0 && n == bytes.Count(lines[1], []byte{c})
	})
}
