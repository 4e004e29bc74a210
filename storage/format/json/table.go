// Package json reads JSON files as a table, and writes NDJSON. It is an engine part, not supported API.
//
// A file is a run of values, one for each row, however they are laid out, or else one array of them.
//
//	blocks.go   cuts a file into text that holds whole rows
//	infer.go    finds the types in a sample
//	decode.go   fills vectors in one pass, and builds nothing that the query does not use
//	scan.go     gives large files to many tasks
//	reject.go   passes over bad rows, if that is asked for
//
// What the sample did not show is read exactly, or is an error that names the line.
package json

import (
	"context"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Format is JSON.
var Format = &format.Format{
	Name: "json", Extensions: []string{".json", ".jsonl", ".ndjson"}, IsText: true, CanReject: true,
	Open: open, NewEncoding: newEncoding,
}

// A sample is the start of each file and, where a file can be cut, probes at even distances up to its end.
const (
	sampleBytes     = 1 << 20
	leastFileSample = 32 << 10
	probes          = 16
)

// table is a [storage.Table] over files as they were when it was made.
type table struct {
	name  string
	files []*file
	root  *guess
	// columns are the stored ones, then the constant ones, and then parts.
	columns []storage.Column
	stored  int
	parts   []storage.Part
	// rowBytes is the mean size of a row in the sample.
	rowBytes float64
}

// file is a file with what the sample has shown of it.
type file struct {
	format.File
	size     int64
	canBeCut bool
	// rejects is nil if a bad row is an error. For its rows, lines has how many lie before some offsets.
	rejects *format.Rejects
	mu      sync.Mutex
	lines   map[int64]int64
}

func open(ctx context.Context, source format.Source) (_ storage.Table, err error) {
	defer sqlerr.Catch(&err)
	budget := int64(max(sampleBytes/max(len(source.Files), 1), leastFileSample))
	for _, option := range source.Options {
		rows, err := strconv.ParseInt(strings.Join(option.Values, ","), 10, 32)
		switch {
		case option.Name != "sample_size":
			return nil, sqlerr.Unsupported("option %q of read_json", option.Name).
				WithHint("The options are sample_size, ignore_errors, filename, hive_partitioning and " +
					"hive_types_autocast.")
		case err != nil || rows != -1:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue,
				"sample_size of read_json can only be -1, for all rows")
		}
		budget = math.MaxInt64 / 4
	}
	t := &table{name: source.Name, root: newGuess(0)}
	for _, f := range source.Files {
		t.files = append(t.files, &file{File: f, rejects: source.Rejects})
	}
	strays := newGuess(0)
	// An object that turns out to be a map forgets its members, which are then looked at again.
	for s := (sampler{foundMap: true}); s.foundMap; {
		s = sampler{root: t.root, strays: strays}
		for _, f := range t.files {
			if err := s.file(ctx, f, budget); err != nil {
				return nil, err
			}
		}
		t.rowBytes = float64(s.bytes+1) / float64(s.rows+1)
	}
	if t.root.kinds == 0 {
		t.root = strays
	}
	if t.root.kinds == 0 && len(t.files) > 0 {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "could not read JSON file %q: it has no rows", t.files[0].Name)
	}
	t.root.impose(source.Wanted)
	t.columns = t.root.columns()
	t.stored = len(t.columns)
	t.columns, err = source.AppendConstants(t.columns)
	return t, err
}

// sampler shows rows to a guess.
type sampler struct {
	// Where bad rows are rejected, strays takes those that are no objects. They count only if no row is one.
	root, strays *guess
	rows, bytes  int64
	foundMap     bool
}

func (s *sampler) file(ctx context.Context, f *file, budget int64) error {
	in, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	f.size = in.Size()
	head := newBlocks(ctx, f, in, 0, f.size)
	if err := s.read(head, budget); err != nil || head.isOver {
		return err
	}
	f.canBeCut = head.canBeCut
	if f.canBeCut && f.size/4 < budget {
		return s.read(newBlocks(ctx, f, in, head.offset, f.size), f.size)
	}
	for i := int64(1); f.canBeCut && i <= probes && err == nil; i++ {
		err = s.probe(ctx, f, in, f.size/probes*i-budget/probes, budget/probes)
	}
	return err
}

func (s *sampler) probe(ctx context.Context, f *file, in objstore.Reader, at, budget int64) error {
	start, err := nextRow(in, at)
	if err != nil {
		return err
	}
	return s.read(newBlocks(ctx, f, in, start, f.size), budget)
}

func (s *sampler) read(b *blocks, budget int64) error {
	defer b.close()
	b.size = int(min(budget+budget/8, blockBytes))
	for budget > 0 {
		text, err := b.next()
		if err != nil || text == "" {
			return err
		}
		budget, s.bytes = budget-int64(len(text)), s.bytes+int64(len(text))
		err = b.eachRow(text, func(start int) int { return s.add(b, text, start) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sampler) add(b *blocks, text string, start int) (end int) {
	into, err := s.root, error(nil)
	if b.file.rejects == nil {
		end = jsontext.SkipValue(text, start)
	} else if end, _, err = b.measure(text, start); text[start] != '{' {
		into = s.strays
	}
	if s.rows++; end >= 0 && err == nil {
		s.foundMap = into.add(text[start:end]) || s.foundMap
	}
	return end
}

// weight estimates the bytes of a file's text.
func (f *file) weight() int64 {
	const usualCompression = 8
	if format.CompressionOf(f.Name) != format.Uncompressed {
		return f.size * usualCompression
	}
	return f.size
}

func (t *table) Name() string { return t.name }

func (t *table) Columns() []storage.Column { return t.columns }

func (t *table) Statistics() (statistics storage.Statistics) {
	for _, f := range t.files {
		statistics.Rows += float64(f.weight()) / t.rowBytes
	}
	for _, column := range t.columns {
		width := 0.0
		if g := t.root.byName[column.Name]; g != nil {
			width = float64(g.bytes) / float64(max(g.count, 1))
		}
		statistics.Widths = append(statistics.Widths, width)
	}
	return statistics
}

// WithParts implements [storage.Nested].
func (t *table) WithParts(parts []storage.Part) storage.Table {
	if t.parts != nil {
		return nil
	}
	wider := *t
	wider.columns, wider.parts = storage.AppendParts(t.columns, parts), parts
	return &wider
}
