package json

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Style is the punctuation of an array or an object, which differs among PostgreSQL's functions.
type Style struct {
	Open, Colon, Comma, Close string
	// BreaksRows starts a line for each row or array but the first.
	BreaksRows bool
}

// The styles. Those with a Colon are of objects.
var (
	arrayStyle           = Style{"[", "", ", ", "]", false}
	AggregateArrayStyle  = Style{"[", "", ", ", "]", true}
	AggregateObjectStyle = Style{"{ ", " : ", ", ", " }", false}

	objectStyle = Style{"{", " : ", ", ", "}", false}
	rowStyle    = Style{"{", ":", ",", "}", false}
	jsonbStyle  = Style{"{", ": ", ", ", "}", false}
	bareStyle   = Style{}
)

// Writer writes SQL values as one JSON array or object after another.
type Writer struct {
	Style Style
	types.Locale

	text, canonical []byte
	items           int
	err             error
}

// Begin starts a new array or object.
func (w *Writer) Begin() { w.text, w.items, w.err = append(w.text[:0], w.Style.Open...), 0, nil }

// Add adds one row of a flat vector. An object takes keys and values by turns.
func (w *Writer) Add(v *vector.Vector, row int) {
	if w.err != nil {
		return
	}
	x, isObject := v.Borrow(row), w.Style.Colon != ""
	if isObject && w.items%2 == 1 {
		w.text = append(w.text, w.Style.Colon...)
	} else if w.items > 0 {
		w.text = append(w.text, w.Style.Comma...)
		if w.Style.BreaksRows && (v.Type.Record || v.Type.Kind == types.Array) && !x.Null {
			w.text = append(w.text, "\n "...)
		}
	}
	if w.err = function.CheckSize(int64(len(w.text) + len(x.Bytes))); w.err != nil {
		return
	}
	if isObject && w.items%2 == 0 {
		w.key(v.Type, x)
	} else {
		w.text = w.AppendJSON(w.text, v.Type, x)
	}
	w.items++
}

// Finish returns the result as json or jsonb. It is valid until the next Begin.
func (w *Writer) Finish(kind types.Kind) ([]byte, error) {
	w.text = append(w.text, w.Style.Close...)
	if kind == types.JSONB && errors.Is(w.err, errNullKey) {
		return nil, wrongKind("key must not be null")
	}
	if w.err != nil {
		return nil, w.err
	}
	if kind != types.JSONB {
		return w.text, types.CheckJSONDepth(types.Borrow(w.text))
	}
	w.canonical, w.err = types.AppendJSONB(w.canonical[:0], types.Borrow(w.text))
	return w.canonical, w.err
}

var errNullKey = sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")

func (w *Writer) key(t types.Type, x types.Value) {
	switch {
	case x.Null:
		w.err = errNullKey
	case t.IsNested() || t.Kind == types.JSON || t.Kind == types.JSONB:
		w.err = sqlerr.New(sqlerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
	default:
		w.text = w.AppendJSONKey(w.text, t, x)
	}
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
				return function.Metered((&Writer{Style: style, Locale: env.Locale}).writeRows)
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
