package meta

import (
	"fmt"
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Physical is how a leaf's values are stored.
type Physical int32

// The physical types. Group is not Parquet's: it marks an element that has children instead.
const (
	Group Physical = iota - 1
	Boolean
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedByteArray
)

// Repetition says how many values an element has in its parent.
type Repetition int32

// The repetitions.
const (
	Required Repetition = iota
	Optional
	Repeated
)

// Meaning is the kind of a logical type.
type Meaning int64

// The meanings, numbered as in Parquet's LogicalType. One that is not listed is
// read as its physical type, and its statistics are ignored.
const (
	Unannotated Meaning = 0
	String      Meaning = 1
	Map         Meaning = 2
	List        Meaning = 3
	Enum        Meaning = 4
	Decimal     Meaning = 5
	Date        Meaning = 6
	Time        Meaning = 7
	Timestamp   Meaning = 8
	Interval    Meaning = 9
	Integer     Meaning = 10
	AlwaysNull  Meaning = 11
	JSON        Meaning = 12
	UUID        Meaning = 14
	Float16     Meaning = 15
)

// Unit is the unit of a time or a timestamp.
type Unit int64

// The units.
const (
	Millis Unit = 1 + iota
	Micros
	Nanos
)

// Logical is what stored values stand for, whether the file says it the old way or the new.
type Logical struct {
	Meaning          Meaning
	Precision, Scale int32
	Bits             int32
	Unit             Unit
	Unsigned, UTC    bool
}

// Element is a node of the schema, which a footer lists depth first.
type Element struct {
	Name       string
	Physical   Physical
	Length     int32
	Repetition Repetition
	Children   int32
	// ID is the field's in a lake table, if HasID.
	ID    int32
	HasID bool
	Logical
}

// convertedTypes translates the older annotations.
var convertedTypes = [...]Logical{
	0: {Meaning: String}, 1: {Meaning: Map}, 2: {Meaning: Map}, 3: {Meaning: List},
	4: {Meaning: Enum}, 5: {Meaning: Decimal}, 6: {Meaning: Date},
	7: {Meaning: Time, Unit: Millis}, 8: {Meaning: Time, Unit: Micros},
	9: {Meaning: Timestamp, Unit: Millis, UTC: true}, 10: {Meaning: Timestamp, Unit: Micros, UTC: true},
	11: {Meaning: Integer, Bits: 8, Unsigned: true}, 12: {Meaning: Integer, Bits: 16, Unsigned: true},
	13: {Meaning: Integer, Bits: 32, Unsigned: true}, 14: {Meaning: Integer, Bits: 64, Unsigned: true},
	15: {Meaning: Integer, Bits: 8}, 16: {Meaning: Integer, Bits: 16},
	17: {Meaning: Integer, Bits: 32}, 18: {Meaning: Integer, Bits: 64},
	19: {Meaning: JSON}, 21: {Meaning: Interval},
}

func (t *thrift) element() Element {
	e := Element{Physical: Group}
	var old Logical
	var precision, scale int32
	for id := range t.fields {
		switch id {
		case 1:
			e.Physical = Physical(t.int32())
		case 2:
			e.Length = t.int32()
		case 3:
			e.Repetition = Repetition(t.int32())
		case 4:
			e.Name = string(t.binary())
		case 5:
			e.Children = t.int32()
		case 6:
			if converted := uint32(t.int32()); converted < uint32(len(convertedTypes)) {
				old = convertedTypes[converted]
			}
		case 7:
			scale = t.int32()
		case 8:
			precision = t.int32()
		case 9:
			e.ID, e.HasID = t.int32(), true
		case 10:
			e.Logical = t.logical()
		default:
			t.skip()
		}
	}
	if e.Meaning == Unannotated || e.Meaning > Float16 && old.Meaning != Unannotated {
		e.Logical, e.Precision, e.Scale = old, precision, scale
	}
	if e.Children > 0 {
		e.Physical = Group
	}
	if e.Physical < Group || e.Physical > FixedByteArray || e.Children < 0 ||
		e.Repetition < Required || e.Repetition > Repeated || e.Physical == FixedByteArray && e.Length <= 0 {
		t.fail(fmt.Errorf("schema element %q has no valid type", e.Name))
	}
	return e
}

func (t *thrift) logical() Logical {
	var l Logical
	for meaning := range t.fields {
		l.Meaning = Meaning(meaning)
		isTime := l.Meaning == Time || l.Meaning == Timestamp
		for id := range t.fields {
			switch {
			case l.Meaning == Decimal && id == 1:
				l.Scale = t.int32()
			case l.Meaning == Decimal && id == 2:
				l.Precision = t.int32()
			case l.Meaning == Integer && id == 1:
				l.Bits = t.int32()
			case l.Meaning == Integer && id == 2:
				l.Unsigned = !t.bool()
			case isTime && id == 1:
				l.UTC = t.bool()
			case isTime && id == 2:
				l.Unit = Unit(t.choice())
			default:
				t.skip()
			}
		}
	}
	return l
}

// choice reads a union whose members are empty, and returns the member's number.
func (t *thrift) choice() (member int64) {
	for member = range t.fields {
		t.skip()
	}
	return member
}

// ShapeField names the second field of the struct in which a stored table keeps an array with its dimensions.
const ShapeField = "array dimensions"

// NaN returns what a stored table keeps for it in a decimal: the greatest integer, which has too many digits.
func (e *Element) NaN() types.Int128 {
	switch e.Physical {
	case Int32:
		return types.Widen(math.MaxInt32)
	case Int64:
		return types.Widen(math.MaxInt64)
	}
	return types.Int128{Hi: math.MaxInt64}
}
