package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/storage/format/parquet/writer"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/objstore"
)

// A file ends with its footer, the footer's size in four bytes, and the magic number with which it also begins.
const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 8
)

// footer is a file's decoded metadata, which tables may share.
type footer struct {
	*meta.Footer
	*column.Schema
	size int

	mutex     sync.Mutex
	summaries map[summaryKey]*summary
	// sketches has those that a stored table's file keeps, by leaf.
	sketches func() map[int]*hashtable.Sketch
}

type summaryKey struct {
	leaf *column.Leaf
	as   types.Type
}

// summary returns a leaf's statistics as values of a type.
func (f *footer) summary(leaf *column.Leaf, as types.Type) *summary {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	key := summaryKey{leaf, as}
	if f.summaries[key] == nil {
		f.summaries[key] = summarize(f.Footer, leaf, as)
	}
	return f.summaries[key]
}

func parseFooter(data []byte, fileSize int64) (*footer, error) {
	parsed, err := meta.ParseFooter(data, fileSize-trailerBytes)
	if err != nil {
		return nil, fmt.Errorf("bad footer: %w", err)
	}
	schema, err := column.NewSchema(parsed)
	if err != nil {
		return nil, fmt.Errorf("bad footer: %w", err)
	}
	return &footer{
		Footer: parsed, Schema: schema, size: len(data), summaries: map[summaryKey]*summary{},
		sketches: sync.OnceValue(func() map[int]*hashtable.Sketch { return parseSketches(parsed.Metadata) }),
	}, nil
}

func parseSketches(metadata map[string][]byte) map[int]*hashtable.Sketch {
	sketches := map[int]*hashtable.Sketch{}
	for key, text := range metadata {
		number, isSketch := strings.CutPrefix(key, writer.SketchKey)
		leaf, err := strconv.Atoi(number)
		if sketch := new(hashtable.Sketch); isSketch && err == nil && sketch.UnmarshalText(text) == nil {
			sketches[leaf] = sketch
		}
	}
	return sketches
}

// readFooter returns the bytes of a footer, in scratch if they fit.
func readFooter(handle objstore.Reader, size int64, scratch []byte) ([]byte, error) {
	var trailer [trailerBytes]byte
	if size < int64(len(magic)+trailerBytes) {
		return nil, errors.New("it is too short to be a Parquet file")
	}
	if n, err := handle.ReadAt(trailer[:], size-trailerBytes); n < trailerBytes {
		return nil, ioError(err)
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	switch end := string(trailer[4:]); {
	case end == encryptedMagic:
		return nil, sqlerr.Unsupported("encryption")
	case end != magic:
		return nil, errors.New("it does not end as a Parquet file does, and may be truncated")
	case length > size-int64(len(magic)+trailerBytes):
		return nil, errors.New("its footer claims to be larger than the file")
	case length > meta.MaxFooterBytes:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "its footer is larger than the limit of %d bytes",
			meta.MaxFooterBytes)
	}
	data := append(scratch[:0], make([]byte, length)...)
	if n, err := handle.ReadAt(data, size-trailerBytes-length); n < len(data) {
		return nil, ioError(err)
	}
	return data, nil
}

func (f *tableFile) open(ctx context.Context) (objstore.Reader, error) {
	handle, err := f.Open(ctx)
	if err != nil {
		return nil, ioError(err)
	}
	return handle, nil
}

func ioError(err error) error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	// The path is the server's own, and the message names the file anyway.
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return sqlerr.New(code, "%w", err)
}

// blame names the file, and the column if there is one, that err is about. An
// error that has no SQLSTATE yet comes from a decoder, and so from damage.
func (f *tableFile) blame(columnName string, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	place := fmt.Sprintf("Parquet file %q", f.Name)
	if columnName != "" {
		place = fmt.Sprintf("column %q of %s", columnName, place)
	}
	blamed := sqlerr.New(sqlerr.DataCorrupted, "could not read %s: %w", place, err)
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		blamed.Code, blamed.Detail, blamed.Hint = known.Code, known.Detail, known.Hint
	}
	return blamed
}
