package csv

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// badValue is a field that could not be converted.
type badValue struct {
	field int
	text  string
	err   error
}

func (b *badValue) Error() string { return b.err.Error() }

var errBeyondLastColumn = sqlerr.New(sqlerr.BadCopyFileFormat,
	"a value follows the last column, where the first rows have none").
	WithHint("Give names for all fields to keep the last one.")

// blame names the file, and if it can the line and the column, that err is about.
// A fault's line counts from the reader's start, which follows so many lines.
func (f *textFile) blame(lines int64, err error) error {
	place, subject, unit := "", fmt.Sprintf("CSV file %q", f.Name), "line"
	if f.origin != nil {
		subject, unit = f.origin.String(), "row"
	}
	if fault, ok := errors.AsType[*record.Fault](err); ok {
		place, err = fmt.Sprintf(", %s %d", unit, f.rowOn(lines+fault.Line)), fault.Err
		if bad, ok := errors.AsType[*badValue](err); ok {
			place, err = fmt.Sprintf("%s, column %q", place, f.names[bad.field]), f.explainValue(bad)
		} else if err == nil {
			err = f.explainWidth(fault.Fields)
		}
	}
	blamed := *withState(err)
	if blamed.Hint == "" {
		blamed.Hint = f.advice(blamed.Code)
	}
	if f.isCopy {
		blamed.Message = fmt.Sprintf("%s (COPY %s%s)", blamed.Message, f.Name, place)
	} else {
		blamed.Message = fmt.Sprintf("could not read %s%s: %s", subject, place, blamed.Message)
	}
	return &blamed
}

// rowOn returns the number by which the user knows a line.
func (f *textFile) rowOn(line int64) int64 {
	if f.origin != nil {
		return f.origin.Row(line)
	}
	return line
}

// withState gives a SQLSTATE to the errors of files and decompressors.
func withState(err error) *sqlerr.Error {
	if known := sqlerr.From(err); known.Code != sqlerr.InternalError {
		return known
	}
	code := sqlerr.DataCorrupted
	// The path is the server's own, and the message names the file anyway.
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		code, err = sqlerr.IOError, pathError.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "%w", err)
}

func (f *textFile) explainValue(bad *badValue) error {
	if errors.Is(bad.err, field.ErrUnseen) {
		return sqlerr.New(sqlerr.InvalidTextRepresentation,
			"the type of %.100q is not known, since the column is empty in the first rows", bad.text).
			WithHint("Give sample_size => -1 to infer types from all rows, or declare the type with types.")
	}
	if !errors.Is(bad.err, field.ErrMisfit) {
		return bad.err
	}
	return sqlerr.New(sqlerr.InvalidTextRepresentation,
		"%.100q does not fit type %s, which was inferred from the first rows",
		bad.text, f.readings[bad.field].Type).
		WithHint(`Give sample_size => -1 to infer types from all rows, types => '"%s" text' to declare the type, `+
			`or nullstr if the value means NULL.`,
			f.names[bad.field])
}

func (f *textFile) explainWidth(fields int) error {
	switch {
	case f.isCopy && fields < f.width:
		return sqlerr.New(sqlerr.BadCopyFileFormat, "missing data for column %q", f.names[fields])
	case f.isCopy:
		return sqlerr.New(sqlerr.BadCopyFileFormat, "extra data after last expected column")
	}
	err := sqlerr.New(sqlerr.BadCopyFileFormat,
		"expected %d fields separated by %q, but found %d", f.width, f.dialect.Delimiter, fields)
	if fields < f.width {
		return err.WithHint("Give null_padding => true to fill short rows with NULL, " +
			"comment or skip_footer to leave out notes, or delim.")
	}
	return err.WithHint("A value that holds the delimiter needs quotes. " +
		"Give skip to pass over lines above the header, or delim for another delimiter.")
}

// advice names the option that may cure an error of the text as a whole.
func (f *textFile) advice(code sqlerr.Code) string {
	switch {
	case code == sqlerr.CharacterNotInRepertoire && f.isCopy:
		return "If the data is not UTF-8, name its encoding, as in ENCODING 'WIN1252'."
	case code == sqlerr.CharacterNotInRepertoire:
		return "If the file is not UTF-8, name its encoding, as in encoding => 'windows-1252' or encoding => 'utf-16'."
	case f.isCopy:
	case code == sqlerr.ProgramLimitExceeded:
		return "Give a larger max_line_size, or quote => '' if the file does not quote its fields."
	case code == sqlerr.BadCopyFileFormat:
		return `Give escape => '\' if quotes within fields are written \", ` +
			`or quote => '' if the file does not quote its fields.`
	}
	return ""
}
