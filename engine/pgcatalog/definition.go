package pgcatalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage/catalog"
)

// objects returns a speller that names everything with its schema.
func (s *Snapshot) objects() spell.Speller {
	return spell.Speller{Stored: s.source.Stored, Temp: s.source.Temp}
}

// speller returns one that leaves out the schemas that the search path supplies.
func (s *Snapshot) speller() spell.Speller {
	names := s.objects()
	names.IsVisible = func(object catalog.Object) bool {
		name := catalog.NameOf(object)
		if relation, ok := object.(*catalog.Relation); ok && !relation.Kind.IsType() {
			return s.isVisible(s.createdRelation(relation))
		} else if _, ok := object.(*catalog.Function); ok {
			return slices.Contains(s.searched(""), name.Schema)
		}
		return typeNamed(name.Name) == nil && s.objects().FindType(s.searched(""), name.Name) == object
	}
	return names
}

func (s *Snapshot) binder() bind.Binder {
	values := s.source.Settings
	env := &function.Env{Locale: values.Locale, Setting: values.Lookup, Now: time.Now(), Catalog: s}
	return bind.Binder{Catalog: systemNames{s}, Objects: createdTypes{s}, Env: env}
}

func (s *Snapshot) describer(pretty bool) spell.Describer {
	return spell.Describer{Speller: s.speller(), Binder: s.binder(), Pretty: pretty}
}

// createdTypes is the binder's [bind.Objects] for a stored expression.
type createdTypes struct{ snapshot *Snapshot }

func (c createdTypes) Type(schema, name string) (t bind.CreatedType, found bool) {
	objects := c.snapshot.objects()
	return objects.Type(objects.FindType(c.snapshot.searched(schema), name))
}

func (c createdTypes) Domains(t types.Type) *bind.Domains { return c.snapshot.objects().Domains(t) }

func (c createdTypes) Functions(schema, name string) (functions []*bind.Function, _ error) {
	objects := c.snapshot.objects()
	for _, f := range objects.FindFunctions(c.snapshot.searched(schema), name) {
		functions = append(functions, objects.Function(f, systemNames(c)))
	}
	return functions, nil
}

func (createdTypes) Target(ast.TableName, bind.Ways) (*bind.Target, error) {
	return nil, sqlerr.Unsupported("changing a table in a stored expression")
}

// readBy finds the relation that a view reads under a name, as the view itself does.
func (s *Snapshot) readBy(read catalog.Reference) *relation {
	if read.ID != 0 {
		return s.relationWithOID(catalog.OID(read.ID))
	}
	if name := (catalog.Name{Schema: cmp.Or(read.Schema, CatalogSchema), Name: read.Name}); Has(name) {
		return s.definedRelation(name)
	}
	return cmp.Or(s.fileNamed(read.Name), s.definedRelation(catalog.Name{Schema: InformationSchema, Name: read.Name}))
}

// ViewDefinition implements [function.Definitions].
func (s *Snapshot) ViewDefinition(oid uint32) string {
	switch r := s.relationWithOID(oid); {
	case r == nil, r.kind != viewKind && r.kind != materializedKind:
		return ""
	case r.declared != nil:
		return " " + r.declared.view.Text + ";"
	default:
		return " " + s.speller().View(r.created, func(read catalog.Reference) (place spell.Place, found bool) {
			table := s.readBy(read)
			if table == nil {
				return place, false
			}
			name := catalog.Name{Schema: s.searched(table.schema.name)[0], Name: table.name}
			return spell.Place{Name: name, IsVisible: s.isVisible(table)}, true
		}) + ";"
	}
}

// IndexDefinition implements [function.Definitions].
func (s *Snapshot) IndexDefinition(oid uint32, column int, pretty bool) string {
	switch r := s.relationWithOID(oid); {
	case r == nil, r.index == nil, column < 0, column > len(allKeys(r.index)):
		return ""
	case column == 0:
		return s.describer(pretty).Index(r.created, r.index)
	default:
		return s.keys(r, pretty)[column-1].Text
	}
}

// ConstraintDefinition implements [function.Definitions].
func (s *Snapshot) ConstraintDefinition(oid uint32, pretty bool) string {
	if c, found := s.constraintWithOID(oid); found {
		return s.describer(pretty).Constraint(c.table.own(), c.Constraint)
	}
	return ""
}

// PrettyExpression implements [function.Definitions].
func (s *Snapshot) PrettyExpression(text string, oid uint32) string {
	table := &catalog.Definition{}
	if r := s.relationWithOID(oid); r != nil {
		table = r.own()
	}
	return s.describer(true).Expressions(table, text)
}

// OwnedSequence implements [function.Definitions].
func (s *Snapshot) OwnedSequence(oid uint32, column int) string {
	r := s.relationWithOID(oid)
	if r == nil || column > len(r.own().Columns) {
		return ""
	}
	dependents := s.stateOf(r.created).Dependents(r.created.ID)
	at := slices.IndexFunc(dependents, func(object catalog.Object) bool {
		owned, _ := object.(*catalog.Relation)
		return owned != nil && owned.Sequence != nil && owned.Sequence.Field == r.created.Columns[column-1].Field
	})
	if at < 0 {
		return ""
	}
	return s.objects().Name(dependents[at])
}
