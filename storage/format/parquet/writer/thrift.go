package writer

import "encoding/binary"

// The types of Thrift's compact protocol.
const (
	wireStop   = 0
	wireTrue   = 1
	wireFalse  = 2
	wireByte   = 3
	wireI32    = 5
	wireI64    = 6
	wireBinary = 8
	wireList   = 9
	wireStruct = 12
)

// thrift writes the compact protocol. A struct's fields must come in order, at most 15 apart.
type thrift struct {
	data []byte
	// last is the number of the current struct's latest field.
	last byte
}

func (t *thrift) field(id, wire byte) {
	t.data = append(t.data, (id-t.last)<<4|wire)
	t.last = id
}

func (t *thrift) varint(x int64) { t.data = binary.AppendVarint(t.data, x) }

func (t *thrift) text(s string) {
	t.data = append(binary.AppendUvarint(t.data, uint64(len(s))), s...)
}

func (t *thrift) int32(id byte, x int32) {
	t.field(id, wireI32)
	t.varint(int64(x))
}

func (t *thrift) int64(id byte, x int64) {
	t.field(id, wireI64)
	t.varint(x)
}

func (t *thrift) binary(id byte, s string) {
	t.field(id, wireBinary)
	t.text(s)
}

func (t *thrift) bool(id byte, b bool) {
	if b {
		t.field(id, wireTrue)
	} else {
		t.field(id, wireFalse)
	}
}

// list starts a field of n elements, which the caller then writes.
func (t *thrift) list(id, wire byte, n int) {
	t.field(id, wireList)
	if n < 15 {
		t.data = append(t.data, byte(n)<<4|wire)
	} else {
		t.data = binary.AppendUvarint(append(t.data, 15<<4|wire), uint64(n))
	}
}

// object writes a struct that is not a field.
func (t *thrift) object(fields func()) {
	outer := t.last
	t.last = 0
	fields()
	t.data, t.last = append(t.data, wireStop), outer
}

// nested writes a field that is a struct.
func (t *thrift) nested(id byte, fields func()) {
	t.field(id, wireStruct)
	t.object(fields)
}

// choice writes a field that is a union, whose member has no fields.
func (t *thrift) choice(id, member byte) {
	t.nested(id, func() { t.nested(member, func() {}) })
}
