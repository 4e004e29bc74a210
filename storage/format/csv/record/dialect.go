// Package record cuts delimited text into records and fields, and finds where a
// file can be cut into ranges. It is an engine part, not supported API.
//
// A [Reader] first lists the positions of all bytes that can matter, many bytes at
// a time (mark.go), and walks that list for ordinary records (split.go). Any other
// record goes to a byte-wise parser, which alone knows all the rules (parse.go).
package record

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// MaxFields is the most fields in a record.
const MaxFields = 10_000

// Syntax is a family of rules for quotes and line ends.
type Syntax uint8

const (
	// Common is RFC 4180 as programs write it. A quote is special only at the start
	// of a field, line ends may be mixed, and empty lines between rows mean nothing.
	Common Syntax = iota
	// CopyCSV is PostgreSQL's CSV, in which a quote is special anywhere.
	CopyCSV
	// CopyText is PostgreSQL's text format, which has backslashes and no quotes.
	CopyText
)

// Dialect says how text is cut up.
type Dialect struct {
	Syntax Syntax
	// Quote and Escape are 0 if there is none.
	Delimiter, Quote, Escape byte
	// MaxBytes is the length of the longest record.
	MaxBytes int
	// Decoded says that the text comes from a decoder, which writes U+FFFD for invalid input.
	Decoded bool
	// KeepsText lets a block tell how its records were written.
	KeepsText bool

	// Ending is the one line end that COPY allows. If it is empty, the first line sets it.
	Ending string
	// Null is the field whose backslashes CopyText leaves alone.
	Null string

	// The rest apply to Common.

	// Comment, unless it is empty, begins lines that are left out.
	Comment string
	// Spaced drops the spaces at the start of each field.
	Spaced bool
	// SkipBlank leaves out records whose fields are all empty.
	SkipBlank bool
	// PadShort completes short records with empty fields.
	PadShort bool
	// Header, unless it is empty, is a line that is left out, as where files were joined end to end.
	Header string
	// RefuseHeader makes that line an error instead.
	RefuseHeader bool
	// StrayQuotes refuses quotes around a line end if every line would be a whole record without them.
	StrayQuotes bool
}

// Cell is the place of a field's value, without quotes and escapes, in a buffer.
type Cell struct{ start, end uint32 }

const quotedBit = 1 << 31

// Start returns the offset of the field's first byte.
func (s Cell) Start() int { return int(s.start) }

// Len returns the field's length.
func (s Cell) Len() int { return int(s.end&^quotedBit - s.start) }

// Quoted reports whether the field had quotes or escapes, and so cannot be the mark of a NULL.
func (s Cell) Quoted() bool { return s.end&quotedBit != 0 }

// In returns the field's bytes.
func (s Cell) In(data []byte) []byte { return data[s.start : s.end&^quotedBit] }

// Slack is how many bytes may be read from the start of any field, however short it is.
const Slack = 64

// Block is records of equal width. It is valid until its reader is used again.
type Block struct {
	// Data is valid UTF-8 without zero bytes wherever a cell points.
	Data []byte
	// Cells has Width fields for each record, one record after another.
	Cells []Cell
	Width int
	// Lines has the line on which each record begins. The reader's first is 1.
	Lines []int64
	// parsed has, by line, the text of the records whose bytes the parser may have changed.
	parsed map[int64][]byte
}

// Fault is an error in a record.
type Fault struct {
	Line int64
	// Fields is how many fields the record has if that is the fault, and Err is then nil.
	Fields int
	Err    error
	// InQuotes says that the record might be sound if its quotes were read in another way.
	InQuotes bool
}

func (f *Fault) Error() string {
	if f.Err == nil {
		return fmt.Sprintf("line %d: unexpected number of fields: %d", f.Line, f.Fields)
	}
	return fmt.Sprintf("line %d: %v", f.Line, f.Err)
}

func (f *Fault) Unwrap() error { return f.Err }

func malformed(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}

// isAboutText tells the errors that this package raises from those of a stream.
func isAboutText(err error) bool {
	switch sqlerr.From(err).Code {
	case sqlerr.BadCopyFileFormat, sqlerr.ProgramLimitExceeded, sqlerr.TooManyColumns, sqlerr.CharacterNotInRepertoire:
		return true
	}
	return false
}
