package column

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/prune"
)

// sequence is the Reader of a [Sequence].
type sequence struct {
	field    *Field
	group    *meta.RowGroup
	integers vector.Vector
}

// NewSequence returns the field whose value in row i of its file is start + i*step.
func NewSequence(name string, start, step int64) *Field {
	return &Field{Name: name, Shape: Sequence, start: start, step: step}
}

func (f *Field) valueAt(group *meta.RowGroup, row int64) int64 {
	return f.start + (group.First+row)*f.step
}

func (s *sequence) Start(group *meta.RowGroup) error {
	s.group = group
	return nil
}

func (s *sequence) Advance(int64) (int64, error) { return s.group.Rows, nil }

func (s *sequence) Read(out *vector.Vector, rows Rows) error {
	integers := out
	if s.integers.Type = s.field.Type(); out.Type != s.integers.Type {
		integers = &s.integers
	}
	integers.Reset(len(rows.Offsets))
	values := integers.Ints()
	for i, offset := range rows.Offsets {
		values[i] = s.field.valueAt(s.group, rows.First+int64(offset))
	}
	if integers == out {
		return nil
	}
	return widen(out, integers)
}

// SequenceBounds returns the bounds of a [Sequence] in a row group, as values of a type.
func (f *Field) SequenceBounds(group *meta.RowGroup, to types.Type) prune.Bounds {
	first, last := f.valueAt(group, 0), f.valueAt(group, group.Rows-1)
	low, high := types.Value{Int: min(first, last)}, types.Value{Int: max(first, last)}
	return prune.Bounds{NoNulls: true, HasRange: to == f.Type(), Min: low, Max: high}
}
