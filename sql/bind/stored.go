package bind

import (
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
)

// Mention is a name in a text: that of a column, a type, a function or a relation, or an enum's label.
type Mention struct {
	At ast.Node
	// Parts counts the names between dots.
	Parts int
	// Column counts from 1.
	Column int
	Enum   types.Type
	Label  *int64
	// Labels are those of an array, with nil for NULL.
	Labels []*int64
	// Relation, Type and Function are OIDs.
	Relation, Type, Function uint32
	// Instant is a date, a time or an interval as it reads in any session.
	Instant string
}

func (b *binder) mention(m Mention) {
	if b.Mention != nil && b.foreign == 0 {
		b.Mention(m)
	}
}

// mentionLiteral tells of one whose text could come to mean something else.
func (b *binder) mentionLiteral(at ast.Node, t types.Type, value types.Value) {
	switch {
	case b.Mention == nil:
	case t.InMicros().Kind == types.TimestampTZ, t.Kind == types.TimeTZ, readsByStyle(at, t):
		b.mention(Mention{At: at, Parts: 1, Instant: string(types.AppendText(nil, t, value, time.UTC))})
	case t.Kind == types.Enum:
		b.mention(Mention{At: at, Parts: 1, Enum: t, Label: &value.Int})
	case t.Kind == types.Array && t.Element().Kind == types.Enum:
		m := Mention{At: at, Parts: 1, Enum: t.Element()}
		for _, element := range types.Elements(t, value.Bytes) {
			if m.Labels = append(m.Labels, nil); !element.Null {
				m.Labels[len(m.Labels)-1] = &element.Int
			}
		}
		if m.Labels != nil {
			b.mention(m)
		}
	}
}

// readsByStyle reports whether DateStyle, IntervalStyle or the clock could give a literal another value.
func readsByStyle(at ast.Node, t types.Type) bool {
	isInterval := func(t types.Type) bool { return t.Kind == types.Interval }
	return t.Contains(isDatetime) || t.Contains(isInterval) && strings.Contains(at.(*ast.Literal).Text, "-")
}

func isString(node ast.Node) bool {
	literal, ok := node.(*ast.Literal)
	return ok && literal.Kind == ast.String
}

// Use is a place for an expression that the catalog keeps. It completes "... are not allowed in".
type Use string

// The uses.
const (
	InDefault    Use = "DEFAULT expressions"
	InGeneration Use = "column generation expressions"
	InCheck      Use = "check constraints"
	InIndex      Use = "index expressions"
	InPredicate  Use = "index predicates"
	InTransform  Use = "transform expressions"
)

// Expression checks one over a table's columns, and returns it. Into is the column that gets its value, if any does.
func (b Binder) Expression(
	node ast.Expr, use Use, table string, columns []storage.Column, into storage.Column,
) (e expr.Expr, err error) {
	err = b.run(func(s *scope) {
		row := mapped(columns, func(c storage.Column) *expr.Column { return expr.NewColumn(c.Name, c.Type) })
		for i, column := range row {
			s.watch(column, func(at ast.Node) {
				ref, isName := at.(*ast.ColumnRef)
				switch {
				case use == InDefault:
					panic(errorAt(at, sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression"))
				case !isName:
					panic(unsupported(at, "a whole row in %s", use))
				}
				s.mention(Mention{At: at, Parts: len(ref.Names), Column: i + 1})
			})
		}
		e = s.overRow(use, table, columns, row).storedExpr(node, into)
		if (use == InGeneration || use == InIndex || use == InPredicate) &&
			(expr.IsVolatile(e) || expr.VariesByRun(e) || expr.Any(e, readsZone)) {
			panic(errorAt(node, sqlerr.InvalidObjectDefinition, "functions in %s must be marked IMMUTABLE", use))
		}
	})
	return e, err
}

// readsZone reports whether the session's time zone can decide a call's result.
func readsZone(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	if !ok || call.Func.Has(function.IgnoresZone) {
		return false
	}
	hasZone := func(t types.Type) bool {
		return t.Contains(func(t types.Type) bool { return t.InMicros().Kind == types.TimestampTZ })
	}
	args, result := expr.Types(call.Args), call.Func.Result
	switch areAll := !slices.ContainsFunc(args, func(t types.Type) bool { return !hasZone(t) }); {
	case !hasZone(result) && !slices.ContainsFunc(args, hasZone):
	case areAll && (hasZone(result) || result.Kind == types.Bool || result.Kind == types.Interval):
	case len(args) == 1 && args[0].IsNumber(): // Seconds since the epoch.
	case len(args) == 3 && call.Func.Has(function.Coarsens): // The last names the zone.
	default:
		return true
	}
	return false
}

// overRow returns a scope that sees nothing but one row of a table.
func (b *binder) overRow(use Use, table string, columns []storage.Column, row []*expr.Column) *scope {
	s := (&scope{binder: b}).newBlock()
	s.block.clause = clause{name: string(use), isStored: true}
	s.names = s.declare(&relation{name: table, fields: rowFields(columns, row)}, ast.Alias{})
	return s
}

func rowFields(columns []storage.Column, row []*expr.Column) []field {
	fields := make([]field, len(row))
	for i, column := range row {
		fields[i] = field{name: columns[i].Name, column: column}
	}
	return fields
}

func (s *scope) storedExpr(node ast.Expr, into storage.Column) expr.Expr {
	switch Use(s.block.clause.name) {
	case InCheck:
		return s.condition(node, "CHECK")
	case InPredicate:
		return s.condition(node, "WHERE")
	case InIndex:
		return s.typed(s.expr(node))
	case InTransform:
		return s.stored(s.expr(node), into, "USING expression")
	}
	return s.stored(s.expr(node), into, "default expression")
}

// storedText binds what the catalog keeps, and points any error at a node.
func (s *scope) storedText(text string, into storage.Column, at ast.Node) (e expr.Expr) {
	s.elsewhere(at, func() {
		node, err := parse.ParseExpr(text)
		check(at, err)
		e = s.storedExpr(node, into)
	})
	return e
}

// stored converts a value for a table's column.
func (s *scope) stored(t term, column storage.Column, what string) expr.Expr {
	if !function.CanCoerce(t.e.Type(), column.Type, function.Assignment) {
		panic(errorAt(leftmost(t.at), sqlerr.DatatypeMismatch, "column %q is of type %s but %s is of type %s",
			column.Name, column.Type.Name(), what, t.e.Type().Name()).
			WithHint("You will need to rewrite or cast the expression."))
	}
	return s.convert(t, column.Type, function.Assignment)
}

// ColumnType resolves the type of a table's column. Domain is the OID of the one that it names, or 0.
func (b Binder) ColumnType(name *ast.TypeName) (t types.Type, domain uint32, err error) {
	err = b.run(func(s *scope) {
		if t = s.typeNamed(name); t.IsReg() || t.Element().IsReg() || t.Vector {
			panic(unsupported(name, "a column of type %s", t))
		}
		if created, _ := s.createdType(name); created.OID != created.Of.OID() && created.OID != 0 {
			domain = created.OID
		}
	})
	return t.Storable(), domain, err
}
