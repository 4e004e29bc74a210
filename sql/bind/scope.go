package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// scope is the names that one place in a statement can see, with those around it in parent.
type scope struct {
	*binder
	parent *scope
	// block is nil in a scope that holds only CTEs.
	block *block
	names
	ctes []*cte
	// cteIndex has the position of each name in the WITH clause, of which ctes may be only the start.
	cteIndex map[string]int
	// binding is the one of a WITH RECURSIVE's queries that is being bound. One that reads another waits for it.
	binding *cte
	// callee is set in the outermost scope of a function's body, whose names are the parameters.
	callee *callee
}

// names is what FROM items offer: relations for qualified names, and fields for bare names and *.
type names struct {
	relations []*relation
	fields    []field
}

// relation is one named item of a FROM clause.
type relation struct {
	name string
	// schema is set if the name is a table's own, and table if it is an alias for one.
	schema, table string
	fields        []field
	// ownNames, if not nil, are those of a table's columns, which its whole row keeps whatever an alias calls them.
	ownNames []string
	// scalar marks a function of one column, whose name alone means that column, which is its last field.
	scalar bool
	// padded says that an outer join can pad it. Present, if set, is NULL in just those rows.
	padded  bool
	present *expr.Column
}

// field is a column under the name that a relation or a query gives it.
type field struct {
	name, relation string
	column         *expr.Column
	// shownAs, unless it is Unknown, is the common type that USING gives the column.
	shownAs types.Type
	// value, if not nil, is what the name stands for: a function's argument, or a column that a view computes.
	value func() term
	// folds lets the name be found in lower case.
	folds bool
	// hidden keeps the field out of * and of a join's own columns.
	hidden bool
	// written is the select item that a query's column comes from, or nil. Untyped is its
	// value if that is a literal or a parameter without a type yet.
	written ast.Node
	untyped expr.Expr
}

func columnsOf(fields []field) []*expr.Column {
	return mapped(fields, func(f field) *expr.Column { return f.column })
}

func unhidden(fields []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.hidden })
}

func namesOf(fields []field) []string { return mapped(fields, func(f field) string { return f.name }) }

func (f field) String() string {
	if f.relation == "" {
		return f.name
	}
	return f.relation + "." + f.name
}

// reference is one reading of a field.
type reference struct {
	// owner is the scope that has the field.
	owner *scope
	field field
	at    ast.Node
	// ungrouped marks a reading that is wrong if the owner's block turns out to aggregate.
	ungrouped, inSubquery bool
	// workTable is set instead of field when a recursive CTE reads itself.
	workTable *cte
}

// fieldRef is one of the columns that a star stands for, as a node of the syntax tree.
type fieldRef struct {
	*ast.Star
	owner *scope
	field field
}

// within returns a scope of the same block that sees other names.
func (s *scope) within(visible names) *scope {
	return &scope{binder: s.binder, parent: s.parent, block: s.block, names: visible}
}

// findField returns the index of the field that has a name, or -1, and whether others have it too.
func findField(fields []field, name string) (index int, ambiguous bool) {
	exact := func(f field) bool { return f.name == name }
	if index = slices.IndexFunc(fields, exact); index >= 0 {
		return index, slices.ContainsFunc(fields[index+1:], exact)
	}
	folded := func(f field) bool { return f.folds && strings.ToLower(f.name) == name }
	index = slices.IndexFunc(fields, folded)
	return index, index >= 0 && slices.ContainsFunc(fields[index+1:], folded)
}

func pickField(fields []field, name string, at ast.Node) (f field, found bool) {
	index, ambiguous := findField(fields, name)
	if ambiguous {
		panic(errorAt(at, sqlerr.AmbiguousColumn, "column reference %q is ambiguous", name))
	}
	if index < 0 {
		return field{}, false
	}
	return fields[index], true
}

// lookUp finds a column. The owner is nil if a bare name is not one, and for a struct's field.
func (s *scope) lookUp(ref *ast.ColumnRef) (owner *scope, f field) {
	qualifier, name := ref.Names[:len(ref.Names)-1], ref.Names[len(ref.Names)-1]
	if len(qualifier) == 0 {
		for owner := s; owner != nil; owner = owner.parent {
			if f, found := pickField(owner.fields, name, ref); found {
				return owner, f
			}
			needAll(owner.fields)
		}
		return nil, field{}
	}
	if s.asFieldPath(ref.Pos, ref.Names) != nil {
		return nil, field{}
	}
	owner, r := s.relation(qualifier, ref)
	f, found := pickField(r.fields, name, ref)
	if !found {
		panic(s.suggestColumn(errorAt(ref, sqlerr.UndefinedColumn, "column %s.%s does not exist", r.name, name), name,
			r.fields))
	}
	return owner, f
}

func (s *scope) columnRef(ref *ast.ColumnRef) expr.Expr {
	if owner, f := s.lookUp(ref); owner != nil {
		return s.shown(f, s.read(owner, f, ref), ref)
	}
	if len(ref.Names) > 1 {
		return s.expr(s.asFieldPath(ref.Pos, ref.Names)).e
	}
	name := ref.Names[0]
	switch owner, r := s.findRelation(ref.Names, ref); {
	case r == nil:
		panic(s.suggestColumn(errorAt(ref, sqlerr.UndefinedColumn, "column %q does not exist", name), name, nil))
	case r.scalar:
		return s.read(owner, r.fields[len(r.fields)-1], ref)
	}
	return s.rowValue(ref)
}

// suggestColumn adds the column that a name is nearest to, among preferred and then all in sight.
func (s *scope) suggestColumn(failed *sqlerr.Error, name string, preferred []field) *sqlerr.Error {
	candidates := slices.Clone(preferred)
	for visible := s; visible != nil; visible = visible.parent {
		candidates = append(candidates, visible.fields...)
	}
	spellings := namesOf(candidates)
	if nearest, found := function.Nearest(name, spellings); found {
		return failed.WithHint("Perhaps you meant to reference the column %q.",
			candidates[slices.Index(spellings, nearest)])
	}
	return failed
}

// read logs a reference and returns its column, which is a group's key where the owner sees groups.
func (s *scope) read(owner *scope, f field, at ast.Node) *expr.Column {
	column, logged := f.column, reference{owner: owner, field: f, at: at, inSubquery: owner.block != s.block}
	if owner.block.clause.seesGroups && f.value == nil {
		if key := owner.block.keyIndex(column); key >= 0 {
			column = owner.block.keys[key].Column
		} else {
			logged.ungrouped = true
		}
	}
	s.references = append(s.references, logged)
	s.noteRead(f.column, at)
	return column
}

// watch has a function called whenever the statement reads a column.
func (b *binder) watch(column *expr.Column, watcher func(at ast.Node)) {
	earlier := b.watchers[column]
	if b.watchers[column] = watcher; earlier != nil {
		b.watchers[column] = func(at ast.Node) {
			earlier(at)
			watcher(at)
		}
	}
}

func (b *binder) noteRead(column *expr.Column, at ast.Node) {
	if watcher := b.watchers[column]; watcher != nil {
		watcher(at)
	}
}

// shown returns a field's value, given the column that holds it.
func (b *binder) shown(f field, column *expr.Column, at ast.Node) expr.Expr {
	if f.value != nil {
		return f.value().e
	}
	return b.convert(term{column, at}, cmp.Or(f.shownAs, column.Of), function.Implicit)
}

func (s *scope) findRelation(qualifier []string, at ast.Node) (*scope, *relation) {
	if len(qualifier) > 3 {
		panic(errorAt(at, sqlerr.SyntaxError, "improper qualified name (too many dotted names): %s",
			strings.Join(qualifier, ".")))
	}
	last := len(qualifier) - 1
	matches := func(r *relation) bool {
		return r.name == qualifier[last] && (last == 0 || r.schema == qualifier[last-1])
	}
	for owner := s; owner != nil; owner = owner.parent {
		if i := slices.IndexFunc(owner.relations, matches); i >= 0 {
			if slices.ContainsFunc(owner.relations[i+1:], matches) {
				panic(errorAt(at, sqlerr.AmbiguousAlias, "table reference %q is ambiguous", qualifier[last]))
			}
			return owner, owner.relations[i]
		}
	}
	return nil, nil
}

// relation is findRelation for a name that must exist.
func (s *scope) relation(qualifier []string, at ast.Node) (*scope, *relation) {
	if owner, r := s.findRelation(qualifier, at); r != nil {
		return owner, r
	}
	name := qualifier[len(qualifier)-1]
	invalid := errorAt(at, sqlerr.UndefinedTable, "invalid reference to FROM-clause entry for table %q", name)
	var spellings []string
	for outer := s; outer != nil; outer = outer.parent {
		if outer.block == nil {
			continue
		}
		for _, r := range outer.block.relations {
			switch name {
			case r.name:
				panic(invalid.WithHint(
					"There is an entry for table %q, but it cannot be referenced from this part of the query.", name))
			case r.table:
				panic(invalid.WithHint("Perhaps you meant to reference the table alias %q.", r.name))
			}
			spellings = append(spellings, r.name)
		}
	}
	missing := errorAt(at, sqlerr.UndefinedTable, "missing FROM-clause entry for table %q", name)
	if nearest, found := function.Nearest(name, spellings); found {
		missing = missing.WithHint("Perhaps you meant to reference the table %q.", nearest)
	}
	panic(missing)
}

// expand returns the columns that a star stands for.
func (s *scope) expand(star *ast.Star) []ast.SelectItem {
	if path, ok := s.asFieldPath(star.Pos, append(slices.Clip(star.Qualifier), "*")).(*ast.Field); ok {
		return s.fieldItems(path.Operand)
	}
	owner, fields := s, s.fields
	if len(star.Qualifier) > 0 {
		var r *relation
		owner, r = s.relation(star.Qualifier, star)
		fields = r.fields
	} else if len(s.block.relations) == 0 {
		panic(errorAt(star, sqlerr.SyntaxError, "SELECT * with no tables specified is not valid"))
	}
	return mapped(unhidden(fields), func(f field) ast.SelectItem {
		return ast.SelectItem{Expr: &fieldRef{Star: star, owner: owner, field: f}, Alias: f.name}
	})
}

// wholeRow returns the columns of t or t.*, if node is one of them.
func (s *scope) wholeRow(node ast.Expr) (items []ast.SelectItem, ok bool) {
	switch node := node.(type) {
	case *ast.Star:
		if len(node.Qualifier) > 0 {
			return s.edited(node, s.expand(node)), true
		}
	case *ast.ColumnRef:
		if len(node.Names) > 1 {
			break
		}
		if owner, _ := s.lookUp(node); owner != nil {
			break
		}
		if _, r := s.findRelation(node.Names, node); r != nil && !r.scalar {
			return s.expand(&ast.Star{Pos: node.Pos, Qualifier: node.Names}), true
		}
	}
	return nil, false
}
