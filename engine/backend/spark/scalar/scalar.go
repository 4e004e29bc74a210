// Package scalar writes typed expressions in Spark's SQL so that they keep PostgreSQL's meaning, and
// refuses those for which it knows no way. It is an engine part, not supported API.
//
// What it writes has the Spark type that package carrier gives, except that a decimal may have any
// precision; its scale is exact. No text of a user's is written as it stands: a name is reduced to
// letters, digits and a number, and a string with any other character is written in hexadecimal.
package scalar

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const maxNameBytes = 24

// Writer writes the expressions of one query. After a refusal it goes on, and Err reports the first.
type Writer struct {
	zone  *time.Location
	names map[*expr.Column]string
	err   error
}

// NewWriter returns a writer for a session in a time zone.
func NewWriter(zone *time.Location) *Writer {
	return &Writer{zone: zone, names: map[*expr.Column]string{}}
}

// Err returns the first failure.
func (w *Writer) Err() error { return w.err }

// Stop records a failure, if err is one.
func (w *Writer) Stop(err error) { w.err = cmp.Or(w.err, err) }

// Refuse records that a construct has no form on Spark, and returns text to stand in for it.
func (w *Writer) Refuse(format string, args ...any) string {
	w.Stop(Unsupported(format, args...))
	return "NULL"
}

// Unsupported is the error for a construct that has no form on Spark.
func Unsupported(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "%s is not supported on Spark", fmt.Sprintf(format, args...)).
		WithHint("SET engine = 'local' runs queries here.")
}

// Column returns a name that no other column has. It recalls the column's own, for readers of EXPLAIN.
func (w *Writer) Column(column *expr.Column) string {
	if w.names[column] == "" {
		words := strings.FieldsFunc(strings.ToLower(column.Name), func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < '0' || r > '9')
		})
		stem := strings.TrimLeft(strings.Join(words, "_"), "0123456789_")
		w.names[column] = fmt.Sprintf("%s_%d", cmp.Or(stem[:min(len(stem), maxNameBytes)], "c"), len(w.names)+1)
	}
	return w.names[column]
}

// Type returns the Spark type that holds t.
func (w *Writer) Type(t types.Type) string {
	if name := carrier.SparkType(t); name != "" {
		return name
	}
	return w.Refuse("type %s", t.Name())
}

// As converts to the Spark type that holds t, by Spark's rules.
func (w *Writer) As(value string, t types.Type) string {
	return "CAST(" + value + " AS " + w.Type(t) + ")"
}

// All writes each of some expressions.
func (w *Writer) All(exprs []expr.Expr) []string {
	written := make([]string, len(exprs))
	for i, e := range exprs {
		written[i] = w.Expr(e)
	}
	return written
}

var comparisons = [...]string{
	expr.Eq: "=", expr.Ne: "<>", expr.Lt: "<", expr.Le: "<=", expr.Gt: ">", expr.Ge: ">=",
	expr.Distinct: "IS DISTINCT FROM", expr.NotDistinct: "<=>",
}

// Expr returns text that can be an operand of any operator.
func (w *Writer) Expr(e expr.Expr) string {
	switch e := e.(type) {
	case *expr.Column:
		return w.Column(e)
	case *expr.Constant:
		return w.Literal(e.Of, e.Value)
	case *expr.Call:
		return w.call(e)
	case *expr.Compare:
		w.CheckKey(e.Left.Type())
		return "(" + Key(w.Expr(e.Left), e.Left.Type()) + " " + comparisons[e.Op] + " " +
			Key(w.Expr(e.Right), e.Right.Type()) + ")"
	case *expr.And:
		return "(" + strings.Join(w.All(e.Terms), " AND ") + ")"
	case *expr.Or:
		return "(" + strings.Join(w.All(e.Terms), " OR ") + ")"
	case *expr.Not:
		return "(NOT " + w.Expr(e.Arg) + ")"
	case *expr.IsNull:
		return "(" + w.Expr(e.Arg) + " IS NULL)"
	case *expr.In:
		return w.in(e)
	case *expr.Coalesce:
		return apply("coalesce", w.All(e.Args)...)
	case *expr.Case:
		var whens strings.Builder
		for _, when := range e.Whens {
			fmt.Fprintf(&whens, "WHEN %s THEN %s ", w.Expr(when.Condition), w.Expr(when.Result))
		}
		return "CASE " + whens.String() + "ELSE " + w.Expr(e.Else) + " END"
	}
	return w.Refuse("the expression %s", e)
}

func (w *Writer) in(e *expr.In) string {
	t := e.Arg.Type()
	w.CheckKey(t)
	key := func(value string) string {
		if t.IsFloat() {
			// A long list becomes a set that tells -0 from 0, and this sum is never -0.
			return "(" + value + " + 0D)"
		}
		return Key(value, t)
	}
	if len(e.Values) == 0 {
		return "false"
	}
	values := make([]string, len(e.Values))
	for i, value := range e.Values {
		values[i] = key(w.Literal(t, value))
	}
	return "(" + key(w.Expr(e.Arg)) + apply(" IN ", values...) + ")"
}

// CheckKey refuses to compare values of a type for which there is no [Key].
func (w *Writer) CheckKey(t types.Type) {
	if t.Contains(func(t types.Type) bool { return t.Kind == types.JSONB }) {
		w.Refuse("comparing values of type jsonb")
	}
}

// Key returns what Spark must compare to order or match values of type t as PostgreSQL does.
func Key(value string, t types.Type) string {
	switch t.Kind {
	case types.Interval:
		return Fill("(CAST($1.m * 30L + $1.d AS decimal(12,0)) * 86400000000BD + $1.u)", value)
	case types.Struct:
		var parts []string
		for i, field := range t.Fields() {
			member := "$1." + carrier.FieldName(i)
			parts = append(parts, fmt.Sprintf("'n%d', %s IS NULL, 'k%[1]d', %[3]s", i, member, Key(member, field.Type)))
		}
		return Fill("IF($1 IS NULL, NULL, "+apply("named_struct", parts...)+")", value)
	case types.Array, types.Map:
		// Spark puts a NULL element first.
		return "transform(" + value + ", e -> named_struct('n', e IS NULL, 'k', " + Key("e", t.Element()) + "))"
	}
	return value
}
