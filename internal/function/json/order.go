package json

import (
	"encoding/binary"
	"strings"
)

// The ranks of the kinds of value, in PostgreSQL's order.
const (
	emptyDocumentRank byte = iota
	nullRank
	stringRank
	negativeRank
	numberRank
	booleanRank
	arrayRank
	objectRank
)

// orderKey appends bytes that compare as jsonb values do.
func (e editor) orderKey(dst []byte, document value) []byte {
	if document == "[]" {
		// PostgreSQL holds a lone scalar as an array of one, and so puts this before it.
		return append(dst, emptyDocumentRank)
	}
	return e.appendOrderKey(dst, document)
}

func (e editor) appendOrderKey(dst []byte, v value) []byte {
	e.meter.Spend(len(v))
	switch v[0] {
	case 'n':
		return append(dst, nullRank)
	case '"':
		return append(append(append(dst, stringRank), v.text()...), 0)
	case 'f', 't':
		return append(dst, booleanRank, v[0])
	case '[':
		dst = append(dst, arrayRank)
	case '{':
		dst = append(dst, objectRank)
	case '-':
		start := len(dst) + 1
		dst = appendMagnitude(append(dst, negativeRank), string(v[1:]))
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		return dst
	default:
		return appendMagnitude(append(dst, numberRank), string(v))
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(v.length()))
	for key, member := range v.members {
		if key != "" {
			dst = e.appendOrderKey(dst, key)
		}
		dst = e.appendOrderKey(dst, member)
	}
	return dst
}

// appendMagnitude relies on the canonical form, which has no exponent.
func appendMagnitude(dst []byte, number string) []byte {
	whole, fraction, _ := strings.Cut(number, ".")
	dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(whole))), whole...)
	return append(append(dst, strings.TrimRight(fraction, "0")...), 0)
}
