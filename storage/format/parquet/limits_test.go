package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// These write Thrift's compact protocol. A field's header holds how far its number is past the one before.

func numberField(step byte, x int64) []byte { return binary.AppendVarint([]byte{step<<4 | 6}, x) }

func structField(step byte, fields ...[]byte) []byte {
	return append([]byte{step<<4 | 12}, structOf(fields...)...)
}

func listField(step byte, count int, structs ...[]byte) []byte {
	return append(binary.AppendUvarint([]byte{step<<4 | 9, 0xfc}, uint64(count)), slices.Concat(structs...)...)
}

func structOf(fields ...[]byte) []byte { return append(slices.Concat(fields...), 0) }

// claiming makes a file of one row of one required integer, whose only page begins with header.
func claiming(header []byte) []byte {
	size := int64(len(header))
	chunk := structOf(structField(3, numberField(1, 1), numberField(4, 1), numberField(2, size), numberField(2, 4)))
	schema := listField(2, 2, structOf(numberField(5, 1)), structOf(numberField(1, 1), numberField(2, 0)))
	return withFooter(header, schema, numberField(1, 1),
		listField(1, 1, structOf(listField(1, 1, chunk), numberField(2, 1))))
}

func withFooter(pages []byte, fields ...[]byte) []byte {
	footer := structOf(fields...)
	return slices.Concat([]byte(magic), pages, footer,
		binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
}

func TestClaimsPastALimitAreRefusedByName(t *testing.T) {
	page := func(size, values int64) []byte {
		return claiming(structOf(numberField(1, 0), numberField(1, size), numberField(1, 0),
			structField(2, numberField(1, values))))
	}
	const unknownText = 10<<4 | 8
	longHeader := append(binary.AppendUvarint([]byte{unknownText}, meta.MaxHeaderBytes),
		make([]byte, meta.MaxHeaderBytes)...)
	group := structOf(numberField(3, 0), numberField(2, 1))
	// Its pages are never touched, so it takes no memory.
	large := make([]byte, meta.MaxFooterBytes+100)
	copy(large[len(large)-trailerBytes:],
		append(binary.LittleEndian.AppendUint32(nil, meta.MaxFooterBytes+1), magic...))
	for limit, data := range map[string][]byte{
		"268435456 bytes": large,
		"262144 elements": withFooter(nil, listField(2, 1<<20, make([]byte, 1<<20))),
		fmt.Sprint(3 * types.MaxNesting): withFooter(nil, listField(2, 999, bytes.Repeat(group, 999)),
			numberField(1, 0)),
		"1099511627776 rows": withFooter(nil,
			listField(4, 1, structOf(numberField(3, meta.MaxGroupRows+1)))),
		"8388608 column": withFooter(nil,
			listField(4, 1, structOf(listField(1, meta.MaxChunks+1, make([]byte, meta.MaxChunks+1))))),
		"1073741824 bytes": page(meta.MaxPageBytes+1, 1),
		"268435456 values": page(4, meta.MaxPageValues+1),
		"16777216 bytes":   claiming(longHeader),
	} {
		t.Run(limit, func(t *testing.T) {
			_, err := readDamaged(t, data)
			expectError(t, err, sqlerr.ProgramLimitExceeded, "limit of "+limit)
		})
	}
}
