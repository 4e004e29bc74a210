package cast

import (
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// betweenOIDs completes a cast to or from oid, regclass or one of its kin. Each goes by way of the number.
func betweenOIDs(f *function.Scalar) {
	from, to := f.Args[0], f.Result
	f.Infallible = from.Kind != types.Int8 && from.Layout() == types.Ints || from.IsReg()
	f.New = function.PerTask(func(env *function.Env) function.Maker {
		if to.IsReg() {
			return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
				oid, err := oidAt(env, args[0], row, to.Kind)
				if err != nil {
					return nil, err
				}
				return function.AppendReg(dst, env.Catalog, to.Kind, oid), nil
			})
		}
		return function.TryRows(func(args []*vector.Vector, row int) (int64, error) {
			oid, err := oidAt(env, args[0], row, to.Kind)
			if to.Kind == types.Int4 {
				return int64(int32(oid)), err
			}
			return int64(oid), err
		})
	})
}

// oidAt reads a number, or looks up the name of an object of some kind.
func oidAt(env *function.Env, v *vector.Vector, row int, kind types.Kind) (uint32, error) {
	switch {
	case v.Type.IsReg():
		return types.RegOID(v.Text(row)), nil
	case v.Layout() == types.Ints:
		x := v.Ints()[row]
		if v.Type.Kind == types.Int8 && (x < 0 || x > math.MaxUint32) {
			return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
		}
		return uint32(x), nil
	}
	name := v.Text(row)
	if oid, err := strconv.ParseUint(name, 10, 32); err == nil || name == "-" {
		return uint32(oid), nil
	}
	return env.Catalog.Find(kind, strings.Clone(name))
}

func charOfCode(dst []byte, code int64) ([]byte, error) {
	if code < math.MinInt8 || code > math.MaxInt8 {
		return nil, sqlerr.New(sqlerr.NumericValueOutOfRange, "\"char\" out of range")
	}
	return append(dst, types.QuotedCharOf(byte(code))...), nil
}

func codeOfChar(letter string) int64 { return int64(int8(types.QuotedCharByte(letter))) }
