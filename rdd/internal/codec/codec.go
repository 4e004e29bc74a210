// Package codec turns Go values into bytes and back, and hashes keys as Spark does.
//
// A type is compiled once, by reflection, into a flat list of steps over its
// memory, so that coding a value of numbers and strings needs no reflection and
// no allocation. The bytes mean something only to the process that wrote them.
package codec

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// Codec encodes and decodes values of T. It is safe for concurrent use.
type Codec[T any] struct{ plan plan }

// For compiles the codec of T, or explains which part of T cannot be encoded.
func For[T any](registry *Registry) (Codec[T], error) {
	c := compiler{registry: registry}
	compiled, err := c.compile(reflect.TypeFor[T](), false)
	return Codec[T]{compiled}, err
}

// Append adds the encoding of *value to buf.
func (c Codec[T]) Append(buf []byte, value *T) ([]byte, error) {
	return c.plan.encode(buf, unsafe.Pointer(value))
}

// Decode overwrites *value from the front of data and returns the rest.
// Decoded strings share data's memory, so it must never change.
func (c Codec[T]) Decode(data []byte, value *T) ([]byte, error) {
	return c.plan.decode(data, unsafe.Pointer(value))
}

// IsFlat reports whether a value points to no other memory.
func (c Codec[T]) IsFlat() bool {
	return !slices.ContainsFunc(c.plan, func(s step) bool { return s.size == 0 })
}

// coder moves the value at an address to the end of some bytes, or from their
// front, and returns the bytes as they then are.
type coder func([]byte, unsafe.Pointer) ([]byte, error)

// step codes one part of a value: size raw bytes, a string, or whatever its coders do.
type step struct {
	offset, size   uintptr
	text           bool
	encode, decode coder
}

type plan []step

func (p plan) encode(buf []byte, value unsafe.Pointer) (_ []byte, err error) {
	for i := range p {
		s := &p[i]
		at := unsafe.Add(value, s.offset)
		switch {
		case s.size > 0:
			buf = append(buf, unsafe.Slice((*byte)(at), s.size)...)
		case s.text:
			text := *(*string)(at)
			buf = append(binary.AppendUvarint(buf, uint64(len(text))), text...)
		default:
			if buf, err = s.encode(buf, at); err != nil {
				return nil, err
			}
		}
	}
	return buf, nil
}

func (p plan) decode(data []byte, value unsafe.Pointer) (_ []byte, err error) {
	for i := range p {
		s := &p[i]
		at := unsafe.Add(value, s.offset)
		switch {
		case s.size > 0:
			copy(unsafe.Slice((*byte)(at), s.size), data)
			data = data[s.size:]
		case s.text:
			var length int
			length, data = readLength(data)
			*(*string)(at) = unsafe.String(unsafe.SliceData(data[:length]), length)
			data = data[length:]
		default:
			if data, err = s.decode(data, at); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

// isRaw reports whether the plan only copies a whole value of the given size.
func (p plan) isRaw(size uintptr) bool { return len(p) == 1 && size > 0 && p[0].size == size }

// each repeats the plan for n values in a row.
func (p plan) each(
	code func(plan, []byte, unsafe.Pointer) ([]byte, error), bytes []byte, first unsafe.Pointer, n int, size uintptr,
) (_ []byte, err error) {
	if n > 0 && p.isRaw(size) {
		return code(plan{{size: uintptr(n) * size}}, bytes, first)
	}
	for i := range uintptr(n) {
		if bytes, err = code(p, bytes, unsafe.Add(first, i*size)); err != nil {
			return nil, err
		}
	}
	return bytes, nil
}

func readLength(data []byte) (int, []byte) {
	length, width := binary.Uvarint(data)
	return int(length), data[width:]
}
