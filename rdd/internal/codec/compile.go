package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

type compiler struct {
	registry *Registry
	open     []reflect.Type // the types being compiled, outermost first
}

// compile plans a type. A private one lies within an unexported field.
func (c *compiler) compile(t reflect.Type, private bool) (plan, error) {
	if custom, ok := c.registry.lookup(t); ok {
		return plan{custom}, nil
	}
	if slices.Contains(c.open, t) {
		return nil, fmt.Errorf("%v contains itself", t)
	}
	c.open = append(c.open, t)
	defer func() { c.open = c.open[:len(c.open)-1] }()

	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Complex128:
		return plan{{size: t.Size()}}, nil
	case kind == reflect.String:
		return plan{{text: true}}, nil
	case kind == reflect.Struct:
		return c.fields(t, private)
	case kind == reflect.Pointer && private:
		// Its owner may rely on the address, as netip.Addr does.
		return nil, fmt.Errorf("%v is an unexported pointer", t)
	case kind == reflect.Map:
		key, err := c.compile(t.Key(), private)
		if err != nil {
			return nil, err
		}
		elem, err := c.compile(t.Elem(), private)
		return plan{mapStep(t, key, elem)}, err
	}
	container := map[reflect.Kind]func(reflect.Type, plan) step{
		reflect.Array: arrayStep, reflect.Slice: sliceStep, reflect.Pointer: pointerStep,
	}[t.Kind()]
	if container == nil {
		return nil, fmt.Errorf("%v is of kind %v", t, t.Kind())
	}
	elem, err := c.compile(t.Elem(), private)
	return plan{container(t, elem)}, err
}

func (c *compiler) fields(t reflect.Type, private bool) (plan, error) {
	var steps plan
	for field := range t.Fields() {
		inner, err := c.compile(field.Type, private || (!field.IsExported() && !field.Anonymous))
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		for _, s := range inner {
			s.offset += field.Offset
			if last := len(steps) - 1; last >= 0 && s.size > 0 && steps[last].size > 0 &&
				steps[last].offset+steps[last].size == s.offset {
				steps[last].size += s.size
			} else {
				steps = append(steps, s)
			}
		}
	}
	return steps, nil
}

func arrayStep(t reflect.Type, elem plan) step {
	n, size := t.Len(), t.Elem().Size()
	if n > 0 && elem.isRaw(size) {
		return step{size: t.Size()}
	}
	return step{
		encode: func(buf []byte, at unsafe.Pointer) ([]byte, error) { return elem.each(plan.encode, buf, at, n, size) },
		decode: func(data []byte, at unsafe.Pointer) ([]byte, error) {
			return elem.each(plan.decode, data, at, n, size)
		},
	}
}

// nilable codes a slice, map or pointer: 0 if it is nil, or else its length plus one and its contents.
func nilable(t reflect.Type, length func(reflect.Value) int,
	encode func(buf []byte, value reflect.Value) ([]byte, error),
	decode func(data []byte, value reflect.Value, n int) ([]byte, error),
) step {
	return step{
		encode: func(buf []byte, at unsafe.Pointer) ([]byte, error) {
			value := reflect.NewAt(t, at).Elem()
			if value.IsNil() {
				return append(buf, 0), nil
			}
			return encode(binary.AppendUvarint(buf, uint64(length(value))+1), value)
		},
		decode: func(data []byte, at unsafe.Pointer) ([]byte, error) {
			value := reflect.NewAt(t, at).Elem()
			value.SetZero()
			n, data := readLength(data)
			if n == 0 {
				return data, nil
			}
			return decode(data, value, n-1)
		},
	}
}

func sliceStep(t reflect.Type, elem plan) step {
	size := t.Elem().Size()
	return nilable(t, reflect.Value.Len,
		func(buf []byte, slice reflect.Value) ([]byte, error) {
			return elem.each(plan.encode, buf, slice.UnsafePointer(), slice.Len(), size)
		},
		func(data []byte, slice reflect.Value, n int) ([]byte, error) {
			slice.Set(reflect.MakeSlice(t, n, n))
			return elem.each(plan.decode, data, slice.UnsafePointer(), n, size)
		})
}

func pointerStep(t reflect.Type, elem plan) step {
	return nilable(t, func(reflect.Value) int { return 1 },
		func(buf []byte, pointer reflect.Value) ([]byte, error) {
			return elem.encode(buf, pointer.UnsafePointer())
		},
		func(data []byte, pointer reflect.Value, _ int) ([]byte, error) {
			pointer.Set(reflect.New(t.Elem()))
			return elem.decode(data, pointer.UnsafePointer())
		})
}

func mapStep(t reflect.Type, key, elem plan) step {
	return nilable(t, reflect.Value.Len,
		func(buf []byte, m reflect.Value) (_ []byte, err error) {
			k, v := reflect.New(t.Key()), reflect.New(t.Elem())
			for entry := m.MapRange(); entry.Next(); {
				k.Elem().SetIterKey(entry)
				v.Elem().SetIterValue(entry)
				if buf, err = key.encode(buf, k.UnsafePointer()); err != nil {
					return nil, err
				}
				if buf, err = elem.encode(buf, v.UnsafePointer()); err != nil {
					return nil, err
				}
			}
			return buf, nil
		},
		func(data []byte, m reflect.Value, n int) (_ []byte, err error) {
			m.Set(reflect.MakeMapWithSize(t, n))
			k, v := reflect.New(t.Key()), reflect.New(t.Elem())
			for range n {
				if data, err = key.decode(data, k.UnsafePointer()); err != nil {
					return nil, err
				}
				if data, err = elem.decode(data, v.UnsafePointer()); err != nil {
					return nil, err
				}
				m.SetMapIndex(k.Elem(), v.Elem())
			}
			return data, nil
		})
}
