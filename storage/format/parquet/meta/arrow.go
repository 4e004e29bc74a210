package meta

import (
	"encoding/base64"
	"encoding/binary"
)

// ArrowKey is the key under which Arrow's writers keep their own schema, as a FlatBuffer in base64.
// Arrow's library is not used to read it: that trusts every length, and refuses types newer than itself.
const ArrowKey = "ARROW:schema"

// ArrowType is a member of the union Type in Arrow's Schema.fbs.
type ArrowType uint8

// The Arrow types that Parquet cannot always annotate.
const (
	ArrowInt       ArrowType = 2
	ArrowDate      ArrowType = 8
	ArrowTimestamp ArrowType = 10
	ArrowDuration  ArrowType = 18
)

// ArrowLeaf is the Arrow type from which a leaf was written.
type ArrowLeaf struct {
	Type ArrowType
	// Unit counts from seconds to nanoseconds, from 0 to 3. For a date it is 0 for days and 1 for milliseconds.
	Unit            int
	HasZone, Signed bool
	// Extension names an extension type, and Parameters is that type's own metadata.
	Extension, Parameters string
}

// The slots of the tables in Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1

	fieldName     = 0
	fieldTypeTag  = 2
	fieldType     = 3
	fieldChildren = 5
	fieldMetadata = 6

	pairKey   = 0
	pairValue = 1

	typeUnit      = 0
	timestampZone = 1
	intSigned     = 1
)

// maxArrowDepth bounds the nesting of an Arrow schema.
const maxArrowDepth = 100

// ParseArrowSchema returns the leaves of each column, depth first. It returns nil for a damaged schema.
func ParseArrowSchema(encoded []byte) map[string][]ArrowLeaf {
	message, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil || len(message) < 8 {
		return nil
	}
	// The length comes first, since Arrow 0.15 after a marker.
	if binary.LittleEndian.Uint32(message) == 0xffffffff {
		message = message[4:]
	}
	b := &flatBuffer{data: message[4:], budget: 16 * len(message)}
	columns := map[string][]ArrowLeaf{}
	for field := range b.tables(b.child(b.follow(0), messageHeader), schemaFields) {
		if name := b.text(field, fieldName); columns[name] == nil {
			columns[name] = b.appendLeaves(nil, field, 0)
		}
	}
	if b.damaged {
		return nil
	}
	return columns
}

func (b *flatBuffer) appendLeaves(leaves []ArrowLeaf, field, depth int) []ArrowLeaf {
	b.damaged = b.damaged || depth > maxArrowDepth
	before := len(leaves)
	for child := range b.tables(field, fieldChildren) {
		leaves = b.appendLeaves(leaves, child, depth+1)
	}
	if len(leaves) > before {
		return leaves
	}
	leaf, of := ArrowLeaf{Type: ArrowType(b.scalar(field, fieldTypeTag, 1, 0))}, b.child(field, fieldType)
	switch leaf.Type {
	case ArrowInt:
		leaf.Signed = b.scalar(of, intSigned, 1, 0) != 0
	case ArrowDate, ArrowDuration:
		leaf.Unit = b.scalar(of, typeUnit, 2, 1)
	case ArrowTimestamp:
		leaf.Unit, leaf.HasZone = b.scalar(of, typeUnit, 2, 0), b.text(of, timestampZone) != ""
	}
	for pair := range b.tables(field, fieldMetadata) {
		switch b.text(pair, pairKey) {
		case "ARROW:extension:name":
			leaf.Extension = b.text(pair, pairValue)
		case "ARROW:extension:metadata":
			leaf.Parameters = b.text(pair, pairValue)
		}
	}
	return append(leaves, leaf)
}
