package resolve

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// viewTarget describes the table under a view that a role changes. The view's owner changes what lies under it.
func (r *Resolver) viewTarget(view *catalog.Relation, role uint64, needed []catalog.Privileges) (*bind.Target, error) {
	err := r.Use(view, catalog.RowExclusive)
	for _, privilege := range needed {
		err = cmp.Or(err, r.require(role, Of(view), privilege))
	}
	if err != nil {
		return nil, err
	}
	if view.Kind == catalog.TableKind {
		target := r.TargetOf(view)
		target.Unreadable = r.require(role, Of(view), catalog.Select)
		return target, nil
	}
	layer, source := r.targetView(view)
	if source == nil {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot change view \"%s\"", view.Name.Name).
			WithDetail("Only a view that just filters and projects the rows of one table or view can be changed.")
	}
	target, err := r.viewTarget(source, view.Owner, needed)
	if err != nil {
		return nil, err
	}
	target.Views = append(target.Views, layer)
	// A table's errors could show columns that the view hides.
	target.Unreadable, target.HidesRows = cmp.Or(r.require(role, Of(view), catalog.Select), target.Unreadable), true
	return target, nil
}

// targetView returns a view's query, and the table or view that it reads. That is nil if it cannot be changed.
func (r *Resolver) targetView(view *catalog.Relation) (layer bind.TargetView, source *catalog.Relation) {
	described := r.AsView(view)
	query, err := parse.ParseQuery(described.View)
	if err != nil {
		return layer, nil
	}
	sel, ref := bind.Updatable(query)
	if sel == nil || referenceTo(view.View.Reads, ref.TableName) < 0 {
		return layer, nil
	}
	read := view.View.Reads[referenceTo(view.View.Reads, ref.TableName)]
	source = r.Tx.ByID(read.ID)
	if source == nil || source.Kind != catalog.TableKind && source.Kind != catalog.ViewKind {
		return layer, nil
	}
	layer = bind.TargetView{
		Name: view.Name.Name, Schema: view.Name.Schema, Columns: described.ViewColumns, Select: sel,
		SourceNames: make([]string, len(source.Columns)), Catalog: described.Catalog,
	}
	for i, field := range read.Fields {
		if at := source.Position(field); at >= 0 {
			layer.SourceNames[at] = read.Columns[i]
		}
	}
	return layer, source
}
