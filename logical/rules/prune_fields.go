package rules

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
)

// pruneFields has scans read only the parts of nested columns that the query uses. A struct's field becomes
// a column of its own, which the scan can filter and prune by. Within lists, unused fields are left NULL.
//
//	Filter s.a > 1                  Filter "s.a" > 1
//	  Scan t [s]            =>        Scan t ["s.a"]
func pruneFields(p *plan) {
	f := fieldPruner{
		needs: map[*expr.Column]*need{}, parts: map[partKey]*expr.Column{}, passed: map[*expr.Column][]*expr.Column{},
	}
	for _, column := range p.Output {
		f.use(column, everything())
	}
	f.visit(p.Root)
	for _, cte := range slices.Backward(logical.CTEs(p.Root)) {
		f.visit(cte.Plan)
	}
	if f.hasNestedScan {
		p.eachNode(f.rewrite)
	}
}

// need is what is read of a value. Without any part, that is only whether it is NULL, or how long.
type need struct {
	isWhole bool
	// parts are by a field's number. A list's elements are part 0.
	parts map[int]*need
	// isRead says that the value is taken as it is, and not only to take a field of it.
	isRead bool
}

func everything() *need { return &need{isWhole: true, isRead: true} }

func (n *need) add(other *need) {
	n.isWhole, n.isRead = n.isWhole || other.isWhole, n.isRead || other.isRead
	for index, part := range other.parts {
		if n.parts == nil {
			n.parts = map[int]*need{}
		}
		if n.parts[index] == nil {
			n.parts[index] = &need{}
		}
		n.parts[index].add(part)
	}
}

// used returns a type as [storage.Part] has it.
func (n *need) used(t types.Type) types.Type {
	switch {
	case n == nil:
		return types.Type{}
	case n.isWhole || !t.IsNested():
		return t
	case t.Kind != types.Struct:
		return t.Mapped(n.parts[0].used)
	}
	var fields []types.Field
	for i, field := range t.Fields() {
		if n.parts[i] != nil {
			fields = append(fields, types.Field{Name: field.Name, Type: n.parts[i].used(field.Type)})
		}
	}
	return t.WithFields(fields...)
}

type partKey struct {
	column *expr.Column
	path   string
}

type fieldPruner struct {
	needs         map[*expr.Column]*need
	hasNestedScan bool
	// parts has the column for each field that a scan gives, and passed lists them for each whole column.
	parts  map[partKey]*expr.Column
	passed map[*expr.Column][]*expr.Column
}

// needOf returns what is read of a column that is defined by a value as it is.
func (f *fieldPruner) needOf(column *expr.Column) *need {
	n := &need{isRead: true}
	if known := f.needs[column]; known != nil {
		n.add(known)
	}
	return n
}

func (f *fieldPruner) use(e expr.Expr, n *need) {
	operands := e.Children()
	switch e := e.(type) {
	case *expr.Column:
		if e.Of.IsNested() {
			if f.needs[e] == nil {
				f.needs[e] = &need{}
			}
			f.needs[e].add(n)
		}
	case *expr.IsNull:
		f.use(e.Arg, &need{isRead: true})
		return
	case *expr.Call:
		switch first := (&need{isRead: true}); {
		case e.Func.Notation == function.FieldNotation:
			f.use(operands[0], &need{parts: map[int]*need{e.Func.Field: n}})
			return
		case e.Func.Has(function.TakesElement):
			first.parts = map[int]*need{0: n}
			fallthrough
		case e.Func.Has(function.SeesLength):
			f.use(operands[0], first)
			operands = operands[1:]
		}
	}
	for _, operand := range operands {
		f.use(operand, everything())
	}
}

// visit sees the readers of a column before its definition.
func (f *fieldPruner) visit(n logical.Node) {
	switch n := n.(type) {
	case *logical.Project:
		for _, item := range n.Items {
			if item.Expr != item.Column {
				f.use(item.Expr, f.needOf(item.Column))
			}
		}
	case *logical.Generate:
		for _, call := range n.Calls {
			for _, arg := range call.Args {
				wanted := everything()
				if call.Func.Has(function.Unnests) {
					wanted = &need{isRead: true, parts: map[int]*need{0: f.needOf(call.Output[0])}}
				}
				f.use(arg, wanted)
			}
		}
	case *logical.CTERead:
		for i, from := range n.From {
			f.use(from, f.needOf(n.Output[i]))
		}
	default:
		for _, e := range logical.Expressions(n) {
			f.use(e, everything())
		}
		if scan, ok := n.(*logical.Scan); ok {
			f.hasNestedScan = f.hasNestedScan ||
				slices.ContainsFunc(scan.Columns(), func(c *expr.Column) bool { return c.Of.IsNested() })
		}
	}
	for _, input := range logical.Inputs(n) {
		f.visit(input)
	}
}

func (f *fieldPruner) rewrite(n logical.Node) logical.Node {
	available := logical.ColumnSet{}
	if scan, ok := n.(*logical.Scan); ok {
		n = f.withParts(scan)
		available = columnsOf(n)
	}
	for _, input := range logical.Inputs(n) {
		available.Add(expr.Refs(input.Columns())...)
	}
	n = logical.MapExpressions(n, func(e expr.Expr) expr.Expr { return f.replace(e, available) })
	project, ok := n.(*logical.Project)
	if !ok {
		return n
	}
	items := slices.Clip(project.Items)
	for _, item := range project.Items {
		if item.Expr == item.Column {
			items = append(items, expr.Keep(keep(f.passed[item.Column], func(c *expr.Column) bool {
				return available[c] && !slices.Contains(project.Columns(), c)
			}))...)
		}
	}
	return &logical.Project{Input: project.Input, Items: items}
}

// replace puts a scan's column in place of each longest run of fields that has one.
func (f *fieldPruner) replace(e expr.Expr, available logical.ColumnSet) expr.Expr {
	var path []int
	base := e
	for call, ok := base.(*expr.Call); ok && call.Func.Notation == function.FieldNotation; call,
		ok = base.(*expr.Call) {
		path, base = slices.Insert(path, 0, call.Func.Field), call.Args[0]
	}
	if column, ok := base.(*expr.Column); ok && path != nil && available[f.parts[partKey{column, fmt.Sprint(path)}]] {
		return f.parts[partKey{column, fmt.Sprint(path)}]
	}
	operands := slices.Clone(e.Children())
	for i, operand := range operands {
		operands[i] = f.replace(operand, available)
	}
	if slices.Equal(operands, e.Children()) {
		return e
	}
	return e.WithChildren(operands)
}

// withParts gives a scan a column for each field that is read. The whole column stays, with what is used of it,
// until pruneColumns finds that nothing reads it.
func (f *fieldPruner) withParts(scan *logical.Scan) logical.Node {
	var parts []storage.Part
	wider := *scan
	wider.Read = slices.Clone(scan.Read)
	for slot, read := range scan.Read {
		var add func(n *need, path []int, name string, t types.Type)
		add = func(n *need, path []int, name string, t types.Type) {
			index := len(scan.Table.Columns()) + len(parts)
			if path == nil && !n.isWhole {
				wider.Read[slot].Index = index
			} else if path != nil && n.isRead {
				column := &expr.Column{Name: name, Table: read.Column.Table, Of: t}
				f.parts[partKey{read.Column, fmt.Sprint(path)}] = column
				f.passed[read.Column] = append(f.passed[read.Column], column)
				wider.Read = append(wider.Read, storage.ScanColumn{Index: index, Column: column})
			}
			if path == nil && !n.isWhole || path != nil && n.isRead {
				parts = append(parts, storage.Part{Column: read.Index, Path: path, Used: n.used(t)})
			}
			for i, field := range t.Fields() {
				if t.Kind == types.Struct && n.parts[i] != nil {
					add(n.parts[i], append(slices.Clip(path), i), name+"."+field.Name, field.Type)
				}
			}
		}
		if n := f.needs[read.Column]; n != nil {
			add(n, nil, read.Column.Name, read.Column.Of)
		}
	}
	if parts == nil {
		return scan
	}
	if wider.Table = storage.WithParts(scan.Table, parts); wider.Table == nil {
		return scan
	}
	return &wider
}
