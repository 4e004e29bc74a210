package bind

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// standardDomains gives the type behind each domain of information_schema.
var standardDomains = map[string]string{
	"sql_identifier": "name", "character_data": "varchar", "yes_or_no": "varchar", "cardinal_number": "int4",
	"time_stamp": "timestamptz",
}

func (b *binder) typeNamed(name *ast.TypeName) types.Type {
	t := b.elementNamed(name)
	if name.Dimensions > 0 && t.Vector {
		panic(unsupported(name, "an array of %s", t))
	}
	// PostgreSQL's arrays have any number of dimensions, but a list within a list is written out.
	for i := range name.Dimensions {
		if i == 0 || t.ShowsAsJSON() {
			t = types.ArrayOf(t)
		}
	}
	return t
}

// partNamed is typeNamed within a struct, a map or a list, where each pair of brackets makes a list.
func (b *binder) partNamed(name *ast.TypeName) types.Type {
	t := b.elementNamed(name)
	if created, _ := b.createdType(name); created.Domains != nil {
		panic(unsupported(name, "a domain within a struct, a map or a list of column definitions"))
	}
	for range name.Dimensions {
		t = types.ArrayOf(t)
	}
	if t.IsReg() || t.Vector {
		panic(unsupported(name, "type %s within another", t))
	}
	return t
}

// definedFields returns those of struct(...) or of a column definition list.
func definedFields(names []ast.Ident, written []*ast.TypeName, named func(*ast.TypeName) types.Type) []types.Field {
	var taken []string
	fields := make([]types.Field, len(names))
	for i, name := range names {
		taken, fields[i] = appendFieldName(name, taken, name.Name),
			types.Field{Name: name.Name, Type: named(written[i])}
	}
	return fields
}

// elementNamed returns a type without the brackets after it.
func (b *binder) elementNamed(name *ast.TypeName) types.Type {
	switch parts := name.Parts; {
	case parts == nil:
	case name.Name == "record":
		return types.RecordOf(definedFields(name.Names, parts, b.partNamed)...)
	case name.Name == "struct":
		return types.StructOf(definedFields(name.Names, parts, b.partNamed)...)
	case name.Name == "map" && len(parts) == 2:
		key := b.partNamed(parts[0])
		needsEquality(parts[0], key)
		return types.MapOf(key, b.partNamed(parts[1]))
	case name.Name == "list" && len(parts) == 1:
		return types.ArrayOf(b.partNamed(parts[0]))
	default:
		panic(errorAt(name, sqlerr.SyntaxError, "wrong number of types in %s(...)", name.Name))
	}
	if created, found := b.createdType(name); found {
		return created.Of
	}
	known := name.Name
	switch {
	case name.Schema == "information_schema" && standardDomains[known] != "":
		known = standardDomains[known]
	case name.Schema != "" && name.Schema != "pg_catalog":
		panic(errorAt(name, sqlerr.UndefinedObject, "type %q does not exist", name.Schema+"."+name.Name))
	case known == "record", known == "void", known == "trigger", isPolymorphic(name):
		panic(unsupported(name, "type %s here", known))
	case known == "aclitem", known == "pg_node_tree": // The catalog holds these as text.
		known = "text"
	case known == "char": // The keyword has become bpchar, so this stood in quotes or after a schema.
		known = types.QuotedChar.String()
	}
	known, isArray := strings.CutPrefix(known, "_")
	t, err := types.Lookup(known, name.Modifiers...)
	if isArray && err != nil {
		_, err = types.Lookup(name.Name)
	}
	check(name, err)
	if isArray {
		return types.ArrayOf(t)
	}
	return t
}

// createdType finds one, unless a built-in type has its name.
func (b *binder) createdType(name *ast.TypeName) (t CreatedType, found bool) {
	if _, err := types.Lookup(name.Name); b.Objects == nil || name.Parts != nil || name.Schema == "" && err == nil {
		return t, false
	}
	if t, found = b.Objects.Type(name.Schema, name.Name); !found {
		return t, false
	}
	b.refuseIfGeneric(true)
	b.mention(Mention{At: name, Parts: 1 + vector.Count(name.Schema != ""), Type: t.OID})
	if t.Of.OID() != t.OID || t.Of.Record {
		b.hideFromPrinting()
	}
	if name.Modifiers != nil {
		panic(errorAt(name, sqlerr.SyntaxError, "type modifier is not allowed for type %q", name.Name))
	}
	return t, true
}
