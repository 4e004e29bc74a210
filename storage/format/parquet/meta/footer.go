package meta

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Limits on what a file may claim.
const (
	MaxFooterBytes = 256 << 20
	MaxSchemaSize  = 1 << 18
	MaxChunks      = 1 << 23
	MaxGroupRows   = 1 << 40
	MaxHeaderBytes = 16 << 20
	MaxPageBytes   = 1 << 30
	MaxPageValues  = 1 << 28
)

func pastLimit(subject string, limit int64, unit string) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "%s more than the limit of %d %s", subject, limit, unit)
}

// Codec is a compression method.
type Codec int32

// The codecs.
const (
	Uncompressed Codec = iota
	Snappy
	Gzip
	LZO
	Brotli
	HadoopLZ4
	Zstd
	RawLZ4
)

// Footer is a file's metadata.
type Footer struct {
	Schema []Element
	Groups []RowGroup
	Rows   int64
	// Orders has the number of each leaf's ColumnOrder, or is empty.
	Orders []int64
	// Writer names the program that wrote the file.
	Writer string
	// Metadata is what the writer noted for itself. No value is nil.
	Metadata map[string][]byte
	// HasDictionaries says whether any chunk has one.
	HasDictionaries bool
}

// RowGroup is some rows, with a chunk for each leaf.
type RowGroup struct {
	// First counts the rows of the groups before it.
	First, Rows int64
	Chunks      []Chunk
}

// Chunk is the pages of one leaf in one row group.
type Chunk struct {
	Physical Physical
	Codec    Codec
	// Values counts NULLs and empty lists too.
	Values int64
	// Start and Size say where the pages lie. DictionarySize is the part that a dictionary page takes, if known.
	Start, Size, DictionarySize int64
	UncompressedSize            int64
	// These say whether any page has a dictionary encoding, or ByteStreamSplit.
	HasDictionary, HasSplitBytes bool
	// Encodings has a bit for each that the footer lists.
	Encodings uint16
	// Elsewhere marks a chunk that is in another file or encrypted.
	Elsewhere bool
	// ColumnIndex and OffsetIndex make the page index. Bloom is the offset of a Bloom filter, or 0.
	// Older writers leave BloomSize 0.
	ColumnIndex, OffsetIndex Extent
	Bloom, BloomSize         int64
	Statistics
}

// Statistics describe a chunk's values. Counts are negative and bounds nil where unknown.
type Statistics struct {
	Nulls, Distinct, NaNs int64
	// Min and Max are in the plain encoding, without a length.
	Min, Max []byte
	// Signed marks the older bounds, which were found by signed comparison whatever the type.
	Signed bool
}

// ParseFooter decodes a footer, whose bounds then point into data. The pages must end by offset end.
func ParseFooter(data []byte, end int64) (*Footer, error) {
	t := &thrift{data: data, wire: wireStruct}
	footer := &Footer{}
	rows, room := int64(-1), MaxChunks
	for id := range t.fields {
		switch id {
		case 2:
			for range t.elements {
				if footer.Schema = append(footer.Schema, t.element()); len(footer.Schema) > MaxSchemaSize {
					t.fail(pastLimit("schema has", MaxSchemaSize, "elements"))
				}
			}
		case 3:
			rows = t.int64()
		case 4:
			for range t.elements {
				if footer.Groups = append(footer.Groups, t.rowGroup(end, &room)); len(footer.Groups) > MaxChunks {
					t.fail(pastLimit("it lists", MaxChunks, "row groups"))
				}
			}
		case 5:
			footer.Metadata = t.metadata()
		case 6:
			footer.Writer = string(t.binary())
		case 7:
			for range t.elements {
				if footer.Orders = append(footer.Orders, t.choice()); len(footer.Orders) > MaxSchemaSize {
					t.fail(pastLimit("schema has", MaxSchemaSize, "elements"))
				}
			}
		default:
			t.skip()
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	return completeFooter(footer, rows)
}

// metadata reads a list of keys and values.
func (t *thrift) metadata() map[string][]byte {
	pairs := map[string][]byte{}
	for range t.elements {
		key, value := "", []byte{}
		for id := range t.fields {
			switch id {
			case 1:
				key = string(t.binary())
			case 2:
				value = t.binary()
			default:
				t.skip()
			}
		}
		if pairs[key] = value; len(pairs) > MaxSchemaSize {
			t.fail(pastLimit("its metadata has", MaxSchemaSize, "keys"))
		}
	}
	return pairs
}

// completeFooter sums up the row groups, and checks them against the number of rows that the footer claims.
func completeFooter(footer *Footer, rows int64) (*Footer, error) {
	if len(footer.Schema) == 0 || rows < 0 {
		return nil, errors.New("footer lacks the schema or the number of rows")
	}
	for i, group := range footer.Groups {
		footer.Groups[i].First = footer.Rows
		footer.Rows += group.Rows
		footer.HasDictionaries = footer.HasDictionaries || slices.ContainsFunc(group.Chunks, func(c Chunk) bool {
			return c.HasDictionary
		})
	}
	// Some writers leave the total at zero.
	if rows != 0 && rows != footer.Rows {
		return nil, fmt.Errorf("footer claims %d rows, but its row groups have %d", rows, footer.Rows)
	}
	return footer, nil
}

// rowGroup takes its chunks from room: a few bytes can stand for one, which takes far more in memory.
func (t *thrift) rowGroup(end int64, room *int) RowGroup {
	group := RowGroup{Rows: -1}
	for id := range t.fields {
		switch id {
		case 1:
			if *room -= t.length(); *room < 0 {
				t.fail(pastLimit("it lists", MaxChunks, "column chunks"))
			}
			for range t.elements {
				group.Chunks = append(group.Chunks, t.chunk(end))
			}
		case 3:
			group.Rows = t.int64()
		default:
			t.skip()
		}
	}
	if group.Rows < 0 {
		t.fail(fmt.Errorf("a row group claims %d rows", group.Rows))
	} else if group.Rows > MaxGroupRows {
		t.fail(pastLimit("a row group claims", MaxGroupRows, "rows"))
	}
	return group
}

func (t *thrift) chunk(end int64) Chunk {
	c := Chunk{Values: -1, Statistics: Statistics{Nulls: -1, Distinct: -1, NaNs: -1}}
	for id := range t.fields {
		switch id {
		case 1:
			c.Elsewhere = len(t.binary()) > 0
		case 3:
			t.chunkMetadata(&c)
		case 4:
			c.OffsetIndex.Offset = t.int64()
		case 5:
			c.OffsetIndex.Size = t.int64()
		case 6:
			c.ColumnIndex.Offset = t.int64()
		case 7:
			c.ColumnIndex.Size = t.int64()
		case 8, 9:
			c.Elsewhere = true
			t.skip()
		default:
			t.skip()
		}
	}
	if !c.Elsewhere && c.Values != 0 && (c.Values < 0 || c.Start < 0 || c.Size <= 0 || c.Size > end-c.Start) {
		t.fail(errors.New("a column chunk lies outside the file"))
	}
	return c
}

func (t *thrift) chunkMetadata(c *Chunk) {
	var dictionary int64
	for id := range t.fields {
		switch id {
		case 1:
			c.Physical = Physical(t.int32())
		case 2:
			for range t.elements {
				encoding := Encoding(t.int32())
				c.Encodings |= 1 << uint32(encoding)
				c.HasDictionary = c.HasDictionary || encoding.IsDictionary()
				c.HasSplitBytes = c.HasSplitBytes || encoding == ByteStreamSplit
			}
		case 4:
			c.Codec = Codec(t.int32())
		case 5:
			c.Values = t.int64()
		case 6:
			c.UncompressedSize = t.int64()
		case 7:
			c.Size = t.int64()
		case 9:
			c.Start = t.int64()
		case 11:
			dictionary = t.int64()
		case 12:
			t.statistics(&c.Statistics)
		case 14:
			c.Bloom = t.int64()
		case 15:
			if t.wire != wireI32 { // One writer has given the number another meaning.
				t.skip()
			} else {
				c.BloomSize = t.int64()
			}
		default:
			t.skip()
		}
	}
	// Some writers put zero for a dictionary that they do not have.
	if dictionary > 0 && dictionary < c.Start {
		c.Start, c.DictionarySize = dictionary, c.Start-dictionary
	}
}

func (t *thrift) statistics(s *Statistics) {
	var signedMin, signedMax []byte
	for id := range t.fields {
		switch id {
		case 1:
			signedMax = t.binary()
		case 2:
			signedMin = t.binary()
		case 3:
			s.Nulls = t.int64()
		case 4:
			s.Distinct = t.int64()
		case 5:
			s.Max = t.binary()
		case 6:
			s.Min = t.binary()
		case 9:
			s.NaNs = t.int64()
		default:
			t.skip()
		}
	}
	if s.Min == nil || s.Max == nil {
		s.Min, s.Max, s.Signed = signedMin, signedMax, true
	}
}

// HasShortBounds reports whether the bounds speak for short values.
// Writers leave long ones out, or cut them at 64 bytes.
func (s *Statistics) HasShortBounds() bool {
	return s.Min != nil && s.Max != nil && max(len(s.Min), len(s.Max)) < 64
}
