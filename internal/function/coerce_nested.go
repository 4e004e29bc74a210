package function

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
)

// canCoerceNested is CanCoerce where one type is nested, and the other is nested or JSON.
func canCoerceNested(from, to types.Type, context Context) bool {
	switch {
	case !to.IsNested():
		return from.ShowsAsJSON() && (to.Kind == types.JSON || context >= Assignment)
	case !from.IsNested():
		return to.ShowsAsJSON() && context >= Assignment
	case from.Kind != to.Kind:
		return context == Explicit && from.ShowsAsJSON() && to.ShowsAsJSON() && from.Kind != types.Array &&
			to.Kind != types.Array
	case ChangesDepth(from, to):
		return context >= Assignment && CanCoerce(innermost(from), innermost(to), context)
	case from.Kind != types.Struct:
		return (!to.Vector || from == to) && CanCoerce(from.Element(), to.Element(), context)
	}
	sources := FieldSources(from, to)
	kept := 0
	for i, source := range sources {
		if source < 0 {
			continue
		}
		field := from.Fields()[source].Type
		if kept++; !CanCoerce(field, to.Fields()[i].Type, FieldContext(from, field, context)) {
			return false
		}
	}
	// Only a written cast may drop a field.
	return sources != nil && (kept == len(from.Fields()) || context == Explicit && kept > 0)
}

// ChangesDepth reports whether a cast is between a list of lists and an array, which may have several dimensions.
func ChangesDepth(from, to types.Type) bool {
	a, b := from.Element(), to.Element()
	isJSON := func(t types.Type) bool { return t.Kind == types.JSON || t.Kind == types.JSONB }
	return (a.Kind == types.Array) != (b.Kind == types.Array) && !isJSON(a) && !isJSON(b)
}

func innermost(t types.Type) types.Type {
	for t.Kind == types.Array {
		t = t.Element()
	}
	return t
}

// FieldContext is the context in which a struct's field is cast. A row's text may have been a literal without a type.
func FieldContext(of, field types.Type, context Context) Context {
	if of.Record && field.Kind == types.Text && context == Assignment {
		return Explicit
	}
	return context
}

// FieldSources returns, for each field of one struct type, the field of another that fills it, or -1.
// Records go by position, and other structs by name. The result is nil if two records differ in length.
func FieldSources(from, to types.Type) []int {
	sources := make([]int, len(to.Fields()))
	for i, field := range to.Fields() {
		if sources[i] = i; !from.Record && !to.Record {
			sources[i] = from.FieldIndex(field.Name)
			if sources[i] >= 0 && to.FieldIndex(from.Fields()[sources[i]].Name) != i {
				sources[i] = -1
			}
		} else if len(from.Fields()) != len(sources) {
			return nil
		}
	}
	return sources
}

// MergeNested returns the type that holds two nested types of one kind, given a way to merge the types inside.
func MergeNested(a, b types.Type, merge func(a, b types.Type) (types.Type, bool)) (_ types.Type, ok bool) {
	if a.Record && !b.Record {
		a, b = b, a
	}
	sources := []int{0}
	if a.Kind == types.Struct {
		if sources = FieldSources(a, b); sources == nil {
			return a, false
		}
	}
	fields := slices.Clone(a.Fields())
	for i, field := range b.Fields() {
		if sources[i] < 0 {
			fields = append(fields, field)
		} else if fields[sources[i]].Type, ok = merge(fields[sources[i]].Type, field.Type); !ok {
			return a, false
		}
	}
	a.Vector = a.Vector && b.Vector
	return a.WithFields(fields...), true
}

func unifyPair(a, b types.Type) (types.Type, bool) {
	t, clash := unify(ArgsOf(a, b))
	return t, clash < 0
}

// nestedAlike is HeldAlike for nested types.
func nestedAlike(a, b types.Type) bool {
	return a.Kind == b.Kind && slices.EqualFunc(a.Fields(), b.Fields(), func(x, y types.Field) bool {
		return (x.Name == y.Name || a.Record || b.Record) && HeldAlike(x.Type, y.Type)
	})
}

// HasEquality reports whether values of a type can be compared. Those of json cannot, wherever they lie.
func HasEquality(t types.Type) bool {
	return !t.Contains(func(t types.Type) bool { return t.Kind == types.JSON || t.Kind == types.JSONPath })
}
