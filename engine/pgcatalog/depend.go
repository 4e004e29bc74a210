package pgcatalog

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage/catalog"
)

// bond is a value of deptype: what happens to an object when the one that it depends on is dropped.
type bond string

const (
	// normal forbids the drop, unless that cascades.
	normal bond = "n"
	// automatic and internal drop it too, and an internal one cannot be dropped by itself.
	automatic bond = "a"
	internal  bond = "i"
	// member is of an extension, and pg_dump takes only its privileges.
	member bond = "e"
)

// dependency is a row of pg_depend. Dumps are ordered by these.
type dependency struct {
	from, on address
	bond
}

var dependencyColumns = getters[dependency]{
	"classid":     func(d dependency) types.Value { return number(classOID(d.from.class)) },
	"objid":       func(d dependency) types.Value { return number(d.from.oid) },
	"objsubid":    func(d dependency) types.Value { return number(d.from.column) },
	"refclassid":  func(d dependency) types.Value { return number(classOID(d.on.class)) },
	"refobjid":    func(d dependency) types.Value { return number(d.on.oid) },
	"refobjsubid": func(d dependency) types.Value { return number(d.on.column) },
	"deptype":     func(d dependency) types.Value { return text(string(d.bond)) },
}

// A view is a relation and a rule, which has the query.
func (s *Snapshot) ruleOID(view *relation) uint32 { return s.number(ruleClass, view.oid, "") }

func (s *Snapshot) ruleColumns() getters[*relation] {
	return getters[*relation]{
		"oid":       func(r *relation) types.Value { return number(s.ruleOID(r)) },
		"ev_class":  func(r *relation) types.Value { return number(r.oid) },
		"ev_action": func(r *relation) types.Value { return text(s.ViewDefinition(r.oid)) },
	}
}

// dependencyList gathers each dependency once.
type dependencyList struct {
	*Snapshot
	found []dependency
	isIn  map[dependency]bool
}

func (s *Snapshot) dependencies() []dependency {
	l := &dependencyList{Snapshot: s, isIn: map[dependency]bool{}}
	for _, r := range s.created().list {
		if r.index != nil {
			l.ofIndex(r)
		} else {
			l.ofRelation(r)
		}
	}
	for _, r := range s.files().list {
		l.add(whole(r.oid), member, address{class: extensionClass, oid: filesExtensionOID})
	}
	for _, c := range s.constraints() {
		l.ofConstraint(c)
	}
	for _, t := range s.createdTypes() {
		l.ofType(t)
	}
	for _, f := range catalog.All[*catalog.Function](s.source.Stored) {
		own := address{class: function.FunctionClass, oid: catalog.OID(f.ID)}
		l.add(own, normal, address{class: function.SchemaClass, oid: s.home(f.Schema).oid})
		l.mentions(own, f.Objects())
	}
	for _, d := range those(s.defaultGrants(), func(d defaultGrants) bool { return d.schema != 0 }) {
		l.add(address{class: grantsClass, oid: s.grantsOID(d)}, automatic,
			address{class: function.SchemaClass, oid: d.schema})
	}
	return l.found
}

func (l *dependencyList) add(from address, b bond, on ...address) {
	for _, target := range on {
		if d := (dependency{from, target, b}); !l.isIn[d] {
			l.found, l.isIn[d] = append(l.found, d), true
		}
	}
}

func whole(relation uint32) address { return address{class: function.RelationClass, oid: relation} }

// columnsOf stands for the whole table if there are no fields.
func columnsOf(table *catalog.Definition, fields ...string) (columns []address) {
	for _, field := range fields {
		columns = append(columns, address{function.RelationClass, catalog.OID(table.ID), table.Position(field) + 1})
	}
	return either(columns == nil, []address{whole(catalog.OID(table.ID))}, columns)
}

func typeAt(oid uint32) address { return address{class: function.TypeClass, oid: oid} }

// mentions adds the types, functions and relations that some stored SQL names.
func (l *dependencyList) mentions(from address, ids []uint64) {
	for _, id := range ids {
		switch object := l.objects().Object(id).(type) {
		case *catalog.Enum:
			l.add(from, normal, typeAt(catalog.OID(id)))
		case *catalog.Function:
			l.add(from, normal, address{class: function.FunctionClass, oid: catalog.OID(id)})
		case *catalog.Relation:
			l.add(from, normal, either(object.Kind.IsType(), typeAt(catalog.OID(id)), whole(catalog.OID(id))))
		}
	}
}

func (l *dependencyList) ofType(t *dataType) {
	switch own := typeAt(t.oid); {
	case t.isCreatedArray():
		l.add(own, internal, typeAt(types.ElementOID(t.oid)))
	case t.isRow() && !t.relation().Kind.IsType():
		l.add(own, internal, whole(t.oid))
	case t.isRow():
		l.add(whole(t.oid), internal, own)
		fallthrough
	default:
		l.add(own, normal, address{class: function.SchemaClass, oid: l.namespaceOf(t)})
		l.mentions(own, append(t.value().Types(), t.value().Default.Objects()...))
	}
}

func (l *dependencyList) ofRelation(r *relation) {
	d := r.own()
	l.add(whole(r.oid), normal, address{class: function.SchemaClass, oid: r.schema.oid})
	for _, a := range r.attributes() {
		column := address{function.RelationClass, r.oid, a.position}
		if oid := declaredOID(a.Column); oid > firstCreatedOID {
			l.add(column, normal, typeAt(oid))
		} else {
			l.mentions(column, a.Types())
		}
		if !a.hasDefault() {
			continue
		}
		own := address{class: defaultClass, oid: l.defaultOID(a)}
		l.add(own, either(a.IsGenerated, internal, automatic), column)
		l.mentions(own, a.Default.Objects())
		for _, field := range a.Default.Fields() {
			l.add(own, normal, columnsOf(d, field)...)
		}
	}
	if q := d.Sequence; q != nil && q.OwnedBy != 0 {
		l.add(whole(r.oid), either(q.IsIdentity, internal, automatic),
			columnsOf(l.stateOf(r.created).ByID(q.OwnedBy).Definition, q.Field)...)
	}
	if d.View != nil {
		l.ofView(r)
	}
}

func (l *dependencyList) ofView(r *relation) {
	view, rule := r.created.View, address{class: ruleClass, oid: l.ruleOID(r)}
	l.add(rule, internal, whole(r.oid))
	l.mentions(rule, view.Query.Objects())
	for _, read := range view.Reads {
		switch table := l.readBy(read); {
		case table == nil, table.declared != nil:
		case table.isFromFiles():
			l.add(rule, normal, whole(table.oid))
		default:
			l.add(rule, normal, columnsOf(table.own(), those(read.Fields, func(field string) bool {
				return !slices.Contains(read.Unused, field) && table.own().Position(field) >= 0
			})...)...)
		}
	}
}

func (l *dependencyList) ofIndex(r *relation) {
	if key := r.created.ConstraintOf(r.index); key != nil {
		l.add(whole(r.oid), internal, address{class: function.ConstraintClass, oid: catalog.OID(key.ID)})
		return
	}
	if !slices.ContainsFunc(allKeys(r.index), func(key catalog.IndexKey) bool { return key.Field != "" }) {
		l.add(whole(r.oid), automatic, columnsOf(r.created.Definition)...)
	}
	l.add(whole(r.oid), automatic, columnsOf(r.created.Definition, append(r.index.Reads(), r.index.Include...)...)...)
	l.mentions(whole(r.oid), r.index.Objects())
}

func (l *dependencyList) ofConstraint(c constraint) {
	own := address{class: function.ConstraintClass, oid: c.oid()}
	l.add(own, automatic,
		either(c.isOfDomain(), []address{typeAt(c.table.oid)}, columnsOf(c.table.own(), c.fields()...))...)
	l.mentions(own, c.Check.Objects())
	if c.Kind == catalog.ForeignKey {
		l.add(own, normal, append(columnsOf(l.parentOf(c), c.ParentFields...), whole(catalog.OID(c.Index)))...)
	}
}
