package types

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A value of regclass or one of its kin is an OID in four bytes, big-endian, and then the name
// that the object had when the value was made. So it sorts by OID, and prints without a catalog.
const oidBytes = 4

// IsReg reports whether t is regclass or one of its kin.
func (t Type) IsReg() bool { return t.Kind >= RegClass && t.Kind <= RegRole }

// IsOID reports whether t is oid, regclass or one of its kin.
func (t Type) IsOID() bool { return t.Kind == OID || t.IsReg() }

// AppendReg appends a value of regclass or one of its kin.
func AppendReg(dst []byte, oid uint32, name string) []byte {
	return append(binary.BigEndian.AppendUint32(dst, oid), name...)
}

// RegOID returns the OID in a value of regclass or one of its kin.
func RegOID(value string) uint32 { return binary.BigEndian.Uint32(bytesOf(value)) }

// ParseOID reads an oid. As in PostgreSQL, a negative number stands for its 32 bits.
func ParseOID(text string) (int64, error) {
	x, err := ParseInt(text, Int8)
	switch {
	case err != nil && sqlerr.From(err).Code == sqlerr.InvalidTextRepresentation:
		return 0, invalidInput(OID, text)
	case err != nil || x < math.MinInt32 || x > math.MaxUint32:
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "value \"%s\" is out of range for type oid", text)
	}
	return int64(uint32(x)), nil
}

// parseReg keeps the text as the name. Only a cast from text can look that up.
func parseReg(dst []byte, text string) ([]byte, error) {
	oid, _ := strconv.ParseUint(text, 10, 32)
	return AppendReg(dst, uint32(oid), text), CheckText(text)
}

// VectorOf returns int2vector or oidvector.
func VectorOf(element Kind) Type {
	t := ArrayOf(Of(element))
	t.Vector = true
	return t
}

// FirstSubscripts returns where each dimension of an array of type t starts.
func (t Type) FirstSubscripts(shape Shape) [MaxDimensions]int {
	if t.Vector {
		return [MaxDimensions]int{}
	}
	return shape.Firsts()
}

func appendVector(dst []byte, t Type, packed string) []byte {
	before := ""
	for _, element := range Elements(t, packed) {
		dst, before = strconv.AppendInt(append(dst, before...), element.Int, 10), " "
	}
	return dst
}

func parseVector(element Type, text string) (Value, error) {
	var packed []byte
	for field := range strings.FieldsSeq(text) {
		value, err := Parse(element, field, Locale{})
		if err != nil {
			return Null, err
		}
		packed = AppendIntElement(packed, value.Int)
	}
	return Value{Bytes: Borrow(packed)}, nil
}

// Storable returns the type in which a table or a file keeps values of t. That is t itself,
// unless t serves only the system catalog.
func (t Type) Storable() Type {
	switch {
	case t.parts != nil:
		t.Vector = false
		return t.Mapped(Type.Storable).withDistinctNames()
	case t.Kind == OID:
		return Of(Int8)
	case t.Kind == JSONPath, t.IsReg():
		return Of(Text)
	}
	return t
}

// TravelsAsText reports whether t is timetz, inet or cidr, for which Arrow and other programs' files have no type.
func (t Type) TravelsAsText() bool { return t.Kind == TimeTZ || t.IsNetwork() }
