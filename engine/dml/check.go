package dml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Each constraint is checked by a query for a row that breaks it, among those that a change has added or removed.
// So a check takes time by the change, runs on all cores and spills. The same queries check a statement, a deferred
// constraint, a commit against what others have committed meanwhile, and a new constraint against all rows.

// inspection is one table's change, in a state that has it.
type inspection struct {
	*Runner
	state *catalog.State
	catalog.Delta
	session.Touch
	// wants says which constraints to check. It is given nil for a bare unique index, and the table that the change
	// is held against.
	wants func(c *catalog.Constraint, other *catalog.Relation) bool
	// arbiter, if not nil, is the sink of ON CONFLICT DO UPDATE.
	arbiter *tableSink
}

// table returns the table as the state has it, which may be after further changes.
func (in *inspection) table() *catalog.Relation { return in.state.ByID(in.After.ID) }

// added returns the new rows that the table still has.
func (in *inspection) added() *catalog.Relation { return in.Added(in.table()) }

// isNew reports whether a constraint has come, or been validated, with the change.
func (in *inspection) isNew(id uint64) bool {
	held := func(c catalog.Constraint) bool { return c.ID == id && !c.NotValid }
	return in.Before == nil || !slices.ContainsFunc(in.Before.Constraints, held)
}

func (in *inspection) check() error {
	if err := in.checkKeys(); err != nil {
		return err
	}
	return in.checkLinks()
}

func (in *inspection) checkKeys() error {
	table := in.table()
	for i := range table.Indexes {
		index := &table.Indexes[i]
		if !index.Unique || !in.Inserted && !in.Sets(index.Reads()) || !in.wants(table.ConstraintOf(index), table) {
			continue
		}
		key, err := in.duplicate(table, index, in.added())
		switch {
		case err != nil:
			return err
		case key == "":
		case in.arbiter != nil && in.arbiter.write.Arbiter == index.Name && !in.Sets(index.Reads()):
			return rowTwice(in.arbiter.write.Command)
		default:
			return in.violation(table, index.Name, "Key "+key+" already exists.", sqlerr.UniqueViolation,
				"duplicate key value violates unique constraint \"%s\"", index.Name)
		}
	}
	return nil
}

func (in *inspection) checkLinks() error {
	table := in.table()
	for _, link := range in.state.LinksTo(table) {
		if !in.Deleted && !in.Sets(link.ParentFields) && !in.IsReplaced || !in.wants(link.Constraint, link.Child) {
			continue
		}
		if err := in.checkParent(link); err != nil {
			return err
		}
	}
	for _, link := range in.state.LinksFrom(table) {
		suspects := in.added()
		if in.isNew(link.ID) && !link.NotValid && !in.IsDry {
			suspects = table
		} else if !in.Inserted && !in.Sets(link.Fields) {
			continue
		}
		if in.wants(link.Constraint, link.Parent) {
			if err := in.checkChildren(link, suspects, in.excused(link)); err != nil {
				return err
			}
		}
	}
	return nil
}

// excused returns the old rows whose keys need no parent, or nil. As in PostgreSQL, a row from before a NOT VALID
// foreign key may keep its key through an update.
func (in *inspection) excused(link catalog.Link) *catalog.Relation {
	if !link.NotValid {
		return nil
	}
	return in.removed(link.Fields)
}

// removed returns the rows that are gone, for reading some fields. It is nil if the table has been rewritten, and
// their old values cannot be read as the new ones are.
func (in *inspection) removed(fields []string) *catalog.Relation {
	if !in.IsReplaced || in.Before == nil {
		return in.Removed()
	}
	for _, field := range fields {
		at, now := in.Before.Position(field), in.After.Columns[in.After.Position(field)]
		if at < 0 || in.Before.Columns[at].Name != now.Name ||
			!function.HeldAlike(in.Before.Columns[at].Type, now.Type) {
			return nil
		}
	}
	return in.Before
}

// violation returns the error for a constraint of a table. Its detail shows values, so it is only for those who may
// read them.
func (r *Runner) violation(
	table *catalog.Relation, constraint, detail string, code sqlerr.Code, format string, args ...any,
) error {
	err := sqlerr.New(code, format, args...).Of(table.Name.Schema, table.Name.Name, constraint)
	if r.Names.Require(resolve.Of(table), catalog.Select) == nil {
		err = err.WithDetail("%s", detail)
	}
	return err
}

// duplicate returns a key that one of suspects shares with another row of their table, or nothing.
func (r *Runner) duplicate(table *catalog.Relation, index *catalog.Index, suspects *catalog.Relation) (string, error) {
	if suspects.Rows() == 0 && !r.IsDry {
		return "", nil
	}
	speller := r.Names.Speller()
	exprs, places := speller.Keys(table.Definition, index), make([]int, len(index.Keys))
	for i := range places {
		places[i] = i
	}
	keys, where := numbered(places...), "("+cmp.Or(speller.SQL(index.Where, table.Definition), "true")+")"
	equal := "a.$1 IS NOT DISTINCT FROM b.$1"
	if !index.NullsNotDistinct {
		equal, where = "a.$1 = b.$1", where+each(" AND ($1) IS DISTINCT FROM NULL", "", exprs)
	}
	entries := func(name string) string {
		return "(SELECT " + each("($1) AS $2", ", ", exprs, keys) + " FROM " + name + " WHERE " + where + ")"
	}
	query := "SELECT " + each("$1", ", ", keys) + " FROM " + entries("present") + " a"
	// Where much of the table is new, grouping all of it is quicker than a join.
	if suspects.Rows() < table.Rows()/4 || r.IsDry {
		query += " WHERE EXISTS (SELECT FROM " + entries("added") + " b WHERE " + each(equal, " AND ", keys) + ")"
	}
	key, err := r.firstRow("Then check "+index.Name, query+" GROUP BY "+each("$1", ", ", keys)+" HAVING count(*) > 1",
		&private{tables: map[string]*catalog.Relation{"present": table, "added": suspects}})
	if key == "" {
		return "", err
	}
	return "(" + strings.Join(exprs, ", ") + ")=" + key, nil
}

// CheckIndex fails if two rows of a table have the same key in a new unique index.
func (r *Runner) CheckIndex(table *catalog.Relation, index *catalog.Index) error {
	key, err := r.duplicate(table, index, table)
	if key == "" {
		return err
	}
	return r.violation(table, index.Name, "Key "+key+" is duplicated.", sqlerr.UniqueViolation,
		"could not create unique index \"%s\"", index.Name)
}

// HasRowWhere reports whether a condition is true for any of a table's rows.
func (r *Runner) HasRowWhere(table *catalog.Relation, condition string) (bool, error) {
	if table.Rows() == 0 {
		return false, nil
	}
	row, err := r.firstRow("", "SELECT 1 FROM present WHERE "+condition,
		&private{tables: map[string]*catalog.Relation{"present": table}})
	return row != "", err
}

// linkColumns returns those of the child and of the parent, as SQL.
func linkColumns(link catalog.Link) (child, parent []string) {
	return spell.Columns(link.Child.Definition, link.Fields), spell.Columns(link.Parent.Definition, link.ParentFields)
}

// CheckChildren fails if one of suspects, which are rows of a foreign key's table, has no parent.
func (r *Runner) CheckChildren(link catalog.Link, suspects *catalog.Relation) error {
	return r.checkChildren(link, suspects, nil)
}

// checkChildren passes over the keys of some rows, which may be nil.
func (r *Runner) checkChildren(link catalog.Link, suspects, excused *catalog.Relation) error {
	if suspects.Rows() == 0 && !r.IsDry {
		return nil
	}
	own, parents := linkColumns(link)
	needsParent := " AND "
	if link.MatchFull {
		needsParent = " OR "
	}
	query := "SELECT " + each("$1", ", ", own) + " FROM added c WHERE (" + each("$1 IS NOT NULL", needsParent, own) +
		") AND NOT EXISTS (SELECT FROM parent WHERE " + each("parent.$1 = c.$2", " AND ", parents, own) + ")"
	if excused != nil && excused.Rows() > 0 {
		query += " AND NOT EXISTS (SELECT FROM excused WHERE " + each("excused.$1 = c.$1", " AND ", own) + ")"
	}
	key, err := r.firstRow("Then check "+link.Name, query,
		&private{tables: map[string]*catalog.Relation{"added": suspects, "parent": link.Parent, "excused": excused}})
	if key == "" {
		return err
	}
	return r.violation(link.Child, link.Name,
		fmt.Sprintf("Key (%s)=%s is not present in table \"%s\".", strings.Join(own, ", "), key, link.Parent.Name.Name),
		sqlerr.ForeignKeyViolation, "insert or update on table \"%s\" violates foreign key constraint \"%s\"",
		link.Child.Name.Name, link.Name)
}

// checkParent fails if a key that has been removed, and is not there again, is still referred to.
func (in *inspection) checkParent(link catalog.Link) error {
	removed := in.removed(link.ParentFields)
	if in.IsReplaced && (!link.NotValid || removed == nil) {
		return in.CheckChildren(link, link.Child)
	}
	if in.IsDry {
		removed = link.Parent
	} else if removed.Rows() == 0 || link.Child.Rows() == 0 {
		return nil
	}
	own, parents := linkColumns(link)
	key, err := in.firstRow("Then check "+link.Name, "SELECT "+each("$1", ", ", parents)+
		" FROM removed WHERE EXISTS (SELECT FROM child WHERE "+each("child.$1 = removed.$2", " AND ", own, parents)+
		") AND NOT EXISTS (SELECT FROM parent WHERE "+each("parent.$1 = removed.$1", " AND ", parents)+")",
		&private{tables: map[string]*catalog.Relation{"removed": removed, "child": link.Child, "parent": link.Parent}})
	return cmp.Or(err, in.stillReferenced(link, key))
}

// stillReferenced returns the error for a key of the parent, or nil if that is empty.
func (r *Runner) stillReferenced(link catalog.Link, key string) error {
	if key == "" {
		return nil
	}
	_, parents := linkColumns(link)
	child := link.Child.Name
	return sqlerr.From(r.violation(link.Parent, link.Name,
		fmt.Sprintf("Key (%s)=%s is still referenced from table \"%s\".", strings.Join(parents, ", "), key, child.Name),
		sqlerr.ForeignKeyViolation,
		"update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\"",
		link.Parent.Name.Name, link.Name, child.Name)).Of(child.Schema, child.Name, link.Name)
}
