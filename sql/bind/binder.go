package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// The limits of one statement.
const (
	maxColumns      = 1664
	maxJoinColumns  = 32767
	maxWindows      = 1664
	maxHints        = 1000
	maxDepth        = 4096
	maxParams       = 65535
	maxGroupingSets = 4096
	maxCubeItems    = 12
	// maxRepeated bounds the nodes that stand more than once in a plan, as those of a view or of
	// the operand of BETWEEN do, which nesting would make exponential.
	maxRepeated = 500_000
	// maxSteps bounds the depth of a plan, which chains of CTEs and lists of subqueries add to without nesting.
	maxSteps = 50_000
)

var (
	boolType   = types.Of(types.Bool)
	intType    = types.Of(types.Int4)
	bigintType = types.Of(types.Int8)
	textType   = types.Of(types.Text)
)

// binder is the state of one statement's binding.
type binder struct {
	Binder
	// inferred starts as a copy of ParamTypes, and grows.
	inferred []types.Type
	warnings []*sqlerr.Error
	// references logs every column that is read. The part of it that a piece of the statement
	// adds tells whether that piece is lateral or correlated, and whose an aggregate is.
	references []reference
	// views has each view that has been read, and says whether it is being expanded.
	views map[ast.TableName]bool
	// viewDepth counts those being expanded.
	viewDepth int

	// paramsUsed has the index of each parameter that occurs.
	paramsUsed map[int]bool
	// paramReads counts their occurrences.
	paramReads int
	// Outer joins mark the rows that they do not pad only if a first binding shows the need.
	readsPaddedRow, marksPadding bool

	// subqueryNames has the name of each scalar subquery's column.
	subqueryNames map[ast.Expr]string
	// jsonSources has the field of a struct that each result of -> was made of.
	jsonSources map[expr.Expr]expr.Expr

	// untypedRows has the fields of each ROW(...) that has bare literals, which its place may yet give a type.
	untypedRows map[expr.Expr][]term
	// inlined has the OIDs of the functions whose bodies are being bound.
	inlined []uint32
	// earlier are the statement's steps so far, and top is the one WITH clause that may change tables.
	earlier     []Step
	top         *ast.With
	passedLocks []passedLock
	// watchers are told when the statement reads their column.
	watchers map[*expr.Column]func(at ast.Node)
	// typing is nil unless the types of an expression's parts are asked for.
	typing *Typing
	// foreign is above zero inside stored text.
	foreign int
	// size counts the nodes bound, and repeated those among them that were met before.
	size, repeated int
	// steps counts what maxSteps bounds.
	steps int
	// repeating is above zero inside text that may have been bound before.
	blocks, depth, repeating int
}

// catch runs work and returns the error that it failed with, if any.
func catch(work func()) (err error) {
	defer sqlerr.Catch(&err)
	work()
	return nil
}

// errorAt makes the value to panic with when a statement is at fault.
func errorAt(at ast.Node, code sqlerr.Code, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(code, format, args...).At(at.Offset())
}

// leftmost returns the part of an expression that stands first, for an error about all of it.
func leftmost(node ast.Node) ast.Node {
	var first ast.Expr
	switch node := node.(type) {
	case *ast.Binary:
		first = node.Left
	case *ast.Logical:
		first = node.Operands[0]
	case *ast.Is:
		first = node.Operand
	case *ast.In:
		first = node.Operand
	case *ast.Between:
		first = node.Operand
	case *ast.Cast:
		first = node.Operand
	}
	if first == nil || first.Offset() > node.Offset() {
		return node
	}
	return leftmost(first)
}

func unsupported(at ast.Node, format string, args ...any) *sqlerr.Error {
	return sqlerr.Unsupported(format, args...).At(at.Offset())
}

// check fails with another package's error, pointing at a node.
func check(at ast.Node, err error) {
	if err != nil {
		panic(sqlerr.From(err).At(at.Offset()))
	}
}

// elsewhere binds stored text, whose own positions mean nothing to the user, and points its errors at a node.
func (b *binder) elsewhere(at ast.Node, work func()) {
	b.foreign++
	defer func() { b.foreign-- }()
	if err := catch(work); err != nil {
		check(at, sqlerr.Unplaced(err))
	}
}

// run binds in the outermost scope.
func (b Binder) run(work func(*scope)) error {
	state := &binder{Binder: b, paramsUsed: map[int]bool{}, subqueryNames: map[ast.Expr]string{}}
	state.views, state.watchers = map[ast.TableName]bool{}, map[*expr.Column]func(ast.Node){}
	state.inferred, state.jsonSources = slices.Clone(b.ParamTypes), map[expr.Expr]expr.Expr{}
	state.untypedRows = map[expr.Expr][]term{}
	return catch(func() { work(&scope{binder: state}) })
}

// enter counts one more level of nesting, which leave ends.
func (b *binder) enter(at ast.Node) {
	if b.depth++; b.depth > maxDepth {
		panic(errorAt(at, sqlerr.StatementTooComplex, "statement is nested more than %d levels deep", maxDepth))
	}
	if err := b.Env.Err(); err != nil {
		panic(sqlerr.From(err))
	}
	if b.repeating > 0 {
		b.repeat(at, 1)
	} else {
		b.size++
	}
}

// repeat counts nodes that the plan has more often than the text does.
func (b *binder) repeat(at ast.Node, nodes int) {
	b.size += nodes
	if b.repeated += nodes; b.repeated > maxRepeated {
		panic(errorAt(at, sqlerr.StatementTooComplex, "statement is too complex").
			WithDetail("Its views and repeated operands expand to more than the limit of %d terms.", maxRepeated))
	}
}

// step counts a subquery, a FROM item, a branch of a set operation, an aggregate or a window call.
func (b *binder) step(at ast.Node) {
	if b.steps++; b.steps > maxSteps {
		panic(errorAt(at, sqlerr.StatementTooComplex,
			"statement has more than %d subqueries, FROM items, aggregates and window calls", maxSteps))
	}
}

func (b *binder) leave() { b.depth-- }

// again binds text that may have been bound before.
func again[T any](b *binder, bind func() T) T {
	b.repeating++
	defer func() { b.repeating-- }()
	return bind()
}

// evaluate computes an expression that is constant.
func (b *binder) evaluate(t term) types.Value {
	value, err := b.tryEvaluate(t.e)
	check(t.at, err)
	return value
}

func (b *binder) tryEvaluate(e expr.Expr) (types.Value, error) {
	b.refuseIfGeneric(expr.VariesByRun(e))
	return expr.Evaluate(e, b.Env)
}

// refuseIfGeneric gives up a plan for many runs, if it would hold only for this one.
func (b *binder) refuseIfGeneric(isForThisRun bool) {
	if b.Generic && isForThisRun {
		sqlerr.Raise(ErrNeedsValues)
	}
}

// mapped applies change to each item.
func mapped[From, To any](items []From, change func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	result := make([]To, len(items))
	for i, item := range items {
		result[i] = change(item)
	}
	return result
}
