package column

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Type returns the SQL type that suits a field best.
func (f *Field) Type() types.Type { return f.typeWith(types.Of(types.Int4)) }

// KnownType is Type with Unknown for each leaf that is marked as always NULL, which other files may give a type.
func (f *Field) KnownType() types.Type { return f.typeWith(types.Type{}) }

func (f *Field) typeWith(untyped types.Type) types.Type {
	switch {
	case f == nil, f.Shape == Scalar && !f.IsTyped() && untyped.Kind == types.Unknown:
		return untyped
	case f.Shape == Scalar:
		return f.Leaf.sqlType()
	case f.Shape == Sequence:
		return types.Of(types.Int8)
	case f.Shape == List:
		return types.ArrayOf(f.children[0].typeWith(untyped))
	case f.Shape == Map && f.children[0] == nil:
		return types.MapOf(untyped, untyped)
	case f.Shape == Map:
		entry := f.children[0].children
		return types.MapOf(entry[0].typeWith(untyped), entry[1].typeWith(untyped))
	}
	fields := make([]types.Field, len(f.children))
	for i, child := range f.children {
		fields[i] = types.Field{Name: child.Name, Type: child.typeWith(untyped)}
	}
	return types.StructOf(fields...)
}

// Values returns the leaf of a scalar or of a list of scalars, or else nil.
func (f *Field) Values() *Leaf {
	if f.Shape == List && f.children[0] != nil {
		return f.children[0].Leaf
	}
	return f.Leaf
}

// Member returns the field that holds one of a struct type's, or nil.
func (f *Field) Member(of types.Type, index int) *Field {
	name := of.Fields()[index].Name
	at := slices.IndexFunc(f.children, func(child *Field) bool { return child.Name == name })
	if at < 0 {
		at = slices.IndexFunc(f.children, func(child *Field) bool {
			return strings.EqualFold(child.Name, name) && of.FieldIndex(child.Name) == index
		})
	}
	if at < 0 {
		return nil
	}
	inner := *f.children[at]
	inner.IsInner = true
	return &inner
}

// sourcesFor returns the fields from which a nested one is read as a type, each with the type to read it as.
func (f *Field) sourcesFor(to types.Type) (sources []*Field, as []types.Field) {
	switch {
	case f.Shape != Struct:
		return f.children, to.Fields()
	case to.Kind == types.Array:
		return f.children, []types.Field{{Type: to}, {Type: types.Of(types.Int8)}}
	}
	for i := range to.Fields() {
		sources = append(sources, f.Member(to, i))
	}
	return sources, to.Fields()
}

// isShapedArray reports whether a field is an array as a stored table keeps it.
func (f *Field) isShapedArray() bool {
	return f.Shape == Struct && len(f.children) == 2 && f.children[1].Name == meta.ShapeField
}

// CanBe reports whether a field can be read as a type.
func (f *Field) CanBe(to types.Type) bool {
	switch {
	case f.Shape == Scalar:
		return f.Leaf.canBe(to)
	case f.Shape == Sequence:
		return to.Kind == types.Int8 || to.Kind == types.Numeric || to.Kind == types.Float8
	case to.Kind != [...]types.Kind{Struct: types.Struct, List: types.Array, Map: types.Map}[f.Shape] &&
		(to.Kind != types.Array || !f.isShapedArray()):
		return false
	}
	sources, as := f.sourcesFor(to)
	for i, source := range sources {
		if source != nil && !source.CanBe(as[i].Type) {
			return false
		}
	}
	return true
}

// IsTyped reports whether a field says anything of its type. One that is marked as always NULL does not.
func (f *Field) IsTyped() bool {
	if f.Shape == List {
		return f.children[0] == nil || f.children[0].Shape != Scalar || f.children[0].IsTyped()
	}
	return f.Shape != Scalar || f.Leaf.Meaning != meta.AlwaysNull
}

// Only returns a field without what a [storage.Part]'s Used type leaves out, or nil if that is all of it.
func (f *Field) Only(used types.Type) *Field {
	switch {
	case f == nil || used.Kind == types.Unknown:
		return nil
	case !used.IsNested() || f.Shape == Scalar:
		return f
	}
	trimmed := *f
	trimmed.children = nil
	sources, as := f.sourcesFor(used)
	for i, source := range sources {
		if source = source.Only(as[i].Type); source != nil || used.Kind != types.Struct {
			trimmed.children = append(trimmed.children, source)
		}
	}
	return &trimmed
}
