package column

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// The ColumnOrders that statistics may follow.
const (
	typeOrder       = 1
	totalFloatOrder = 2
)

// trust says which of a leaf's statistics can be relied on. They decide which rows are skipped and
// which filters need not run, so one that is wrong gives a wrong answer.
type trust struct {
	pageBounds, chunkBounds bool
	// signedBounds are the older ones, which were found by signed comparison whatever the type.
	signedBounds bool
	nullCounts   bool
}

// trustIn applies the format's rules, and what is known of each writer's faults.
func (l *Leaf) trustIn(footer *meta.Footer, to types.Type) trust {
	stored := l.sqlType()
	isNumberInBytes := stored.IsNumber() && l.Physical >= meta.ByteArray
	isOrdered := l.hasOrder(footer, to)
	t := trust{
		pageBounds: isOrdered, chunkBounds: isOrdered, nullCounts: true,
		// In the writers of their time, a NaN could hide the rest of its page from the bounds.
		signedBounds: l.Physical < meta.Float && !l.Unsigned,
	}
	writtenBy := func(prefix string) bool { return strings.HasPrefix(footer.Writer, prefix) }
	cppVersion, isLaterCpp := strings.CutPrefix(footer.Writer, "parquet-cpp-arrow version ")
	switch {
	case writtenBy("Polars"), writtenBy("Arrow2"):
		// Each page's bounds are right. The chunk's are merged from them by the physical type alone,
		// and without the pages that have none because of a NaN.
		if isNumberInBytes || stored.IsFloat() || l.Unsigned && l.Bits > 16 {
			t.chunkBounds = false
		}
	case writtenBy("parquet-go"):
		if isNumberInBytes || l.Unsigned {
			t.pageBounds, t.chunkBounds = false, false
		}
	case writtenBy("parquet-cpp version"), isLaterCpp && isBefore(cppVersion, 6, 0):
		// Until Arrow 6, the NULLs of dictionary arrays, such as pandas' categoricals, were not counted.
		t.nullCounts = l.Physical != meta.ByteArray
		if isNumberInBytes && !isLaterCpp {
			t.pageBounds, t.chunkBounds = false, false
		}
	}
	return t
}

// hasOrder reports whether the format orders the leaf's values as SQL orders them.
func (l *Leaf) hasOrder(footer *meta.Footer, to types.Type) bool {
	switch {
	case l.Index < len(footer.Orders) && footer.Orders[l.Index] != typeOrder &&
		footer.Orders[l.Index] != totalFloatOrder:
		return false
	case l.Physical == meta.Int96, l.Meaning > meta.Float16:
		return false
	case l.Physical == meta.ByteArray && l.Meaning == meta.Decimal:
		// A bound that was cut short, as those of strings are, would pass for another number.
		return false
	case l.counts != nil:
		return to.Kind != types.Bool
	}
	return to.Kind != types.Interval && to.Kind != types.JSONB
}

// HasMisleadingStatistics reports whether a reader that believes a leaf's statistics could skip the wrong rows.
func (l *Leaf) HasMisleadingStatistics(footer *meta.Footer) bool {
	t := l.trustIn(footer, l.sqlType())
	return !t.nullCounts || !t.chunkBounds && l.hasOrder(footer, l.sqlType())
}
