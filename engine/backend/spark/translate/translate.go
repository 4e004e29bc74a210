// Package translate writes an optimized logical plan as one query in Spark's SQL. It is an engine
// part, not supported API.
//
// Each node becomes an item of a FROM clause. Every column has a name of its own, so none is qualified.
// Spark keeps no order across a subquery, so a Sort writes nothing: its keys travel up with the rows, and
// ORDER BY is written where the order shows, at a LIMIT, in an ordered aggregate, or at the top.
// A list or a series has a natural order, which travels likewise, since PostgreSQL's users rely on it.
package translate

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// Tables returns queries that together give the columns of a scan, in order and unfiltered.
type Tables func(scan *logical.Scan, w *scalar.Writer) ([]string, error)

// Output writes a column of the result, given its position and its value.
type Output func(w *scalar.Writer, i int, value string) string

// Query returns the text of a query, or an error that names what has no form on Spark.
func Query(query logical.Query, zone *time.Location, tables Tables, output Output) (string, error) {
	t := &translator{
		Writer: scalar.NewWriter(zone), zone: zone, tables: tables,
		ctes: map[*logical.CTE]relation{}, workTables: map[*logical.WorkTable]string{},
		definitions: logical.Substitution{},
		natural:     map[*expr.Column]bool{},
	}
	root := t.node(query.Root)
	items := make([]string, len(query.Output))
	for i, column := range query.Output {
		items[i] = fmt.Sprintf("%s AS out%d", output(t.Writer, i, t.As(t.Column(column), column.Of)), i+1)
	}
	text := selecting(items, root.from)
	if t.isSorted(root) {
		text += t.orderBy(root.order)
	}
	if len(t.with) > 0 {
		text = "WITH " + t.recursive + strings.Join(t.with, ", ") + " " + text
	}
	return text, t.Err()
}

type translator struct {
	*scalar.Writer
	zone   *time.Location
	tables Tables
	// with holds the query's WITH list, and recursive the word that it may need.
	with       []string
	recursive  string
	ctes       map[*logical.CTE]relation
	workTables map[*logical.WorkTable]string
	// definitions are those of the projected columns so far.
	definitions logical.Substitution
	// natural has the columns that number the rows of lists and series.
	natural map[*expr.Column]bool
}

// naturalOrder returns a key over a new column. Its NULLs are placed so that Spark sees that a range has that order.
func (t *translator) naturalOrder(descending bool) expr.SortKey {
	column := expr.NewColumn("position", types.Of(types.Int8))
	t.natural[column] = true
	return expr.SortKey{Column: column, Descending: descending, NullsFirst: !descending}
}

// isSorted reports whether rows have an order other than the natural one, in which Spark returns them anyway.
func (t *translator) isSorted(r relation) bool {
	return len(r.order) > 0 && !t.natural[r.order[0].Column]
}

// relation has a node's columns and those of its order, and perhaps more.
type relation struct {
	from  string
	order []expr.SortKey
	// isJoin says that from needs parentheses on the right of another join.
	isJoin bool
}

func selecting(items []string, from string) string {
	if len(items) == 0 {
		items = []string{"1"}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + from
}

func subquery(items []string, from string) string { return "(" + selecting(items, from) + ")" }

// extended adds columns to all those of from.
func extended(from string, items ...string) string {
	return subquery(append([]string{"*"}, items...), from)
}

// newName returns a name for something that the plan does not have.
func (t *translator) newName(stem string) string { return t.Column(&expr.Column{Name: stem}) }

func (t *translator) names(columns []*expr.Column) []string { return t.All(expr.Refs(columns)) }

func (t *translator) assign(value string, column *expr.Column) string {
	if name := t.Column(column); name != value {
		return value + " AS " + name
	}
	return value
}

// named gives the columns of a query, by position, the names of the plan's.
func (t *translator) named(query string, columns []*expr.Column) relation {
	if len(columns) == 0 {
		return relation{from: "(" + query + ")"}
	}
	return relation{from: fmt.Sprintf("(%s) %s(%s)", query, t.newName("t"), strings.Join(t.names(columns), ", "))}
}

// share puts a query in the WITH list, and returns its name.
func (t *translator) share(query string) string {
	name := t.newName("shared")
	t.with = append(t.with, name+" AS ("+query+")")
	return name
}

func (t *translator) node(n logical.Node) relation {
	if t.Err() != nil {
		return relation{}
	}
	switch n := n.(type) {
	case *logical.Scan:
		parts, err := t.tables(n, t.Writer)
		t.Stop(err)
		return t.filter(t.named(strings.Join(parts, " UNION ALL "), n.Columns()), n.Filters)
	case *logical.Values:
		return t.values(n)
	case *logical.Filter:
		return t.filter(t.node(n.Input), n.Conditions)
	case *logical.Project:
		return t.project(n)
	case *logical.Sort:
		input := t.node(n.Input)
		input.order = n.Keys
		return input
	case *logical.Limit:
		return t.limit(n)
	case *logical.UnionAll:
		parts := make([]string, len(n.Inputs))
		for i, input := range n.Inputs {
			parts[i] = selecting(t.names(n.From[i]), t.node(input).from)
		}
		return t.named(strings.Join(parts, " UNION ALL "), n.Output)
	case *logical.CTERead:
		return t.readCTE(n)
	case *logical.Recursion:
		return t.recursion(n)
	case *logical.WorkTableRead:
		return t.named("SELECT * FROM "+t.workTables[n.Table], n.Output)
	case *logical.Join:
		return t.join(n)
	case *logical.Aggregate:
		return t.aggregate(n)
	case *logical.Window:
		return t.window(n)
	case *logical.Generate:
		return t.generate(n)
	case *logical.JoinHint:
		return t.hintJoin(n)
	case *logical.Repartition:
		return t.repartition(n)
	}
	return relation{from: t.Refuse("a plan with %T", n)}
}

func (t *translator) values(n *logical.Values) relation {
	if len(n.Rows) == 0 {
		nulls := make([]string, len(n.Output))
		for i, column := range n.Output {
			nulls[i] = t.Literal(column.Of, types.Null)
		}
		return t.named(selecting(nulls, "VALUES (1) WHERE false"), n.Output)
	}
	// Without its number, a row that is one struct would be taken for a row of its fields.
	order, rows, constant := t.naturalOrder(false), make([]string, len(n.Rows)), true
	for i, row := range n.Rows {
		rows[i] = strings.Join(append(t.All(row), strconv.Itoa(i)), ", ")
		constant = constant && !slices.ContainsFunc(row, func(e expr.Expr) bool {
			_, ok := e.(*expr.Constant)
			return !ok
		})
	}
	text := "SELECT " + strings.Join(rows, " UNION ALL SELECT ")
	if constant {
		text = "VALUES (" + strings.Join(rows, "), (") + ")"
	}
	list := t.named(text, append(slices.Clip(n.Output), order.Column))
	list.order = []expr.SortKey{order}
	return list
}

func (t *translator) filter(input relation, conditions []expr.Expr) relation {
	if len(conditions) == 0 {
		return input
	}
	return relation{
		from: "(SELECT * FROM " + input.from + " WHERE " + t.Expr(expr.Conjoin(conditions)) + ")", order: input.order,
	}
}

func (t *translator) project(n *logical.Project) relation {
	input := t.node(n.Input)
	var items []string
	for _, item := range n.Items {
		if items = append(items, t.assign(t.Expr(item.Expr), item.Column)); item.Expr != item.Column {
			t.definitions[item.Column] = item.Expr
		}
	}
	for _, key := range input.order {
		if name := t.Column(key.Column); !slices.Contains(items, name) {
			items = append(items, name)
		}
	}
	return relation{from: subquery(items, input.from), order: input.order}
}

func (t *translator) key(column *expr.Column) string {
	t.CheckKey(column.Of)
	return scalar.Key(t.Column(column), column.Of)
}

func direction(key expr.SortKey) string {
	return map[bool]string{true: " DESC"}[key.Descending] +
		map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.NullsFirst]
}

func (t *translator) orderBy(keys []expr.SortKey) string {
	if len(keys) == 0 {
		return ""
	}
	terms := make([]string, len(keys))
	for i, key := range keys {
		terms[i] = t.key(key.Column) + direction(key)
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

func (t *translator) limit(n *logical.Limit) relation {
	input := t.node(n.Input)
	if max(n.Count, n.Offset, n.Count+n.Offset) > math.MaxInt32 {
		t.Refuse("LIMIT or OFFSET past %d rows", math.MaxInt32)
	}
	text := "SELECT * FROM " + input.from + t.orderBy(input.order)
	if n.Count != logical.NoLimit {
		text += fmt.Sprint(" LIMIT ", n.Count)
	}
	if n.Offset > 0 {
		text += fmt.Sprint(" OFFSET ", n.Offset)
	}
	return relation{from: "(" + text + ")", order: input.order}
}

func (t *translator) readCTE(n *logical.CTERead) relation {
	shared, known := t.ctes[n.CTE]
	if !known {
		shared = t.node(n.CTE.Plan)
		shared.from = t.share("SELECT * FROM " + shared.from)
		t.ctes[n.CTE] = shared
	} else if logical.IsVolatile(n.CTE.Plan) {
		t.Refuse("reading a WITH query twice that calls a volatile function")
	}
	from, output, order := slices.Clone(n.From), slices.Clone(n.Output), slices.Clone(shared.order)
	for i, key := range order {
		order[i].Column = logical.Fresh(key.Column)
		t.natural[order[i].Column] = t.natural[key.Column]
		from, output = append(from, key.Column), append(output, order[i].Column)
	}
	read := t.named(selecting(t.names(from), shared.from), output)
	read.order = order
	return read
}

func (t *translator) recursion(n *logical.Recursion) relation {
	if n.Distinct {
		t.Refuse("WITH RECURSIVE with UNION rather than UNION ALL")
	}
	name := t.newName("recursion")
	t.workTables[n.Table], t.recursive = name, "RECURSIVE "
	part := func(plan logical.Node, columns []*expr.Column) string {
		items := t.names(columns)
		for i, column := range n.Output {
			items[i] = t.assign(t.As(items[i], column.Of), logical.Fresh(column))
		}
		return selecting(items, t.node(plan).from)
	}
	definition := name + " AS (" + part(n.Anchor, n.AnchorFrom) + " UNION ALL " + part(n.Step, n.StepFrom) + ")"
	t.with = append(t.with, definition)
	return t.named("SELECT * FROM "+name, n.Output)
}

func (t *translator) repartition(n *logical.Repartition) relation {
	hint := "REPARTITION"
	if n.Coalesce {
		hint = "COALESCE"
	}
	args := append([]string{fmt.Sprint(n.Partitions)}, t.names(n.Keys)...)
	return relation{
		from: fmt.Sprintf("(SELECT /*+ %s(%s) */ * FROM %s)", hint, strings.Join(args, ", "), t.node(n.Input).from),
	}
}
