package meta

import (
	"errors"
	"fmt"
)

// Encoding is how a page holds its values or levels.
type Encoding int32

// The encodings.
const (
	Plain                Encoding = 0
	PlainDictionary      Encoding = 2
	RLE                  Encoding = 3
	BitPacked            Encoding = 4
	DeltaBinaryPacked    Encoding = 5
	DeltaLengthByteArray Encoding = 6
	DeltaByteArray       Encoding = 7
	RLEDictionary        Encoding = 8
	ByteStreamSplit      Encoding = 9
)

// IsDictionary reports whether a data page in this encoding holds codes.
func (e Encoding) IsDictionary() bool { return e == PlainDictionary || e == RLEDictionary }

// PageKind says what a page holds.
type PageKind int32

// The kinds of page.
const (
	DataPage PageKind = iota
	IndexPage
	DictionaryPage
	DataPageV2
)

// PageHeader precedes each page.
type PageHeader struct {
	Kind PageKind
	// StoredSize is the size of the page's body in the file, and Size what it decompresses to.
	StoredSize, Size int
	HasChecksum      bool
	Checksum         uint32
	// Values counts NULLs and empty lists too.
	Values   int
	Encoding Encoding
	// Version 1 names the encodings of its levels.
	DefinitionEncoding, RepetitionEncoding Encoding
	// Version 2 gives their sizes, and never compresses them.
	DefinitionSize, RepetitionSize int
	Uncompressed                   bool
}

// Parse decodes the header that data begins with, and returns its length.
func (h *PageHeader) Parse(data []byte) (int, error) {
	*h = PageHeader{Kind: -1, StoredSize: -1, Size: -1, Values: -1}
	t := thrift{data: data, wire: wireStruct}
	for id := range t.fields {
		switch {
		case id == 1:
			h.Kind = PageKind(t.int32())
		case id == 2:
			h.Size = int(t.int32())
		case id == 3:
			h.StoredSize = int(t.int32())
		case id == 4:
			h.HasChecksum, h.Checksum = true, uint32(t.int64())
		case id == 5 && h.Kind == DataPage, id == 7 && h.Kind == DictionaryPage:
			h.parseV1(&t)
		case id == 8 && h.Kind == DataPageV2:
			h.parseV2(&t)
		default:
			t.skip()
		}
	}
	if t.err != nil {
		return 0, t.err
	}
	return len(data) - len(t.data), h.check()
}

func (h *PageHeader) parseV1(t *thrift) {
	for id := range t.fields {
		switch {
		case id == 1:
			h.Values = int(t.int32())
		case id == 2:
			h.Encoding = Encoding(t.int32())
		case id == 3 && h.Kind == DataPage:
			h.DefinitionEncoding = Encoding(t.int32())
		case id == 4:
			h.RepetitionEncoding = Encoding(t.int32())
		default:
			t.skip()
		}
	}
}

func (h *PageHeader) parseV2(t *thrift) {
	for id := range t.fields {
		switch id {
		case 1:
			h.Values = int(t.int32())
		case 4:
			h.Encoding = Encoding(t.int32())
		case 5:
			h.DefinitionSize = int(t.int32())
		case 6:
			h.RepetitionSize = int(t.int32())
		case 7:
			h.Uncompressed = !t.bool()
		default:
			t.skip()
		}
	}
}

func (h *PageHeader) check() error {
	switch {
	case h.Kind < DataPage || h.Kind > DataPageV2:
		return fmt.Errorf("unknown page type %d", h.Kind)
	case h.Values < 0 && h.Kind != IndexPage, min(h.DefinitionSize, h.RepetitionSize) < 0,
		h.DefinitionSize+h.RepetitionSize > min(h.Size, h.StoredSize):
		return errors.New("page header has impossible sizes")
	case max(h.Size, h.StoredSize) > MaxPageBytes:
		return pastLimit("page claims", MaxPageBytes, "bytes")
	case h.Values > MaxPageValues:
		return pastLimit("page claims", MaxPageValues, "values")
	}
	return nil
}
