package writer

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// maxBoundBytes keeps long strings out of the footer.
const maxBoundBytes = 512

// describe sets a chunk's bounds, and its count of NaNs, from values that are not NULL.
func (l *leaf) describe(c *chunk, values *vector.Vector) {
	if values.Len == 0 || l.kind == types.Interval {
		return
	}
	var low, high int
	switch values.Layout() {
	case types.Ints:
		low, high = extremes(values.Ints())
	case types.Floats:
		// Readers disagree on where NaN lies, so a chunk that has one gets no bounds.
		if c.nans = countNaNs(values.Floats()); c.nans > 0 {
			return
		}
		low, high = extremes(values.Floats())
	case types.Bytes:
		low, high = extremeStrings(values)
		if max(values.Views()[low].Len(), values.Views()[high].Len()) > maxBoundBytes {
			return
		}
	default:
		for row := range values.Len {
			if vector.CompareRows(values, row, values, low) < 0 {
				low = row
			} else if vector.CompareRows(values, row, values, high) > 0 {
				high = row
			}
		}
	}
	l.setBounds(c, values, low, high)
}

// describeRange sets the bounds of some integers, or of floats without a NaN.
func (l *leaf) describeRange(c *chunk, values *vector.Vector, first, end int) {
	var low, high int
	if values.Layout() == types.Ints {
		low, high = extremes(values.Ints()[first:end])
	} else {
		low, high = extremes(values.Floats()[first:end])
	}
	l.setBounds(c, values, first+low, first+high)
}

// setBounds takes the rows of the least and the greatest value.
func (l *leaf) setBounds(c *chunk, values *vector.Vector, low, high int) {
	c.min, c.max = l.appendPlain(nil, values, low, low+1), l.appendPlain(nil, values, high, high+1)
	switch l.Physical {
	case meta.ByteArray:
		c.min, c.max = c.min[4:], c.max[4:]
	case meta.Float, meta.Double:
		// A bound of zero must cover both zeros.
		const sign = 0x80
		if values.Floats()[low] == 0 {
			c.min[len(c.min)-1] = sign
		}
		if values.Floats()[high] == 0 {
			c.max[len(c.max)-1] = 0
		}
	}
}

// extremes returns the rows of the least and the greatest value.
func extremes[T int64 | float64](values []T) (low, high int) {
	least, greatest := values[0], values[0]
	for row, value := range values {
		if value < least {
			least, low = value, row
		}
		if value > greatest {
			greatest, high = value, row
		}
	}
	return low, high
}

func extremeStrings(values *vector.Vector) (low, high int) {
	views := values.Views()
	for row := range views {
		if vector.CompareViews(values, &views[row], values, &views[low]) < 0 {
			low = row
		} else if vector.CompareViews(values, &views[row], values, &views[high]) > 0 {
			high = row
		}
	}
	return low, high
}

func countNaNs(values []float64) (n int) {
	for _, value := range values {
		n += vector.Count(math.IsNaN(value))
	}
	return n
}
