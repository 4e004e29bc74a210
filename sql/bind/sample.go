package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// sample binds TABLESAMPLE. Both methods draw each row by itself.
func (s *scope) sample(node *ast.Sample) source {
	if name := node.Method.Name; name != "bernoulli" && name != "system" {
		panic(errorAt(node.Method, sqlerr.UndefinedObject, "tablesample method %s does not exist", name))
	} else if len(node.Args) != 1 {
		panic(errorAt(node.Method, sqlerr.InvalidTablesampleArgument,
			"tablesample method %s requires 1 argument, not %d",
			name, len(node.Args)))
	}
	percent := s.sampleArgument(node.Args[0], "TABLESAMPLE", sqlerr.InvalidTablesampleArgument)
	if !(percent >= 0 && percent <= 100) {
		panic(errorAt(node.Args[0], sqlerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100"))
	}
	sampled := s.fromItem(node.Source)
	var draw expr.Expr
	if node.Seed == nil {
		draw = s.apply(node, "random")
	} else {
		seed := s.sampleArgument(node.Seed, "REPEATABLE", sqlerr.InvalidTablesampleRepeat)
		var identity []expr.Expr
		sampled.node, identity = identified(sampled)
		draw = hashOf(floatType, append(identity, &expr.Constant{Value: types.Value{Float: seed}, Of: floatType}))
	}
	share := &expr.Constant{Value: types.Value{Float: percent / 100}, Of: floatType}
	sampled.node = filtered(sampled.node, &expr.Compare{Op: expr.Lt, Left: draw, Right: share})
	return sampled
}

var floatType = types.Of(types.Float8)

// identified returns what tells each of some rows from the others, whatever the plan: a key, or else its values and
// its number among the rows that have the same.
func identified(rows source) (logical.Node, []expr.Expr) {
	needAll(rows.fields)
	if scan, ok := rows.node.(*logical.Scan); ok {
		described := scan.Table.Columns()
		for _, key := range scan.Keys {
			if !slices.ContainsFunc(key, func(i int) bool { return !described[i].NotNull }) {
				return scan, mapped(key, func(i int) expr.Expr { return scan.Read[i].Column })
			}
		}
	}
	values := assign("values", hashOf(bigintType, expr.Refs(columnsOf(rows.fields))))
	node, number := numbered(extended(rows.node, values), logical.RowNumber, []*expr.Column{values.Column}, nil)
	return node, []expr.Expr{values.Column, number}
}

// hashOf gives a bigint, or a float from 0 up to 1.
func hashOf(result types.Type, args []expr.Expr) expr.Expr {
	const floatBits = 53
	return &expr.Call{Args: args, Func: &function.Scalar{
		Name: "row_hash", Args: expr.Types(args), Result: result, Nulls: function.NullsSeen, Infallible: true,
		New: func(*function.Env) function.Kernel {
			var hashes []uint64
			var unused []int32
			return func(out *vector.Vector, args []*vector.Vector) error {
				hashes, unused = vector.Resize(hashes, out.Len), vector.Resize(unused, out.Len)
				vector.Partition(unused, hashes, args, 1)
				for row, hash := range hashes {
					if hash = simd.Stir(hash, 1); result == floatType {
						out.Floats()[row] = float64(hash>>(64-floatBits)) / (1 << floatBits)
					} else {
						out.Ints()[row] = int64(hash)
					}
				}
				return nil
			}
		},
	}}
}

func (s *scope) sampleArgument(node ast.Expr, name string, ifNull sqlerr.Code) float64 {
	var t term
	s.in(clause{name: name}, func() { t = s.expr(node) })
	if !function.CanCoerce(t.e.Type(), floatType, function.Assignment) {
		panic(errorAt(node, sqlerr.DatatypeMismatch, "argument of %s must be a number, not type %s", name,
			t.e.Type().Name()))
	}
	if !isConstant(t.e) {
		panic(unsupported(node, "an argument of %s that is not a constant", name))
	}
	value := s.evaluate(term{s.convert(t, floatType, function.Assignment), node})
	if value.Null && !s.Describe {
		panic(errorAt(node, ifNull, "%s parameter cannot be null", name))
	}
	return value.Float
}
