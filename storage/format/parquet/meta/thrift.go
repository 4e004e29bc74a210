// Package meta decodes Parquet's metadata: footers and page headers. It
// believes no length or count that the bytes at hand cannot hold. It is an
// engine part, not supported API.
package meta

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// ErrTruncated says that the bytes ended inside a structure.
var ErrTruncated = errors.New("metadata ends too early")

// The types of Thrift's compact protocol.
const (
	wireStop = iota
	wireTrue
	wireFalse
	wireByte
	wireI16
	wireI32
	wireI64
	wireDouble
	wireBinary
	wireList
	wireSet
	wireMap
	wireStruct
	wireUUID
)

// maxThriftDepth bounds the nesting of unknown fields, which are skipped recursively.
const maxThriftDepth = 32

// thrift reads the compact protocol. After its first error it gives only zeros.
type thrift struct {
	data []byte
	// wire is the type of the value that comes next.
	wire byte
	err  error
}

func (t *thrift) fail(err error) {
	if t.err == nil {
		t.err = err
	}
	t.data = nil
}

func (t *thrift) take(n uint64) []byte {
	if n > uint64(len(t.data)) {
		t.fail(ErrTruncated)
		return nil
	}
	taken := t.data[:n:n]
	t.data = t.data[n:]
	return taken
}

func (t *thrift) byte() byte {
	if b := t.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (t *thrift) uvarint() uint64 {
	x, n := binary.Uvarint(t.data)
	if n <= 0 {
		t.fail(ErrTruncated)
		return 0
	}
	t.data = t.data[n:]
	return x
}

func (t *thrift) varint() int64 {
	x := t.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// expect checks that the next value has one of the types from low to high.
func (t *thrift) expect(low, high byte) {
	if t.wire < low || t.wire > high {
		t.fail(fmt.Errorf("metadata has a field of Thrift type %d where type %d belongs", t.wire, high))
	}
}

func (t *thrift) int64() int64 {
	if t.wire == wireByte {
		return int64(int8(t.byte()))
	}
	t.expect(wireI16, wireI64)
	return t.varint()
}

func (t *thrift) int32() int32 {
	x := t.int64()
	if x < math.MinInt32 || x > math.MaxInt32 {
		t.fail(fmt.Errorf("metadata has %d in a 32-bit field", x))
	}
	return int32(x)
}

func (t *thrift) bool() bool {
	t.expect(wireTrue, wireFalse)
	return t.wire == wireTrue
}

func (t *thrift) binary() []byte {
	t.expect(wireBinary, wireBinary)
	return t.take(t.uvarint())
}

// fields yields the numbers of a struct's fields. The loop's body reads or skips each.
func (t *thrift) fields(yield func(id int64) bool) {
	t.expect(wireStruct, wireStruct)
	var id int64
	for header := t.byte(); header != wireStop; header = t.byte() {
		if t.wire = header & 15; header>>4 == 0 {
			id = t.varint()
		} else {
			id += int64(header >> 4)
		}
		if !yield(id) {
			return
		}
	}
}

// elements yields once for each element of a list. The loop's body reads or skips it.
func (t *thrift) elements(yield func() bool) {
	for n, wire := t.listHeader(); n > 0 && t.err == nil; n-- {
		if t.wire = wire; !yield() {
			return
		}
	}
}

func (t *thrift) listHeader() (n uint64, wire byte) {
	t.expect(wireList, wireSet)
	header := t.byte()
	if n = uint64(header >> 4); n == 15 {
		n = t.uvarint()
	}
	return n, elementWire(header & 15)
}

// length returns how many elements the next list can have, without reading it.
func (t *thrift) length() int {
	ahead := *t
	n, _ := ahead.listHeader()
	return int(min(n, uint64(len(ahead.data))))
}

// elementWire accounts for booleans, which take a byte in a list but none in a struct.
func elementWire(wire byte) byte {
	if wire == wireTrue || wire == wireFalse {
		return wireByte
	}
	return wire
}

func (t *thrift) skip() { t.skipNested(0) }

func (t *thrift) skipNested(depth int) {
	if depth > maxThriftDepth {
		t.fail(errors.New("metadata is nested too deeply"))
		return
	}
	switch t.wire {
	case wireTrue, wireFalse:
	case wireByte, wireI16, wireI32, wireI64:
		t.int64()
	case wireDouble:
		t.take(8)
	case wireUUID:
		t.take(16)
	case wireBinary:
		t.binary()
	case wireList, wireSet:
		for range t.elements {
			t.skipNested(depth + 1)
		}
	case wireMap:
		t.skipMap(depth)
	case wireStruct:
		for range t.fields {
			t.skipNested(depth + 1)
		}
	default:
		t.fail(fmt.Errorf("metadata has unknown Thrift type %d", t.wire))
	}
}

func (t *thrift) skipMap(depth int) {
	n := t.uvarint()
	if n == 0 {
		return
	}
	for wires := t.byte(); n > 0 && t.err == nil; n-- {
		t.wire = elementWire(wires >> 4)
		t.skipNested(depth + 1)
		t.wire = elementWire(wires & 15)
		t.skipNested(depth + 1)
	}
}
