package pgcatalog

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/catalog"
)

// typesOf returns the type that an object defines and its array, or nil.
func (s *Snapshot) typesOf(object catalog.Object) []*dataType {
	var own, array *dataType
	switch object := object.(type) {
	case *catalog.Enum:
		own = newType(object.Labels.Type())
	case *catalog.Relation:
		if object.Sequence != nil {
			return nil
		}
		own = newType(object.AsType())
	default:
		return nil
	}
	own.oid, own.name, own.created = catalog.OID(object.ObjectID()), catalog.NameOf(object).Name, object
	array = &dataType{types.ArrayOID(own.oid), "_" + own.name, own.name + "[]", -1, types.ArrayOf(own.of), object}
	return []*dataType{own, array}
}

func (s *Snapshot) createdTypes() (all []*dataType) {
	for _, object := range slices.Concat(catalog.All[catalog.Object](s.source.Stored),
		catalog.All[catalog.Object](s.source.Temp)) {
		all = append(all, s.typesOf(object)...)
	}
	return all
}

func (s *Snapshot) typeWithOID(oid uint32) *dataType {
	created := s.typesOf(s.objects().Object(catalog.IDOf(types.ElementOID(oid))))
	return cmp.Or(first(created, func(t *dataType) bool { return t.oid == oid }), builtInWithOID(oid))
}

func (s *Snapshot) namespaceOf(t *dataType) uint32 {
	if t.created == nil {
		return catalogOID
	}
	return s.home(catalog.NameOf(t.created).Schema).oid
}

// isCreatedArray reports whether t is the array that comes with a created type.
func (t *dataType) isCreatedArray() bool { return t.created != nil && t.oid != types.ElementOID(t.oid) }

// relation returns the one that defines a composite type, a row type or a domain, or else an empty one.
func (t *dataType) relation() *catalog.Definition {
	if relation, ok := t.created.(*catalog.Relation); ok && !t.isCreatedArray() {
		return relation.Definition
	}
	return &catalog.Definition{}
}

func (t *dataType) isDomain() bool { return t.relation().Kind == catalog.DomainKind }

// isRow reports whether t is a composite type or a row type.
func (t *dataType) isRow() bool { return t.relation().ID != 0 && !t.isDomain() }

// value returns what a domain declares. For any other type it is empty.
func (t *dataType) value() *catalog.Column {
	if !t.isDomain() {
		return &catalog.Column{}
	}
	return &t.relation().Columns[0]
}

// declaredOID returns the OID of the type that a column was declared with.
func declaredOID(c *catalog.Column) uint32 {
	if c.Domain == 0 {
		return c.Type.OID()
	}
	return either(c.IsDomainArray, types.ArrayOID(catalog.OID(c.Domain)), catalog.OID(c.Domain))
}

func declaredModifier(c *catalog.Column) int32 { return either(c.Domain == 0, c.Type.Modifier(), -1) }

func (s *Snapshot) domainDefault(t *dataType) types.Value {
	if t.value().Default.Text == "" {
		return types.Null
	}
	return text(s.describer(false).Default(t.relation(), t.value()))
}

// domains lists them, in order of name.
func (s *Snapshot) domains() []*catalog.Relation {
	return those(slices.Concat(s.source.Stored.Relations(), s.source.Temp.Relations()), func(r *catalog.Relation) bool {
		return r.Kind == catalog.DomainKind
	})
}
