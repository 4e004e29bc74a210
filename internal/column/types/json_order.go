package types

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
)

// The ranks of the kinds of jsonb value, in PostgreSQL's order.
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

// CompareJSONB orders two jsonb values. Numbers are equal whatever their trailing zeros.
func CompareJSONB(a, b string) int {
	if a == b {
		return 0
	}
	var x, y [128]byte
	return bytes.Compare(appendJSONBKey(x[:0], a), appendJSONBKey(y[:0], b))
}

// appendJSONBKey makes one pass over a text in canonical form.
func appendJSONBKey(dst []byte, text string) []byte {
	if text == "[]" {
		// PostgreSQL holds a lone scalar as an array of one, and so puts this before it.
		return append(dst, emptyDocumentRank)
	}
	var counts []int // where the number of members of each open array or object stands in dst
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case ' ', ':':
		case ',':
			count := dst[counts[len(counts)-1]:]
			binary.BigEndian.PutUint32(count, binary.BigEndian.Uint32(count)+1)
		case ']', '}':
			counts = counts[:len(counts)-1]
		case '[', '{':
			dst = append(dst, arrayRank+byte(CompareBools(c == '{', false)))
			counts = append(counts, len(dst))
			dst = binary.BigEndian.AppendUint32(dst, uint32(CompareBools(text[i+1] != c+2, false)))
		default:
			end := jsontext.SkipValue(text, i)
			dst, i = appendJSONScalarKey(dst, text[i:end]), end-1
		}
	}
	return dst
}

func appendJSONScalarKey(dst []byte, scalar string) []byte {
	switch scalar[0] {
	case 'n':
		return append(dst, nullRank)
	case 'f', 't':
		return append(dst, booleanRank, scalar[0])
	case '"':
		dst, _ = jsontext.AppendUnquoted(append(dst, stringRank), scalar[1:len(scalar)-1]) // It was checked.
		return append(dst, 0)
	}
	magnitude, isNegative := strings.CutPrefix(scalar, "-")
	whole, fraction, _ := strings.Cut(magnitude, ".")
	start := len(dst) + 1
	dst = append(binary.BigEndian.AppendUint32(append(dst, numberRank), uint32(len(whole))), whole...)
	if dst = append(append(dst, strings.TrimRight(fraction, "0")...), 0); isNegative {
		dst[start-1] = negativeRank
		invert(dst[start:])
	}
	return dst
}

func invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// TrimJSONB returns a jsonb text that is the same for equal values: its numbers have no trailing zeros.
func TrimJSONB(text []byte) []byte {
	if bytes.IndexByte(text, '.') < 0 {
		return text
	}
	var trimmed []byte
	s, kept := Borrow(text), 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			end, _ := jsontext.SkipString(s, i)
			i = end - 1
		case '.':
			digits, _ := cutDigits(s[i+1:])
			end := i + 1 + len(digits)
			if s[end-1] == '0' {
				trimmed, kept = append(trimmed, strings.TrimSuffix(strings.TrimRight(s[kept:end], "0"), ".")...), end
			}
			i = end - 1
		}
	}
	if kept == 0 {
		return text
	}
	return append(trimmed, s[kept:]...)
}
