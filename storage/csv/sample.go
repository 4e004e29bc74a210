package csv

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/storage/csv/field"
	"github.com/stagecut/stagecut/storage/csv/record"
)

const (
	// defaultSampleBytes ends a sample of long rows early, unless its size is given.
	defaultSampleBytes = 16 << 20
	// usualCompression is the ratio by which the rows of a compressed file are estimated.
	usualCompression = 4
)

// inspect detects a file's layout and infers its types from up to so many rows. An empty file gets no fields.
func (s *settings) inspect(ctx context.Context, f *textFile, rows int) error {
	handle, err := f.open()
	if err != nil {
		return err
	}
	defer handle.Close()
	d := &detector{settings: s, ctx: ctx, file: f, handle: handle}
	named, err := d.skipPreamble()
	if err != nil {
		return err
	}
	p, err := d.chooseDelimiter(named)
	if err != nil {
		return err
	}
	if len(p.rows) == 0 {
		return p.fault
	}
	if err := d.layOut(p); err != nil {
		return err
	}
	return d.read(f.dialect, func(r *record.Reader) error { return d.sample(r, rows) })
}

func (d *detector) sample(r *record.Reader, most int) error {
	f := d.file
	sample := field.Sample{Delimiter: f.dialect.Delimiter, Partial: true}
	sample.Columns = slices.Repeat([]field.Guess{field.NewGuess(&d.conventions)}, len(f.names))
	last := lastRow{sums: make([]float64, len(f.names))}
	f.lengths = make([]float64, len(f.names))
	rows := 0
	for rows < most && (r.Offset() < defaultSampleBytes || d.given["sample_size"]) {
		block, err := r.Next(f.width, min(most-rows, vector.BatchRows))
		if errors.Is(err, io.EOF) {
			sample.Partial = false
			break
		} else if err != nil {
			return err
		}
		for i := range sample.Columns {
			for at := i; at < len(block.Spans); at += block.Width {
				if text := types.Borrow(block.Spans[at].In(block.Data)); !d.conventions.IsNull(text, block.Spans[at].Quoted()) {
					sample.Columns[i].Add(text)
					f.lengths[i] += float64(len(text))
				}
			}
		}
		rows += len(block.Lines)
		last.keep(block)
	}
	for i := range f.lengths {
		f.lengths[i] /= float64(max(rows, 1))
	}
	f.readings, f.rows = sample.Readings(), float64(rows)
	if sample.Partial {
		f.rows = max(f.rows, f.rows*float64(f.weight())/float64(r.Offset()))
		return nil
	}
	if rows < 3 || d.given["comment"] || !slices.Contains(totalLabels, strings.ToLower(strings.TrimSuffix(last.cells[0], ":"))) {
		return nil
	}
	return d.read(f.dialect, last.refuseTotals)
}

// totalLabels begin the row of totals that a spreadsheet has below its data.
var totalLabels = []string{"total", "totals", "grand total", "sum"}

// lastRow is the last row that was sampled.
type lastRow struct {
	line  int64
	cells []string
	sums  []float64
}

func (l *lastRow) keep(block *record.Block) {
	l.line, l.cells = block.Lines[len(block.Lines)-1], l.cells[:0]
	for _, span := range block.Spans[len(block.Spans)-block.Width:] {
		l.cells = append(l.cells, string(span.In(block.Data)))
	}
}

// refuseTotals fails if the row has the sum of a column, since a query would then count everything twice.
func (l *lastRow) refuseTotals(r *record.Reader) error {
	valueOf := func(text string) float64 {
		x, _ := strconv.ParseFloat(strings.Replace(field.Trim(text), ",", ".", 1), 64)
		return x
	}
	for {
		block, err := r.Next(len(l.cells), vector.BatchRows)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for at, span := range block.Spans {
			if i := at % block.Width; i < len(l.sums) {
				l.sums[i] += valueOf(types.Borrow(span.In(block.Data)))
			}
		}
	}
	for i, sum := range l.sums {
		if total := valueOf(l.cells[i]); total != 0 && math.Abs(sum-2*total) <= 1e-9*math.Abs(total) {
			return &record.Fault{Line: l.line, Err: sqlerr.New(sqlerr.BadCopyFileFormat, "this row holds the totals of the rows above it").
				WithHint("Give comment => '%s%c' to leave it out, or comment => '' to read it as data.", l.cells[0], r.Delimiter)}
		}
	}
	return nil
}
