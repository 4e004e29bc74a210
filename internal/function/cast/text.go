package cast

import (
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func toString(f *function.Scalar, truncate bool) {
	from, to := f.Args[0], f.Result
	isText := from.IsString() || from.Kind == types.Unknown
	fits := to.Length == 0 || from.IsString() && from.Length > 0 && from.Length <= to.Length
	if isText && fits && to.Kind != types.QuotedChar && to.Kind != types.Name &&
		(to.Kind != types.Char || from.Kind == types.Char) {
		cheap(f, true, function.Stateless(share))
		return
	}
	if isText {
		// Padding is only for display, and no cast sees it.
		from = types.Of(types.Text)
	}
	f.Infallible = fits || truncate
	f.New = function.PerTask(func(env *function.Env) function.Maker {
		encode, meter := textform.NewStyledEncoder(from, env.Locale), function.Meter{Env: env}
		switch from.Kind {
		case types.Bool:
			encode = func(dst []byte, v *vector.Vector, row int) []byte {
				return strconv.AppendBool(dst, v.Bools()[row])
			}
		case types.Inet:
			encode = func(dst []byte, v *vector.Vector, row int) []byte {
				return types.AppendPrefix(dst, types.Network(v.Text(row)), true)
			}
		}
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			dst = encode(dst, args[0], row)
			meter.Spend(len(dst))
			kept, err := types.FitString(to, types.Borrow(dst), truncate)
			if to.Kind == types.QuotedChar {
				return append(dst[:0], kept...), err
			}
			return dst[:len(kept)], err
		})
	})
}

func fromString(to types.Type) function.Maker {
	return func(env *function.Env) function.Kernel {
		decode := textform.NewDecoder(to, env.Locale)
		meter := function.Meter{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			meter.Begin(args...)
			for row := range out.Len {
				meter.Row(row)
				if err := decode(out, row, args[0].Text(row)); err != nil {
					return err
				}
			}
			return nil
		}
	}
}

// fromJSONB reads a JSON boolean or number.
func fromJSONB(to types.Type) function.Maker {
	wanted, parse := "numeric", fromString(to)
	switch {
	case to.Kind == types.Bool:
		wanted = "boolean"
	case to.IsInteger():
		parse = function.Try1(func(text string) (int64, error) {
			n, err := types.ParseNumber(text)
			if err != nil {
				return 0, err
			}
			return n.Int(to)
		})
	}
	return func(env *function.Env) function.Kernel {
		kernel := parse(env)
		return func(out *vector.Vector, args []*vector.Vector) error {
			for row := range out.Len {
				if found := jsonKind(args[0].Bytes(row)[0]); found != wanted {
					return sqlerr.New(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", found, to.Name())
				}
			}
			return kernel(out, args)
		}
	}
}

func jsonKind(first byte) string {
	switch first {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 'n':
		return "null"
	case 't', 'f':
		return "boolean"
	}
	return "numeric"
}
