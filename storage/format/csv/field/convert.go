package field

import (
	"errors"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// ErrMisfit says that a value does not fit the type that was inferred for its column.
var ErrMisfit = errors.New("the value does not fit the inferred type")

// ErrUnseen says that a value is no plain text, in a column that was taken for text for want of values.
var ErrUnseen = errors.New("the column's type was not inferred")

// doubt is an error that an option settles for the whole column.
type doubt struct{ error }

func (d doubt) Unwrap() error { return d.error }

// IsDoubt reports whether a field was refused because it can be read in two ways, and not because it is bad.
func IsDoubt(err error) bool { return errors.Is(err, ErrUnseen) || errors.As(err, new(doubt)) }

// Converter makes vectors of one column's fields. It belongs to one task.
type Converter struct {
	Reading
	locale  types.Locale
	decode  textform.Decoder
	fast    fastLoop
	scratch []byte
}

// NewConverter returns a converter that takes timestamps without a zone to be in the locale's.
func NewConverter(reading Reading, locale types.Locale) *Converter {
	c := &Converter{Reading: reading, locale: locale, decode: textform.NewDecoder(reading.Type, locale)}
	c.fast = c.chooseFastLoop()
	return c
}

// Convert makes v one column of a block, and v may then point into the block. If a field is
// refused, the error comes with its row.
func (c *Converter) Convert(v *vector.Vector, block *record.Block, column int) (row int, err error) {
	v.Reset(len(block.Lines))
	return c.convertFrom(v, block, column, 0)
}

// ConvertAfter makes a field that was refused NULL, and goes on as Convert does.
func (c *Converter) ConvertAfter(v *vector.Vector, block *record.Block, column, refused int) (row int, err error) {
	v.SetNull(refused)
	return c.convertFrom(v, block, column, refused+1)
}

func (c *Converter) convertFrom(v *vector.Vector, block *record.Block, column, row int) (int, error) {
	f := fields{data: block.Data, cells: block.Cells[column:], stride: block.Width}
	for ; row < v.Len; row++ {
		if c.fast != nil && (v.Layout() == c.Type.Layout() || c.Type.IsBare()) {
			if row = c.fast(v, f, row); row == v.Len {
				break
			}
		}
		cell := f.cells[row*f.stride]
		if err := c.convertField(v, row, types.Borrow(cell.In(f.data)), cell.Quoted()); err != nil {
			return row, err
		}
	}
	return row, nil
}

// ConvertText sets one row to a value that is not NULL.
func (c *Converter) ConvertText(v *vector.Vector, row int, text string) error {
	return c.convertField(v, row, text, true)
}

func (c *Converter) convertField(v *vector.Vector, row int, text string, quoted bool) error {
	mayBeNull := quoted && c.QuotedNulls || !quoted && !c.NoBareNulls
	if mayBeNull && c.IsNull(text, false) {
		v.SetNull(row)
		return nil
	}
	if c.Rules == Unseen && Classify(c.Conventions, text)&^(Text|Code) != 0 {
		return ErrUnseen
	}
	if c.Rules == Input || c.Type.Layout() >= types.Bytes && (text != "" || c.Type.IsString()) {
		return c.decode(v, row, text)
	}
	if text = Trim(text); text == "" || c.IsNull(text, false) {
		v.SetNull(row)
		return nil
	}
	err := ErrMisfit
	switch c.Type.Kind {
	case types.Bool:
		if value, _, ok := scanBool(text); ok {
			v.Bools()[row], err = value, nil
		}
	case types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric:
		err = c.convertNumber(v, row, text)
	case types.Date, types.Time, types.Timestamp, types.TimestampTZ:
		err = c.convertMoment(v, row, text)
	}
	if c.Rules == Declared && errors.Is(err, ErrMisfit) {
		err = c.decode(v, row, text)
	}
	if err != nil && (IsPlaceholder(text) || !c.Type.IsNumber() && strings.EqualFold(text, "nan")) {
		v.SetNull(row)
		return nil
	}
	return err
}

func (c *Converter) convertNumber(v *vector.Vector, row int, text string) error {
	var n number
	isNumber := n.scan(text, c.Numbers.Decimal) && (n.group == "" || c.Numbers.Grouped && c.Numbers.Decimal != 0)
	switch {
	case isNumber && c.Rules == Inferred && !c.isMeasure && n.isCodeLike():
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "it is not clear whether %q is a number or a code", text).
			WithHint("Declare the column as double precision or as text with types.")
	case isNumber:
	case c.Type.IsFloat() && isNonFinite(text):
		return c.decode(v, row, text)
	case strings.ContainsAny(text, ".,") && (n.scan(text, '.') || n.scan(text, ',')):
		err := sqlerr.New(sqlerr.InvalidTextRepresentation,
			"the meaning of the separators in the number %q is not clear", text).
			WithHint("Give decimal_separator => ',' or '.', with thousands => ',' or '.' if digits are grouped, " +
				"or declare the column as text with types.")
		if c.Numbers.Decimal == 0 {
			return doubt{err}
		}
		return err
	default:
		return ErrMisfit
	}
	isExact := c.Type.IsBare() || !c.Type.IsFloat() && n.neededScale() <= int(c.Type.Scale)
	if c.Rules == Inferred && (n.isCode || !isExact && (!c.Type.IsFloat() || !n.fitsFloat())) {
		return ErrMisfit
	}
	c.scratch = n.appendPlain(c.scratch[:0])
	plain := types.Borrow(c.scratch)
	if c.Type.IsInteger() && isExact && (n.fraction != "" || n.exponent != "") {
		if whole, err := types.ParseNumber(plain); err == nil {
			c.scratch = whole.Trimmed().AppendText(c.scratch[:0])
			plain = types.Borrow(c.scratch)
		}
	}
	err := c.decode(v, row, plain)
	if err != nil && c.Rules == Inferred {
		return ErrMisfit
	}
	return err
}

func (c *Converter) convertMoment(v *vector.Vector, row int, text string) error {
	var m moment
	kind := c.Type.Kind
	if !c.scanDeclared(text, &m) && !m.scan(text) || m.hasDate == (kind == types.Time) {
		return ErrMisfit
	}
	if kind == types.Time {
		v.Ints()[row] = m.clock
		return nil
	}
	days, err := c.dateOf(&m, text)
	switch {
	case err != nil:
		return err
	case c.Rules == Inferred && (m.hasZone != (kind == types.TimestampTZ) || kind == types.Date && m.clock != 0):
		return ErrMisfit
	case kind == types.Date:
		v.Ints()[row] = days
	case kind == types.Timestamp:
		v.Ints()[row] = days*types.MicrosPerDay + m.clock
	case m.hasZone:
		v.Ints()[row] = days*types.MicrosPerDay + m.clock - m.offset
	default:
		v.Ints()[row] = types.FromLocal(days*types.MicrosPerDay+m.clock, c.locale.Zone)
	}
	return nil
}

func (c *Converter) dateOf(m *moment, text string) (int64, error) {
	const hint = "Give dateformat => '%%d/%%m/%%%[1]s' or '%%m/%%d/%%%[1]s' (or a timestampformat), " +
		"or declare the column as text with types."
	days, exists := m.days(c.Order)
	year := "Y"
	if m.shortYear {
		year = "y"
	}
	switch {
	case m.shortYear && (c.mayBeYearFirst || firstDisputedYear <= m.year && m.year < firstPastYear):
		return 0, doubt{sqlerr.New(sqlerr.InvalidDatetimeFormat,
			"the year in %q is ambiguous", text).WithHint(hint, year)}
	case m.needsOrder && c.Order == UnknownOrder && m.day != m.month:
		return 0, doubt{sqlerr.New(sqlerr.InvalidDatetimeFormat,
			"the order of day and month in %q is ambiguous", text).WithHint(hint, year)}
	case m.needsOrder && !exists:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow,
			"%q is no date with day and month in the order of the other rows", text).WithHint(hint, year)
	case !exists:
		return 0, ErrMisfit
	}
	return days, nil
}
