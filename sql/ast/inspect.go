package ast

import "reflect"

// Inspect calls visit for a node and, wherever that returns true, for the nodes that it points to.
func Inspect(node Node, visit func(Node) bool) { inspect(reflect.ValueOf(node), visit) }

func inspect(v reflect.Value, visit func(Node) bool) {
	switch v.Kind() {
	case reflect.Interface:
		inspect(v.Elem(), visit)
	case reflect.Pointer:
		if node, isNode := reflect.TypeAssert[Node](v); !v.IsNil() && (!isNode || visit(node)) {
			inspect(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			inspect(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() { // The binder has nodes of its own.
				inspect(field, visit)
			}
		}
	}
}
