// Package kernel holds the loops that a Parquet scan runs for every row. Each has
// a portable form and, for whole groups of rows, forms in AVX2 and AVX-512. It is an
// engine part, not supported API.
package kernel

// Pick sets dst[i] to src[offsets[i]-base]. Offsets never descend. If they ascend, dst may be src.
func Pick[T any](dst, src []T, offsets []int32, base int32) {
	dst = dst[:len(offsets)]
	done := pickVector(dst, src, offsets, base)
	pickPortable(dst[done:], src, offsets[done:], base)
}

func pickPortable[T any](dst, src []T, offsets []int32, base int32) {
	for i, offset := range offsets[:len(dst)] {
		dst[i] = src[offset-base]
	}
}

// Shift sets dst[i] to offsets[i]+by.
func Shift(dst, offsets []int32, by int32) {
	dst = dst[:len(offsets)]
	done := shiftVector(dst, offsets, by)
	shiftPortable(dst[done:], offsets[done:], by)
}

func shiftPortable(dst, offsets []int32, by int32) {
	for i, offset := range offsets[:len(dst)] {
		dst[i] = offset + by
	}
}

// Rebase sets dst[i] to base+offsets[i].
func Rebase(dst []int64, offsets []uint32, base int64) {
	dst = dst[:len(offsets)]
	done := rebaseVector(dst, offsets, base)
	for i, offset := range offsets[done:] {
		dst[done+i] = base + int64(offset)
	}
}

// Lookup sets dst[i] to table[codes[i]]. Every code is within the table.
func Lookup(dst []int64, codes []uint32, table []int64) {
	dst = dst[:len(codes)]
	done := lookupVector(dst, codes, table)
	for i, code := range codes[done:] {
		dst[done+i] = table[code]
	}
}

// LookupPadding is the capacity that the table of [Passing] needs beyond its length.
const LookupPadding = 64

// Passing writes to out, which may be rows, each rows[i] for which table[codes[i]] is 1 and not 0.
// Every code is within the table.
func Passing(out, rows []int32, codes []uint32, table []uint8) []int32 {
	out, codes = out[:len(rows)], codes[:len(rows)]
	done, n := passingVector(out, rows, codes, table)
	return out[:n+passingPortable(out[n:], rows[done:], codes[done:], table)]
}

func passingPortable(out, rows []int32, codes []uint32, table []uint8) (n int) {
	for i, code := range codes[:len(rows)] {
		out[n] = rows[i]
		n += int(table[code])
	}
	return n
}

// Within reports whether every value is from low to high.
func Within(values []int64, low, high int64) bool {
	done, ok := withinVector(values, low, high)
	return ok && withinPortable(values[done:], low, high)
}

func withinPortable(values []int64, low, high int64) bool {
	for _, x := range values {
		if uint64(x-low) > uint64(high-low) {
			return false
		}
	}
	return true
}
