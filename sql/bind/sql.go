// Package bind binds the syntax tree of a statement to a typed logical plan, with
// PostgreSQL's name resolution, typing, result names and errors. It is an engine
// part, not supported API.
package bind

import (
	"errors"

	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// Binder binds statements. It keeps nothing between calls, and changes no syntax tree.
type Binder struct {
	Catalog Catalog
	// Objects may be nil if the statements name no created type and change no table.
	Objects Objects
	// Env is what literals are read in, and constant clauses such as LIMIT computed in.
	Env *function.Env
	// ParamTypes are the types of $1, $2 and so on.
	ParamTypes []types.Type
	// ParamValues, one for each of ParamTypes, become constants in the plan.
	ParamValues []types.Value
	// Describe binds without ParamValues, to learn the types of the result and of the
	// parameters that ParamTypes lacks or leaves Unknown. The plan must not be run.
	Describe bool
	// Generic binds a plan for many runs, with an [expr.Parameter] for each of ParamTypes. It fails with
	// [ErrNeedsValues] if the plan depends on a parameter's value, the time or the system catalog.
	Generic bool
	// Mention, if not nil, is told of the names in a text that is to be stored.
	Mention func(Mention)
	// Texts, if not nil, runs a query of one text column while the statement is bound, as PIVOT needs for its columns.
	Texts func(logical.Query) ([]string, error)
}

// ErrNeedsValues says that a statement cannot be bound ahead of its run. It is the cause of a failure to
// describe one whose parameters choose its files.
var ErrNeedsValues = errors.New("the columns of the result are not known before the parameters that choose them")

// Plan is a bound statement.
type Plan struct {
	// Steps run first, in order. An INSERT, UPDATE, DELETE or MERGE is the last of them, and has no Query.
	Steps []Step
	logical.Query
	// ParamTypes are the types of all parameters, given or inferred.
	ParamTypes []types.Type
	Warnings   []*sqlerr.Error
}

// Query binds a query.
func (b Binder) Query(query *ast.Query) (*Plan, error) {
	return b.plan(query.With, func(s *scope) result { return s.query(query) })
}

// Change binds an INSERT, UPDATE, DELETE or MERGE.
func (b Binder) Change(node ast.Changing) (*Plan, error) {
	return b.plan(node.Common().With, func(s *scope) result {
		s.change(node)
		return result{}
	})
}

// Append binds the adding of a query's rows to a table. Its columns have the types of those at some positions.
func (b Binder) Append(target *Target, rows logical.Query, positions []int) (*Plan, error) {
	return b.plan(nil, func(s *scope) result {
		w := s.newWriting(&ast.Change{Table: &ast.TableRef{}}, "INSERT", target)
		w.node, w.Inserts = rows.Root, true
		w.row = w.complete(w.withDefaults(positions, expr.Refs(rows.Output)))
		w.finish()
		return result{}
	})
}

// Storable converts the columns of a result to types that a table or a file can keep.
func Storable(query logical.Query) logical.Query { return Converted(query, types.Type.Storable) }

// Converted gives each column of a result the type that convert gives for its own.
func Converted(query logical.Query, convert func(types.Type) types.Type) logical.Query {
	var items []expr.Assignment
	output := slices.Clone(query.Output)
	for i, column := range output {
		if to := convert(column.Of); to != column.Of {
			f, _ := cast.Find(column.Of, to, function.Assignment)
			output[i] = expr.NewColumn(column.Name, to)
			items = append(items, expr.Assignment{
				Column: output[i], Expr: &expr.Call{Func: f, Args: []expr.Expr{column}},
			})
		}
	}
	query.Root, query.Output = logical.Extend(query.Root, items...), output
	return query
}

// Type resolves the name of a type.
func (b Binder) Type(name *ast.TypeName) (t types.Type, err error) {
	err = b.run(func(s *scope) { t = s.typeNamed(name) })
	return t, err
}

// Value computes an expression that reads no column, such as an argument of EXECUTE,
// and converts it as an assignment to type t does. A bare numeric keeps the value's own scale.
func (b Binder) Value(e ast.Expr, t types.Type) (value types.Value, exact types.Type, err error) {
	err = b.run(func(s *scope) {
		s = s.newBlock()
		s.block.clause = clause{name: "EXECUTE parameters"}
		bound := s.expr(e)
		if hasSubquery(bound.e) {
			panic(errorAt(e, sqlerr.FeatureNotSupported, "cannot use subquery in EXECUTE parameter"))
		}
		if t.Kind == types.Unknown {
			value, exact = s.evaluate(bound), bound.e.Type()
			return
		}
		if from := bound.e.Type(); !function.CanCoerce(from, t, function.Assignment) {
			panic(errorAt(e, sqlerr.DatatypeMismatch, "value of type %s cannot be coerced to the expected type %s",
				from.Name(), t.Name()))
		}
		exact = cast.Target(bound.e.Type(), t)
		value = s.evaluate(term{s.convert(bound, exact, function.Assignment), e})
	})
	return value, exact, err
}

// plan binds a statement whose outermost WITH clause, which may be nil, is top.
func (b Binder) plan(top *ast.With, bind func(*scope) result) (plan *Plan, err error) {
	err = b.run(func(s *scope) {
		s.top = top
		r := bind(s)
		if s.marksPadding = s.readsPaddedRow; s.marksPadding {
			s.repeated, s.steps, s.views, s.earlier = 0, 0, map[ast.TableName]bool{}, nil
			r = bind(s)
		}
		needAll(r.fields)
		query := logical.Query{Root: r.node, Output: columnsOf(r.fields), Names: namesOf(r.fields)}
		plan = &Plan{Steps: s.earlier, Query: query, ParamTypes: s.paramTypes(), Warnings: s.warnings}
	})
	return plan, err
}
