package resolve

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Writable finds a table whose rows the statement changes, if it has all of some privileges.
func (r *Resolver) Writable(name ast.TableName, needed ...catalog.Privileges) (*catalog.Relation, error) {
	f, err := r.MustFind(name)
	if err != nil {
		return nil, err
	}
	table, err := f.Changeable(ast.Table)
	for _, privilege := range needed {
		err = cmp.Or(err, r.Require(f, privilege))
	}
	if err != nil {
		return nil, err
	}
	return table, r.Use(table, catalog.RowExclusive)
}

// Target implements [bind.Objects].
func (r *Resolver) Target(name ast.TableName, ways bind.Ways) (*bind.Target, error) {
	var needed []catalog.Privileges
	for privilege, isNeeded := range map[catalog.Privileges]bool{
		catalog.Insert: ways.Inserts, catalog.Update: ways.Updates, catalog.Delete: ways.Deletes,
		catalog.Select: ways == bind.Ways{},
	} {
		if isNeeded {
			needed = append(needed, privilege)
		}
	}
	if target, err := r.deltaTarget(name, ways, needed); target != nil || err != nil {
		return target, err
	}
	if f, _ := r.Find(name); f.Kind() == ast.View && !f.IsSystem() {
		return r.viewTarget(f.Relation, r.Role(), needed)
	}
	table, err := r.Writable(name, needed...)
	if err != nil {
		return nil, err
	}
	return r.TargetOf(table), nil
}

// TargetOf describes a table for the binder.
func (r *Resolver) TargetOf(table *catalog.Relation) *bind.Target {
	tables, speller := r.Tx.CatalogOf(table.Name.Schema), r.Speller()
	target := &bind.Target{
		ID: table.ID, Name: table.Name.Name, Schema: table.Name.Schema, Columns: table.PlainColumns(),
		Open: func() (storage.Table, error) {
			opened, err := tables.WithRowID(table)
			if err == nil {
				r.noteTable(opened, Of(table))
			}
			return opened, err
		},
		Unreadable: r.Require(Of(table), catalog.Select),
	}
	target.HidesRows = target.Unreadable != nil
	for _, column := range table.Columns {
		target.Fillings = append(target.Fillings, bind.Filling{
			Text: speller.DefaultOf(column, table.Definition), Domains: speller.ColumnDomains(column),
			IsGenerated: column.IsGenerated,
			IsIdentity:  column.Identity != "", IsAlways: column.Identity == catalog.Always,
		})
	}
	for _, c := range table.Constraints {
		if c.Kind == catalog.Check || c.Kind == catalog.ForeignKey {
			target.NonKeys = append(target.NonKeys, c.Name)
		}
		if c.Kind == catalog.Check {
			target.Checks = append(target.Checks, bind.Check{
				Name: c.Name, Text: speller.SQL(c.Check, table.Definition),
			})
		}
	}
	slices.SortFunc(target.Checks, func(a, b bind.Check) int { return cmp.Compare(a.Name, b.Name) })
	for _, index := range table.Indexes {
		if !index.Unique {
			continue
		}
		key := bind.Key{
			Index: index.Name, Exprs: speller.Keys(table.Definition, &index),
			Where:            speller.SQL(index.Where, table.Definition),
			NullsNotDistinct: index.NullsNotDistinct, IsDeferrable: table.IsDeferrable(&index),
		}
		if table.ConstraintOf(&index) != nil {
			key.Constraint = index.Name
		}
		target.Keys = append(target.Keys, key)
	}
	for _, link := range tables.View().LinksTo(table) {
		if link.OnDelete != catalog.NoAction || link.OnUpdate != catalog.NoAction {
			target.Referenced = append(target.Referenced, table.Positions(link.ParentFields)...)
		}
	}
	slices.Sort(target.Referenced)
	target.Referenced = slices.Compact(target.Referenced)
	return target
}
