package field

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// fields is one column of a block.
type fields struct {
	data   []byte
	cells  []record.Cell
	stride int
}

// A fastLoop converts rows from the given one for as long as their fields have the
// commonest form, and returns the first that has not. It stops at a NULL.
type fastLoop func(v *vector.Vector, f fields, row int) int

func (c *Converter) chooseFastLoop() fastLoop {
	t := c.Type
	if c.Rules == Unseen {
		return nil
	}
	if t.Kind == types.Text || t.Kind == types.Varchar {
		return newStringLoop(t, c.Nulls).views
	}
	decimal := c.Numbers.Decimal
	switch {
	case slices.ContainsFunc(c.Nulls, func(null string) bool { return strings.ContainsAny(null, "0123456789") }):
		return nil
	case t.Kind == types.Date && c.DateLayout == Layout{}:
		return isoDates
	case t.IsInteger():
		return numberLoop{decimal: decimal, wholeDigits: min(t.Kind.Bits()*3/10, types.NarrowPrecision)}.exact
	case t.IsBare():
		return numberLoop{decimal: decimal, scale: int(t.Scale)}.bare
	case t.Precision > 0 && t.Scale < types.NarrowPrecision:
		wholeDigits := min(t.Digits(), types.NarrowPrecision) - int(t.Scale)
		return numberLoop{decimal: decimal, wholeDigits: wholeDigits, scale: int(t.Scale)}.exact
	case t.Kind == types.Float8:
		return numberLoop{decimal: decimal}.floats
	}
	return nil
}

// stringLoop points views into the block. It stops at a field that is as long as a NULL,
// or may be too long for its type.
type stringLoop struct {
	// nullLengths has a bit for the length, modulo 64, of each field that stands for NULL.
	nullLengths uint64
	longest     int
}

func newStringLoop(t types.Type, nulls []string) stringLoop {
	l := stringLoop{longest: cmp.Or(int(t.Length), math.MaxInt32)}
	for _, null := range nulls {
		l.nullLengths |= 1 << (len(null) & 63)
	}
	return l
}

func (l stringLoop) views(v *vector.Vector, f fields, row int) int {
	if row == 0 {
		v.AddBuffer(f.data)
	}
	views := v.Views()
	for at := row * f.stride; row < len(views); row, at = row+1, at+f.stride {
		start, n := f.cells[at].Start(), f.cells[at].Len()
		if l.nullLengths>>(n&63)&1 != 0 || n > l.longest {
			break
		}
		// Short and long strings alternate at random, so the view is made without a branch.
		text, mask := f.data[start:start+vector.InlineBytes], &viewMasks[min(n, vector.InlineBytes+1)]
		views[row] = vector.View{
			Head: uint64(n) | uint64(binary.LittleEndian.Uint32(text))<<32&mask.head,
			Tail: binary.LittleEndian.Uint64(text[4:])&mask.tail | uint64(start)<<32&mask.offset,
		}
	}
	return row
}

// viewMasks keeps, for each length, the bits that belong in a view into a vector's first buffer.
var viewMasks = func() (masks [vector.InlineBytes + 2]struct{ head, tail, offset uint64 }) {
	for n := range vector.InlineBytes + 1 {
		masks[n].head, masks[n].tail = 1<<(32+8*min(n, 4))-1, 1<<(8*max(n-4, 0))-1
	}
	long := &masks[vector.InlineBytes+1]
	long.head, long.offset = ^uint64(0), ^uint64(0)
	return masks
}()

const zeros = 0x3030303030303030

// nonDigits has a bit set in the first byte of word^zeros that is no digit, and in none before it.
func nonDigits(word uint64) uint64 { return (word + 0x7676767676767676 | word) & 0x8080808080808080 }

// eightDigits returns the number whose digits are the bytes of word, the first in the lowest.
func eightDigits(word uint64) int64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(word * (10000<<32 + 1) >> 32)
}

// numberLoop reads numbers that have only digits, a minus and a decimal separator.
type numberLoop struct {
	decimal            byte
	wholeDigits, scale int
}

// exact converts to an integer or a narrow numeric.
func (l numberLoop) exact(v *vector.Vector, f fields, row int) int {
	out := v.Ints()
	for ; row < len(out); row++ {
		if l.wholeDigits+l.scale >= 8 && l.scale <= 6 {
			if row = l.short(out, f, row); row == len(out) {
				break
			}
		}
		x, whole, scale := l.scan(f.cells[row*f.stride].In(f.data))
		if whole == 0 || whole > l.wholeDigits || scale > l.scale {
			break
		}
		out[row] = x * types.NarrowPow10(l.scale-scale)
	}
	return row
}

// bare converts to numerics that keep the scale that they are written in.
func (l numberLoop) bare(v *vector.Vector, f fields, row int) int {
	for ; row < v.Len; row++ {
		if v.Layout() == types.Ints && l.scale <= 6 {
			if row = l.short(v.Ints(), f, row); row == v.Len {
				break
			}
		}
		x, whole, scale := l.scan(f.cells[row*f.stride].In(f.data))
		if whole == 0 || whole+scale > types.NarrowPrecision {
			break
		}
		v.SetNumber(row, types.NumberOf(types.Widen(x), scale))
	}
	return row
}

// short takes numbers without a sign that have exactly the type's scale and at most eight digits.
func (l numberLoop) short(out []int64, f fields, row int) int {
	for at := row * f.stride; row < len(out); row, at = row+1, at+f.stride {
		start, n := f.cells[at].Start(), f.cells[at].Len()
		text := f.data[start : start+9]
		word, whole := binary.LittleEndian.Uint64(text), n
		if l.scale > 0 {
			n--
			if whole = n - l.scale; uint(whole) > 8 || text[whole] != l.decimal {
				break
			}
			// The digits after the separator move down over it.
			below := uint64(1)<<(8*whole&63) - 1
			word = word&below | binary.LittleEndian.Uint64(text[1:])&^below
		}
		word = (word ^ zeros) << ((64 - 8*n) & 63)
		hasLeadingZero := vector.Count(text[0] == '0') & vector.Count(whole > 1)
		if whole < 1 || n > 8 || nonDigits(word)|uint64(hasLeadingZero) != 0 {
			break
		}
		out[row] = eightDigits(word)
	}
	return row
}

// floats converts numbers so short that one division rounds them correctly.
func (l numberLoop) floats(v *vector.Vector, f fields, row int) int {
	for out := v.Floats(); row < len(out); row++ {
		text := f.cells[row*f.stride].In(f.data)
		x, whole, scale := l.scan(text)
		if whole == 0 || whole+scale > floatDigits || x == 0 && text[0] == '-' {
			break
		}
		out[row] = float64(x) / float64(types.NarrowPow10(scale))
	}
	return row
}

// scan returns a number's digits, and how many stand before and after the separator. Whole is 0 for other text.
func (l numberLoop) scan(text []byte) (x int64, whole, scale int) {
	sign := int64(1)
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	whole = len(text)
	for i, c := range text {
		switch {
		case isDigit(c):
			x = x*10 + int64(c-'0')
		case c == l.decimal && scale == 0 && i+1 < len(text):
			whole, scale = i, len(text)-i-1
		default:
			return 0, 0, 0
		}
	}
	if whole > 1 && text[0] == '0' {
		return 0, 0, 0
	}
	return sign * x, whole, scale
}

// The days of each month in a common year, and the days from the first of March to its start.
var (
	monthDays      = [16]uint32{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	daysSinceMarch = [16]uint32{0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275}
)

// isoDates converts YYYY-MM-DD, other than a leap day.
func isoDates(v *vector.Vector, f fields, row int) int {
	const (
		dashes    = '-'<<32 | '-'<<56
		dashBytes = 0xff<<32 | 0xff<<56
		// epoch is the days from 0000-03-01 to 1970-01-01.
		epoch = 719_468
	)
	out := v.Ints()
	for at := row * f.stride; row < len(out); row, at = row+1, at+f.stride {
		start := f.cells[at].Start()
		text := f.data[start : start+10]
		head := binary.LittleEndian.Uint64(text)
		digits := (head&0xffffffff | head>>40&0xffff<<32 | uint64(binary.LittleEndian.Uint16(text[8:]))<<48) ^ zeros
		pairs := digits * (10<<8 + 1) >> 8
		year, month, day := uint32(pairs&0xff*100+pairs>>16&0xff), uint32(pairs>>32&0xff), uint32(pairs>>48&0xff)
		if f.cells[at].Len() != len(text) || head&dashBytes != dashes || nonDigits(digits) != 0 ||
			year == 0 || month > 12 || day-1 >= monthDays[month&15] {
			break
		}
		year -= uint32(vector.Count(month < 3))
		out[row] = int64(year*365+year/4-year/100+year/400+daysSinceMarch[month&15]+day-1) - epoch
	}
	return row
}
