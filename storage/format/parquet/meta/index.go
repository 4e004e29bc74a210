package meta

import "errors"

// Extent says where something optional lies in a file. Its Offset is 0 if it is absent.
type Extent struct{ Offset, Size int64 }

// IndexedPage is what a chunk's page index says of one data page.
type IndexedPage struct {
	// The page holds its row group's rows from First up to End.
	First, End int64
	Statistics
}

var errIndex = errors.New("page index contradicts itself")

// ParsePageIndex decodes the two halves of the index of a flat chunk with that many rows.
// The bounds point into columnIndex.
func ParsePageIndex(offsetIndex, columnIndex []byte, rows int64) ([]IndexedPage, error) {
	pages, err := parseOffsetIndex(offsetIndex, rows)
	if err != nil {
		return nil, err
	}
	t := &thrift{data: columnIndex, wire: wireStruct}
	each := func(read func(i int)) {
		n := 0
		for range t.elements {
			if n++; n > len(pages) {
				break
			}
			read(n - 1)
		}
		if n != len(pages) {
			t.fail(errIndex)
		}
	}
	isNull := make([]bool, len(pages))
	for id := range t.fields {
		switch id {
		case 1:
			each(func(i int) { isNull[i] = t.int64() == wireTrue })
		case 2:
			each(func(i int) { pages[i].Min = t.binary() })
		case 3:
			each(func(i int) { pages[i].Max = t.binary() })
		case 5:
			each(func(i int) { pages[i].Nulls = t.int64() })
		default:
			t.skip()
		}
	}
	for i := range pages {
		// Some writers call a page NULL when they have no statistics, so only its count is believed.
		if p := &pages[i]; isNull[i] || len(p.Max) == 0 {
			p.Min, p.Max = nil, nil
			if !isNull[i] || p.Nulls != p.End-p.First {
				p.Nulls = -1
			}
		}
	}
	return pages, t.err
}

func parseOffsetIndex(data []byte, rows int64) (pages []IndexedPage, _ error) {
	t := &thrift{data: data, wire: wireStruct}
	for id := range t.fields {
		if id != 1 {
			t.skip()
			continue
		}
		for range t.elements {
			p := IndexedPage{First: t.firstRow(), End: rows, Statistics: Statistics{Nulls: -1, Distinct: -1, NaNs: -1}}
			n := len(pages)
			if p.First >= rows || n == 0 && p.First != 0 || n > 0 && p.First <= pages[n-1].First {
				t.fail(errIndex)
			} else if n > 0 {
				pages[n-1].End = p.First
			}
			pages = append(pages, p)
		}
	}
	return pages, t.err
}

// firstRow reads a PageLocation.
func (t *thrift) firstRow() int64 {
	row := int64(-1)
	for id := range t.fields {
		if id == 3 {
			row = t.int64()
		} else {
			t.skip()
		}
	}
	return row
}

// Sizes of a Bloom filter's parts.
const (
	MaxBloomHeaderBytes = 64
	BloomBlockBytes     = 32
)

// ParseBloomHeader returns the length of a Bloom filter's header and how many blocks follow it.
// There are none if the filter is damaged or of an unknown kind.
func ParseBloomHeader(data []byte) (length, blocks int64) {
	t := &thrift{data: data, wire: wireStruct}
	var size int64
	known := 0
	for id := range t.fields {
		switch id {
		case 1:
			size = int64(t.int32())
		case 2, 3, 4:
			// The first algorithm, hash and compression: split blocks, XXH64 and none.
			if t.choice() == 1 {
				known |= 1 << id
			}
		default:
			t.skip()
		}
	}
	if t.err != nil || known != 1<<2|1<<3|1<<4 || size <= 0 || size%BloomBlockBytes != 0 {
		return 0, 0
	}
	return int64(len(data) - len(t.data)), size / BloomBlockBytes
}

// bloomSalts choose a value's bit in each of a block's eight words.
var bloomSalts = [...]uint32{
	0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
}

// BloomBlock returns the offset of a hash's block in a filter of so many.
func BloomBlock(hash uint64, blocks int64) int64 {
	return int64(hash>>32*uint64(blocks)>>32) * BloomBlockBytes
}

// BloomBit returns the number within its block of the bit that a hash sets in one of the words.
func BloomBit(hash uint64, word int) uint32 {
	return uint32(32*word) + uint32(hash)*bloomSalts[word]>>27
}
