// Package vectortest makes seeded random vectors for property tests.
package vectortest

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Types has a type of each layout.
var Types = []types.Type{
	types.Of(types.Bool), types.Of(types.Int8), types.Of(types.Float8), types.Decimal(0, 2),
	types.Of(types.Interval), types.Of(types.Text),
}

// Column describes the values that a column draws from.
type Column struct {
	Type types.Type
	// Distinct is about how many values there are, and Stride how far apart they lie.
	Distinct, Stride int64
	NullShare        float64
}

// NewColumn picks a type, and few or many, close or far-flung values, with or without NULLs.
func NewColumn(r *rand.Rand) Column {
	return Column{
		Type:      Pick(r, append(Types, Types[1], Types[1])...),
		Distinct:  Pick[int64](r, 3, 50, 5000, 1<<20),
		Stride:    Pick[int64](r, 1, 1, 7, 1<<42),
		NullShare: Pick(r, 0, 0, 0.2),
	}
}

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Value draws a value. Equal values come in different forms where their type has any.
func (c Column) Value(r *rand.Rand) types.Value {
	if r.Float64() < c.NullShare {
		return types.Null
	}
	n := r.Int64N(c.Distinct) - c.Distinct/2
	switch c.Type.Kind {
	case types.Bool:
		return types.Value{Bool: n%2 == 0}
	case types.Float8:
		if n == 1 {
			return types.Value{Float: Pick(r, math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1))}
		}
		return types.Value{Float: float64(n) / 4 * Pick(r, 1.0, -1)}
	case types.Numeric:
		if n%7 == 1 && c.Stride > 1 {
			return types.Value{Numeric: types.Int128{Hi: n, Lo: uint64(r.IntN(2))}}
		}
		return types.Value{Numeric: types.Widen(n * c.Stride)}
	case types.Interval:
		days := r.Int64N(3)
		return types.Value{
			Interval: types.IntervalValue{Days: int32(days), Micros: (n%1000 - days) * types.MicrosPerDay},
		}
	case types.Text:
		padding := []int{0, 0, 5, 11, 12, 200}[(n+c.Distinct)%6]
		return types.Value{Bytes: strings.Repeat("x", padding) + strings.Trim(strconv.FormatInt(n, 36), "0")}
	}
	return types.Value{Int: n * c.Stride}
}

// Vector draws n rows. A string vector may have a dictionary.
func (c Column) Vector(r *rand.Rand, n int) *vector.Vector {
	v := vector.New(c.Type)
	for range n {
		v.AppendValue(c.Value(r))
	}
	if c.Type.Layout() != types.Bytes || n == 0 || r.IntN(2) == 0 {
		return v
	}
	encoded := vector.New(c.Type)
	encoded.Encode(v, Rows(r, n, min(n, 40)))
	return encoded
}

// Batch draws n rows of some columns.
func Batch(r *rand.Rand, columns []Column, n int) *vector.Batch {
	batch := &vector.Batch{Len: n}
	for _, column := range columns {
		batch.Columns = append(batch.Columns, column.Vector(r, n))
	}
	return batch
}

// Rows draws n row numbers below limit.
func Rows(r *rand.Rand, n, limit int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(r.IntN(limit))
	}
	return rows
}

// Key returns text that is the same for two rows exactly when GROUP BY would put them together.
func Key(columns []*vector.Vector, row int) string {
	var key []byte
	for _, column := range columns {
		value := column.Value(row)
		length := value.Interval.Length()
		key = strconv.AppendBool(strconv.AppendBool(key, value.Null), value.Bool)
		for _, word := range []uint64{
			uint64(value.Int), vector.FloatKey(value.Float), value.Numeric.Lo, uint64(value.Numeric.Hi), length.Lo,
		} {
			key = append(strconv.AppendUint(key, word, 36), ',')
		}
		key = append(append(key, value.Bytes...), ';')
	}
	return string(key)
}
