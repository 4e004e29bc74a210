package spell

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage/catalog"
)

// FindType returns the enum, or the relation that is a type or has a row type, in the first of some schemas that has
// one of a name. It returns nil if none does.
func (s Speller) FindType(schemas []string, name string) catalog.Object {
	for _, schema := range schemas {
		full, state := catalog.Name{Schema: schema, Name: name}, s.Stored
		if schema == catalog.TempSchema {
			state = s.Temp
		}
		if enum := state.Enum(full); enum != nil {
			return enum
		}
		if relation := state.Relation(full); relation != nil && relation.Sequence == nil {
			return relation
		}
	}
	return nil
}

// Type describes for the binder what FindType has found.
func (s Speller) Type(object catalog.Object) (t bind.CreatedType, found bool) {
	switch object := object.(type) {
	case *catalog.Enum:
		return bind.CreatedType{Of: object.Labels.Type(), OID: catalog.OID(object.ID)}, true
	case *catalog.Relation:
		t = bind.CreatedType{Of: object.AsType(), OID: catalog.OID(object.ID)}
		t.Domains = s.Domains(t.Of)
		if object.Kind == catalog.DomainKind {
			t.Domains = s.ColumnDomains(catalog.Column{Domain: object.ID})
		}
		return t, true
	}
	return t, false
}

// ColumnDomains returns those that a column's values must keep to, or nil.
func (s Speller) ColumnDomains(column catalog.Column) *bind.Domains {
	domain, exists := s.Object(column.Domain).(*catalog.Relation)
	if !exists {
		return s.Domains(column.Type)
	}
	value := domain.Columns[0]
	own := &bind.Domains{Name: domain.Name.Name, NotNull: value.NotNull, Base: s.ColumnDomains(value)}
	for _, c := range domain.Constraints {
		own.Checks = append(own.Checks, bind.Check{Name: c.Name, Text: s.SQL(c.Check, domain.Definition)})
	}
	slices.SortFunc(own.Checks, func(a, b bind.Check) int { return cmp.Compare(a.Name, b.Name) })
	if column.IsDomainArray {
		return &bind.Domains{Elements: own}
	}
	return own
}

// Domains returns those of the fields of a composite type, or of an array of one, or nil if there are none.
func (s Speller) Domains(t types.Type) *bind.Domains {
	if t.Kind == types.Array {
		if elements := s.Domains(t.Element()); elements != nil {
			return &bind.Domains{Elements: elements}
		}
	}
	composite, exists := s.Object(catalog.IDOf(t.RowName().OID)).(*catalog.Relation)
	if !exists || len(composite.Columns) != len(t.Fields()) {
		return nil
	}
	fields := make([]*bind.Domains, len(composite.Columns))
	for i, column := range composite.Columns {
		fields[i] = s.ColumnDomains(column)
	}
	if cmp.Or(fields...) == nil {
		return nil
	}
	return &bind.Domains{Fields: fields}
}

// DefaultOf returns the SQL of a column's default, which may be that of its domain.
func (s Speller) DefaultOf(column catalog.Column, table *catalog.Definition) string {
	if domain, exists := s.Object(column.Domain).(*catalog.Relation); exists && column.Default.Text == "" &&
		!column.IsDomainArray {
		return s.SQL(domain.Columns[0].Default, domain.Definition)
	}
	return s.SQL(column.Default, table)
}

// FindFunctions returns those of a name in some schemas, in the order of those.
func (s Speller) FindFunctions(schemas []string, name string) (found []*catalog.Function) {
	for _, schema := range schemas {
		for _, f := range s.Stored.Functions(name) {
			if f.Schema == schema {
				found = append(found, f)
			}
		}
	}
	return found
}

// Function describes one for the binder, with the catalog that its body is to see.
func (s Speller) Function(f *catalog.Function, tables bind.Catalog) *bind.Function {
	described := &bind.Function{
		OID: catalog.OID(f.ID), Name: f.Name, Returns: s.SQL(f.Returns, nil), IsSet: f.IsSet, IsStrict: f.IsStrict,
		Body: f.Body, Catalog: tables,
	}
	for _, p := range f.Params {
		described.Params = append(described.Params, bind.Parameter{
			Name: p.Name, Mode: ast.ParameterMode(p.Mode), Type: s.SQL(p.Type, nil), Default: s.SQL(p.Default, nil),
		})
	}
	return described
}
