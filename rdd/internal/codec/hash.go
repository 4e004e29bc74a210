package codec

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"time"
	"unicode/utf16"
	"unsafe"
)

type hasher func(unsafe.Pointer) int32

// Hasher compiles the hash by which keys of K are placed. It is Java's for
// strings, booleans and numbers, and the same in every run for any key.
func Hasher[K comparable](registry *Registry) (func(*K) int32, error) {
	hash, err := compileHash(reflect.TypeFor[K](), registry)
	return func(key *K) int32 { return hash(unsafe.Pointer(key)) }, err
}

func compileHash(t reflect.Type, registry *Registry) (hasher, error) {
	if t == reflect.TypeFor[time.Time]() {
		return nil, errors.New("equal times can differ under ==, so use Unix or UnixNano")
	}
	if scalar := scalarHashers[t.Kind()]; scalar != nil {
		return scalar, nil
	}
	if t.Kind() == reflect.Pointer {
		return nil, fmt.Errorf("%v is compared by an address, which a shuffle does not keep", t)
	}
	hash, err := partsHash(t, registry)
	custom, ok := registry.lookup(t)
	if err == nil || !ok {
		return hash, err
	}
	return func(at unsafe.Pointer) int32 {
		encoded, _ := custom.encode(nil, at) // an error shows when the row itself is encoded
		return int32(crc32.ChecksumIEEE(encoded))
	}, nil
}

// partsHash hashes a struct or an array as Java does a list.
func partsHash(t reflect.Type, registry *Registry) (hasher, error) {
	parts, ok := partsOf(t)
	if !ok {
		return nil, fmt.Errorf("%v is of kind %v and has no codec", t, t.Kind())
	}
	hashers := make([]hasher, len(parts))
	for i, part := range parts {
		var err error
		if hashers[i], err = compileHash(part.of, registry); err != nil {
			return nil, err
		}
	}
	return func(at unsafe.Pointer) int32 {
		h := int32(1)
		for i, hash := range hashers {
			h = 31*h + hash(unsafe.Add(at, parts[i].offset))
		}
		return h
	}, nil
}

type part struct {
	of     reflect.Type
	offset uintptr
}

// partsOf lists what == compares in a struct or an array.
func partsOf(t reflect.Type) (parts []part, ok bool) {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name != "_" {
				parts = append(parts, part{field.Type, field.Offset})
			}
		}
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			parts = append(parts, part{t.Elem(), i * t.Elem().Size()})
		}
	default:
		return nil, false
	}
	return parts, true
}

var scalarHashers = map[reflect.Kind]hasher{
	reflect.String: func(at unsafe.Pointer) int32 { return hashString(*(*string)(at)) },
	reflect.Bool: func(at unsafe.Pointer) int32 {
		if *(*bool)(at) {
			return 1231
		}
		return 1237
	},
	reflect.Int: hashInt[int], reflect.Int8: hashInt[int8], reflect.Int16: hashInt[int16],
	reflect.Int32: hashInt[int32],
	reflect.Uint:  hashInt[uint], reflect.Uint8: hashInt[uint8], reflect.Uint16: hashInt[uint16],
	reflect.Uint32:     hashInt[uint32],
	reflect.Uintptr:    hashInt[uintptr],
	reflect.Int64:      func(at unsafe.Pointer) int32 { return hashLong(*(*uint64)(at)) },
	reflect.Uint64:     func(at unsafe.Pointer) int32 { return hashLong(*(*uint64)(at)) },
	reflect.Float32:    func(at unsafe.Pointer) int32 { return int32(math.Float32bits(unsigned0(*(*float32)(at)))) },
	reflect.Float64:    func(at unsafe.Pointer) int32 { return hashDouble(*(*float64)(at)) },
	reflect.Complex64:  func(at unsafe.Pointer) int32 { return hashComplex(complex128(*(*complex64)(at))) },
	reflect.Complex128: func(at unsafe.Pointer) int32 { return hashComplex(*(*complex128)(at)) },
}

func hashString(s string) (h int32) {
	for _, r := range s {
		if r > 0xffff {
			var high rune
			high, r = utf16.EncodeRune(r)
			h = 31*h + high
		}
		h = 31*h + r
	}
	return h
}

// hashInt hashes a value as Java's Integer if it fits one, and otherwise as its Long.
func hashInt[I int | int8 | int16 | int32 | uint | uint8 | uint16 | uint32 | uintptr](at unsafe.Pointer) int32 {
	v := int64(*(*I)(at))
	if v == int64(int32(v)) {
		return int32(v)
	}
	return hashLong(uint64(v))
}

func hashLong(v uint64) int32        { return int32(v ^ v>>32) }
func hashDouble(v float64) int32     { return hashLong(math.Float64bits(unsigned0(v))) }
func hashComplex(v complex128) int32 { return 31*hashDouble(real(v)) + hashDouble(imag(v)) }

// unsigned0 turns -0 into 0, which it equals.
func unsigned0[F float32 | float64](v F) F {
	if v == 0 {
		return 0
	}
	return v
}
