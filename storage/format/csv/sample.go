package csv

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

const (
	// defaultSampleBytes ends a sample of long rows early, unless its size is given.
	defaultSampleBytes = 16 << 20
	// searchBytes is how much of a table's text is searched for the values of columns that are empty in the sample.
	searchBytes = 32 << 20
	// usualCompression is the ratio by which the rows of a compressed file are estimated.
	usualCompression = 4
)

// sample infers the file's types from its first rows. The sought fields are followed further, for as
// long as the table's allowance of bytes lasts.
func (d *detector) sample(r *record.Reader, sought []int, allowance *int64) error {
	f := d.file
	sample := field.Sample{Delimiter: f.dialect.Delimiter, Partial: true}
	sample.Columns = slices.Repeat([]field.Guess{field.NewGuess(&d.conventions)}, len(f.names))
	add := func(block *record.Block, i int) (bytes int) {
		for at := i; at < len(block.Cells); at += block.Width {
			cell := block.Cells[at]
			if text := types.Borrow(cell.In(block.Data)); !d.conventions.IsNull(text, cell.Quoted()) {
				sample.Columns[i].Add(text)
				bytes += len(text)
			}
		}
		return bytes
	}
	f.lengths = make([]float64, len(f.names))
	rows := 0
	for rows < d.sampleRows && (r.Offset() < defaultSampleBytes || d.given["sample_size"]) {
		block, err := r.NextSound(f.width, min(d.sampleRows-rows, vector.BatchRows), d.skipBad)
		if errors.Is(err, io.EOF) {
			sample.Partial = false
			break
		} else if err != nil {
			return err
		}
		for i := range sample.Columns {
			f.lengths[i] += float64(add(block, i))
		}
		rows += len(block.Lines)
	}
	for i := range f.lengths {
		f.lengths[i] /= float64(max(rows, 1))
	}
	if f.rows = float64(rows); sample.Partial {
		f.rows = max(f.rows, f.rows*float64(f.weight())/float64(r.Offset()))
	}
	f.readings, f.inferences = sample.Readings()
	if f.isSampledWhole = !sample.Partial; len(sought) == 0 {
		return nil
	}
	for sample.Partial && r.Offset() < *allowance {
		block, err := r.NextSound(f.width, vector.BatchRows, d.skipBad)
		if err != nil {
			// A fault so far in is the scan's to report.
			sample.Partial = !errors.Is(err, io.EOF)
			break
		}
		for _, i := range sought {
			add(block, i)
		}
	}
	*allowance -= r.Offset()
	readings, inferences := sample.Readings()
	for _, i := range sought {
		f.readings[i], f.inferences[i] = readings[i], inferences[i]
	}
	return d.ctx.Err()
}

// searchEmptyColumns reads on past the sample for the columns that have no value in any file's sample.
func (t *Table) searchEmptyColumns(ctx context.Context, s *settings, declared []types.Type) error {
	if s.allText || s.given["sample_size"] {
		return nil
	}
	var empty []int
	for index, as := range declared {
		if merged, isStored := t.infer(index); isStored && merged.IsEmpty() && as.Kind == types.Unknown {
			empty = append(empty, index)
		}
	}
	allowance := int64(searchBytes)
	for _, f := range t.files {
		var sought []int
		for _, index := range empty {
			if i := f.fields[index]; i >= 0 {
				sought = append(sought, i)
			}
		}
		if len(sought) == 0 || f.isSampledWhole || allowance <= 0 {
			continue
		}
		if err := s.withFile(ctx, f, func(d *detector) error {
			if f.rejects != nil {
				d.skipBad = dropping(ctx)
			}
			return d.read(f.dialect, func(r *record.Reader) error { return d.sample(r, sought, &allowance) })
		}); err != nil {
			return err
		}
	}
	return nil
}
