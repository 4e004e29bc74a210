package writer

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const microsPerMilli = 1000

// isMisfit reports whether Parquet's interval, three unsigned counts of months, days and milliseconds, cannot hold s.
func isMisfit(s types.IntervalValue) bool {
	return s.Months < 0 || s.Days < 0 || s.Micros < 0 || s.Micros%microsPerMilli != 0 ||
		s.Micros/microsPerMilli > math.MaxUint32
}

// appendPlain appends the values from row first up to end in the plain encoding.
func (l *leaf) appendPlain(dst []byte, values *vector.Vector, first, end int) []byte {
	switch {
	case l.Physical == meta.Boolean:
		return appendBools(dst, values.Bools()[first:end])
	case l.Physical == meta.Int32:
		for _, x := range values.Ints()[first:end] {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(x))
		}
	case l.Physical == meta.Int64, l.Physical == meta.Double:
		for _, x := range vector.Values[uint64](values)[first:end] {
			dst = binary.LittleEndian.AppendUint64(dst, x)
		}
	case l.Physical == meta.Float:
		for _, x := range values.Floats()[first:end] {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
		}
	case l.Meaning == meta.Decimal && l.Length > wideBytes:
		for row := first; row < end; row++ {
			x := values.Number(row).Round(int(l.Scale), types.Nearest).Unscaled()
			complement := new(big.Int).Mod(x, new(big.Int).Lsh(big.NewInt(1), 8*uint(l.Length)))
			dst = append(dst, complement.FillBytes(make([]byte, l.Length))...)
		}
	case l.Meaning == meta.Decimal:
		for row := first; row < end; row++ {
			x := values.Numeric(row)
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
		}
	case l.kind == types.Interval:
		for _, span := range values.Intervals()[first:end] {
			dst = l.appendSpan(dst, span)
		}
	default:
		views := values.Views()[first:end]
		for i := range views {
			if l.Physical == meta.ByteArray {
				dst = binary.LittleEndian.AppendUint32(dst, uint32(views[i].Len()))
			}
			dst = append(dst, values.Deref(&views[i])...)
		}
	}
	return dst
}

func appendBools(dst []byte, values []bool) []byte {
	at := len(dst)
	dst = append(dst, make([]byte, (len(values)+7)/8)...)
	for i, value := range values {
		dst[at+i/8] |= byte(vector.Count(value)) << (i % 8)
	}
	return dst
}

func (l *leaf) appendSpan(dst []byte, span types.IntervalValue) []byte {
	if l.Physical == meta.ByteArray {
		return withLength(dst, func(dst []byte) []byte { return types.AppendInterval(dst, span) })
	}
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(span.Months)),
		uint32(span.Days))
	if l.Length == intervalBytes {
		return binary.LittleEndian.AppendUint32(dst, uint32(span.Micros/microsPerMilli))
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(span.Micros))
}
