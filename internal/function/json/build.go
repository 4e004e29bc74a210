package json

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Style is the punctuation of an array or an object, which differs among PostgreSQL's functions.
type Style struct{ Open, Colon, Comma, Close string }

// The styles. Those with a Colon are of objects.
var (
	ArrayStyle           = Style{"[", "", ", ", "]"}
	AggregateObjectStyle = Style{"{ ", " : ", ", ", " }"}

	objectStyle = Style{"{", " : ", ", ", "}"}
	rowStyle    = Style{"{", ":", ",", "}"}
	jsonbStyle  = Style{"{", ": ", ", ", "}"}
	bareStyle   = Style{}
)

// Writer writes SQL values as one JSON array or object after another.
type Writer struct {
	Style Style
	Zone  *time.Location

	text, scratch, canonical []byte
	items                    int
	err                      error
}

// Begin starts a new array or object.
func (w *Writer) Begin() { w.text, w.items, w.err = append(w.text[:0], w.Style.Open...), 0, nil }

// Add adds one row of a flat vector. An object takes keys and values by turns.
func (w *Writer) Add(v *vector.Vector, row int) {
	if w.err != nil {
		return
	}
	x, isObject := function.ValueAt(v, row), w.Style.Colon != ""
	if isObject && w.items%2 == 1 {
		w.text = append(w.text, w.Style.Colon...)
	} else if w.items > 0 {
		w.text = append(w.text, w.Style.Comma...)
	}
	if w.err = function.CheckSize(int64(len(w.text) + len(x.Bytes))); w.err != nil {
		return
	}
	if isObject && w.items%2 == 0 {
		w.key(v.Type, x)
	} else {
		w.value(v.Type, x)
	}
	w.items++
}

// Finish returns the result as json or jsonb. It is valid until the next Begin.
func (w *Writer) Finish(kind types.Kind) ([]byte, error) {
	w.text = append(w.text, w.Style.Close...)
	if w.err != nil {
		return nil, w.err
	}
	if kind != types.JSONB {
		return w.text, types.CheckJSONDepth(types.Borrow(w.text))
	}
	w.canonical, w.err = types.AppendJSONB(w.canonical[:0], types.Borrow(w.text))
	return w.canonical, w.err
}

func (w *Writer) key(t types.Type, x types.Value) {
	switch start := len(w.text); {
	case x.Null:
		w.err = sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	case t.Kind == types.Array || t.Kind == types.JSON || t.Kind == types.JSONB:
		w.err = sqlerr.New(sqlerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	default:
		if w.value(t, x); w.text[start] != '"' {
			w.text = append(slices.Insert(w.text, start, '"'), '"')
		}
	}
}

func (w *Writer) value(t types.Type, x types.Value) {
	switch {
	case x.Null:
		w.text = append(w.text, null...)
	case t.Kind == types.Bool:
		w.text = strconv.AppendBool(w.text, x.Bool)
	case t.Kind == types.JSON, t.Kind == types.JSONB, t.IsNumber() && !math.IsNaN(x.Float-x.Float):
		w.text = types.AppendText(w.text, t, x, nil)
	case t.Kind == types.Array:
		w.array(t.Element(), x.Bytes)
	default:
		w.scratch = types.AppendText(w.scratch[:0], t, x, w.Zone)
		if (t.Kind == types.Timestamp || t.Kind == types.TimestampTZ) && types.IsFiniteTimestamp(x.Int) {
			w.scratch = isoTimestamp(w.scratch)
		}
		w.text = jsontext.AppendQuoted(w.text, types.Borrow(w.scratch))
	}
}

func (w *Writer) array(element types.Type, array string) {
	var e types.Elements
	w.text = append(w.text, '[')
	before := ""
	for e.Reset(element, []byte(array)); e.Next(); before = "," {
		w.text = append(w.text, before...)
		w.value(element, e.Value())
	}
	w.text = append(w.text, ']')
}

// isoTimestamp puts a T before the time of day, and gives a zone's offset its minutes.
func isoTimestamp(text []byte) []byte {
	text[bytes.IndexByte(text, ' ')] = 'T'
	end := len(bytes.TrimSuffix(text, []byte(" BC")))
	if sign := text[end-len("+00")]; sign == '+' || sign == '-' {
		return slices.Insert(text, end, ':', '0', '0')
	}
	return text
}

// building declares a function that writes all its arguments in a style.
func building(style Style, signatures ...string) (declared forms) {
	for _, signature := range signatures {
		declared = append(declared, function.Typed(signature, func(f *function.Scalar, _ []function.Arg) error {
			if style.Colon != "" && len(f.Args)%2 == 1 {
				return sqlerr.New(sqlerr.InvalidParameterValue, "argument list must have even number of elements")
			}
			if style != bareStyle {
				f.Nulls = function.NullsSeen
			}
			f.New = function.PerTask(func(env *function.Env) function.Maker {
				return function.Metered((&Writer{Style: style, Zone: env.Zone}).writeRows)
			})
			return nil
		}))
	}
	return declared
}

func (w *Writer) writeRows(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
	for row := range out.Len {
		meter.Row(row)
		w.Begin()
		for _, arg := range args {
			w.Add(arg, row)
		}
		text, err := w.Finish(out.Type.Kind)
		if err != nil {
			return err
		}
		out.SetBytes(row, text)
	}
	return nil
}
