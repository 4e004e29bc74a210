package ddl

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (e Executor) truncate(node *ast.Truncate) error {
	var tables []*catalog.Relation
	isListed := func(table *catalog.Relation) bool { return slices.Contains(tables, table) }
	for _, name := range node.Tables {
		table, err := e.Names.Writable(name, catalog.Truncate)
		if err != nil {
			return err
		}
		if !isListed(table) {
			tables = append(tables, table)
		}
	}
	for i := 0; i < len(tables); i++ {
		if err := cmp.Or(e.Names.Require(resolve.Of(tables[i]), catalog.Truncate),
			e.Names.Use(tables[i], catalog.AccessExclusive)); err != nil {
			return err
		}
		for _, link := range e.catalogOf(tables[i]).View().LinksTo(tables[i]) {
			switch {
			case isListed(link.Child):
			case !node.Cascade:
				return sqlerr.New(sqlerr.FeatureNotSupported,
					"cannot truncate a table referenced in a foreign key constraint").
					WithDetail("Table \"%s\" references \"%s\".", link.Child.Name.Name, link.Parent.Name.Name).
					WithHint("Truncate table \"%s\" at the same time, or use TRUNCATE ... CASCADE.",
						link.Child.Name.Name)
			default:
				e.note("truncate cascades to table \"%s\"", link.Child.Name.Name)
				tables = append(tables, link.Child)
			}
		}
	}
	return e.emptyAll(tables, node.Restarts)
}

func (e Executor) emptyAll(tables []*catalog.Relation, restarts bool) error {
	for _, table := range tables {
		if e.Empty(table); !restarts {
			continue
		}
		for _, sequence := range e.ownedSequences(table) {
			if err := e.Names.RequireOwner(sequence.Access, ast.Sequence, sequence.Name.Name); err != nil {
				return err
			}
			e.catalogOf(sequence).Restart(sequence, catalog.Position{Last: sequence.Sequence.Start})
		}
	}
	return nil
}

// Lock is LOCK TABLE. One that keeps writers out also makes sure that the transaction sees what they have written.
func (e Executor) Lock(node *ast.Lock) error {
	mode, needed := catalog.LockMode(node.Mode), catalog.Update+catalog.Delete+catalog.Truncate
	switch mode {
	case catalog.AccessShare:
		needed += catalog.Select
	case catalog.RowExclusive:
		needed += catalog.Insert
	}
	for _, name := range node.Tables {
		f, err := e.Names.MustFind(name)
		if err == nil && f.Kind() != ast.Table && f.Kind() != ast.View {
			err = sqlerr.New(sqlerr.WrongObjectType, "cannot lock relation \"%s\"", f.Name.Name)
		}
		if err == nil && !f.IsSystem() {
			err = e.Names.Require(f, needed)
		}
		if err == nil && f.Relation != nil {
			err = e.lockRelation(f.Relation, mode, node.NoWait, map[uint64]bool{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lockRelation locks a table, or a view with all under it.
func (e Executor) lockRelation(
	relation *catalog.Relation, mode catalog.LockMode, noWait bool, seen map[uint64]bool,
) error {
	tables, wait := e.catalogOf(relation), e.Names.Wait()
	if seen[relation.ID] = true; noWait {
		wait.Refusal = sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on relation \"%s\"",
			relation.Name.Name)
	}
	err := tables.Lock(relation.ID, mode, wait)
	if err == nil && mode >= catalog.Share && tables.IsStale(relation.ID) {
		return catalog.ConflictOn(relation)
	}
	for i := 0; relation.Kind == catalog.ViewKind && i < len(relation.View.Reads) && err == nil; i++ {
		if read := e.Names.Tx.ByID(relation.View.Reads[i].ID); read != nil && !seen[read.ID] {
			err = e.lockRelation(read, mode, noWait, seen)
		}
	}
	return err
}
