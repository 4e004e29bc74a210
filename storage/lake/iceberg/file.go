package iceberg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/prune"
)

// file is a manifest's entry as one snapshot has it. That of a data file is a [lake.File].
type file struct {
	*entry
	table    *table
	specID   int
	spec     []partitionField
	sequence int64

	// These delete rows of a data file.
	vector     *file
	positions  []*positionFile
	equalities []*lake.Equality
}

func (f *file) Object() objstore.Object      { return f.table.object(f.File.Path, f.File.Size) }
func (f *file) Rows() int64                  { return f.File.Rows }
func (f *file) Equalities() []*lake.Equality { return f.equalities }

func (f *file) checkFormat() error {
	switch {
	case f.File.Key != nil:
		return sqlerr.Unsupported("Iceberg's encryption")
	case !strings.EqualFold(f.File.Format, "parquet"):
		return sqlerr.Unsupported("an Iceberg file in the format %s", f.File.Format)
	}
	return nil
}

func (f *file) Bounds(index int) prune.Bounds {
	c := f.table.columns[index]
	if c.Type.IsNested() {
		return prune.Bounds{}
	}
	nulls, isCounted := f.File.Nulls.get(c.Mapping.ID)
	b := prune.Bounds{NoNulls: isCounted && nulls == 0, OnlyNulls: isCounted && nulls > 0 && nulls == f.File.Rows}
	lower, hasLower := f.File.Lower.get(c.Mapping.ID)
	upper, hasUpper := f.File.Upper.get(c.Mapping.ID)
	if hasLower && hasUpper {
		b = both(c.Type, b, partitionField{Transform: "identity"}.bounds(c.Type, lower, upper, true))
	}
	for i, p := range f.spec {
		if p.SourceID == c.Mapping.ID {
			b = both(c.Type, b, p.bounds(c.Type, f.partition[i], f.partition[i], false))
			b.OnlyNulls = b.OnlyNulls || f.partition[i] == nil && p.Transform == "identity"
		}
	}
	return b
}

func (f *file) Known() (map[int]types.Value, error) {
	known := map[int]types.Value{}
	for i, p := range f.spec {
		at := slices.IndexFunc(f.table.columns, func(c lake.Column) bool { return c.Mapping.ID == p.SourceID })
		if at < 0 || p.Transform != "identity" {
			continue
		}
		t := f.table.columns[at].Type
		value, ok := decode(t, f.partition[i])
		if known[at] = value; f.partition[i] == nil {
			known[at] = types.Null
		} else if !ok || !isSound(t, value) {
			return nil, lake.Damaged(f.File.Path, fmt.Errorf("its partition's value is no %s", t))
		}
	}
	return known, nil
}

// isSound reports whether a value is one that its type's own text could give.
func isSound(t types.Type, value types.Value) bool {
	if t.Kind == types.UUID {
		return len(value.Bytes) == 16
	}
	_, err := types.Parse(t, string(types.AppendText(nil, t, value, time.UTC)), types.Locale{Zone: time.UTC})
	return err == nil && (t.Kind != types.Text || types.CheckText(value.Bytes) == nil)
}

// partitionKey is equal for the files of one partition, also if its columns have been widened since one was written.
func (f *file) partitionKey() string {
	key := strconv.Itoa(f.specID)
	for i, data := range f.partition {
		text := fmt.Sprintf("%#v", data)
		if c, _, err := f.table.columnByID(f.spec[i].SourceID); err == nil && data != nil &&
			(f.spec[i].Transform == "identity" || strings.HasPrefix(f.spec[i].Transform, "truncate")) {
			value, _ := decode(c.Type, data)
			text = fmt.Sprintf("%#v", value)
		}
		key += text
	}
	return key
}
