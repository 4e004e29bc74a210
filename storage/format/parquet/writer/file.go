package writer

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const magic = "PAR1"

// File is a Parquet file being written. Its streams may be used by different goroutines.
type File struct {
	schema *Schema

	mu   sync.Mutex
	out  io.Writer
	size int64
	// err is the first failed write, after which size means nothing.
	err error
}

// Group is a row group that has been written.
type Group struct {
	rows   int
	offset int64
	// chunks has an entry for each of the schema's leaves.
	chunks []chunk
}

// chunk describes the pages of one leaf in one row group.
type chunk struct {
	// misfit says that a value did not suit the leaf, which therefore has no pages here.
	misfit bool
	// start counts from the row group's offset.
	start, size, dictionarySize, uncompressedSize int
	slots, nulls, nans                            int
	// distinct is 0 without a dictionary, and min is nil without bounds.
	distinct int
	min, max []byte

	// sketch is nil unless the chunk is a stored table's, and lies in no list.
	sketch *hashtable.Sketch

	codec meta.Codec
	// encoding is that of the data pages.
	encoding meta.Encoding
	// pages describes the data pages of a leaf that lies in no list.
	pages []indexedPage
	// bloom counts from the row group's offset, and its size is 0 if there is none.
	// The indexes count from the file's start.
	bloom, columnIndex, offsetIndex meta.Extent
}

// NewFile starts a file.
func NewFile(out io.Writer, schema *Schema) (*File, error) {
	f := &File{schema: schema, out: out}
	_, err := f.append([]byte(magic))
	return f, err
}

func (f *File) append(data []byte) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		_, f.err = f.out.Write(data)
	}
	offset = f.size
	f.size += int64(len(data))
	return offset, f.err
}

// Close writes the footer. The file's rows are those of groups, in that order, so
// what a failed task wrote is left out by not naming it.
func (f *File) Close(groups []Group) error {
	groups, indexes := f.schema.pageIndexes(groups, f.size)
	footer := f.schema.appendFooter(nil, groups)
	if len(footer) > meta.MaxFooterBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "Parquet footer would exceed the limit of %d bytes",
			meta.MaxFooterBytes).
			WithHint("Raise ROW_GROUP_SIZE.")
	}
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	_, err := f.append(slices.Concat(indexes, footer, []byte(magic)))
	return err
}

// Misfits names the interval columns that a file of these groups holds in their spare form.
func (s *Schema) Misfits(groups []Group) []string {
	var names []string
	for primary, leaf := range s.chosenLeaves(groups) {
		if leaf != primary {
			names = append(names, s.columns[s.leaves[leaf].column].Name)
		}
	}
	return names
}

// chosenLeaves returns, for each of the first leaves, the one that holds all of its values.
func (s *Schema) chosenLeaves(groups []Group) []int {
	chosen := make([]int, len(s.leaves)-len(s.spares))
	for i, leaf := range s.leaves {
		if i < len(chosen) || slices.ContainsFunc(groups, func(g Group) bool { return g.chunks[leaf.primary].misfit }) {
			chosen[leaf.primary] = i
		}
	}
	return chosen
}
