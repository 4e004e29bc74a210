// Package xlsx reads and writes Excel's workbooks. It is an engine part, not supported API.
//
// A sheet is first turned into delimited text (text.go), and package csv reads that. So titles, headers, notes, totals
// and values that were typed as text mean just what they would in the sheet's export.
package xlsx

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Format is the workbook of Excel 2007 and later.
var Format = &format.Format{
	Name: "xlsx", Extensions: []string{".xlsx"}, CanReject: true, Open: open, NewEncoding: newEncoding,
}

// textOptions describe the text that a sheet becomes.
var textOptions = []format.Option{
	{Name: "delim", Values: []string{string(delimiter)}},
	{Name: "quote", Values: []string{`"`}},
	{Name: "skip_initial_space", Values: []string{"false"}},
	{Name: "compression", Values: []string{"none"}},
}

// foreignOptions are those of read_csv that mean nothing for cells.
var foreignOptions = strings.Fields(`delim delimiter sep separator quote escape skip_initial_space compression encoding
	null_padding`)

// choice is what the options say about the text of a workbook.
type choice struct {
	// sheet is empty for the first one that is not hidden.
	sheet string
	// hasComma says that the user's numbers have a decimal comma, so the sheet's own must get one.
	hasComma bool
}

func open(ctx context.Context, source format.Source) (storage.Table, error) {
	options := csv.Options{
		Named: slices.Clone(textOptions), ConstantColumns: source.ConstantColumns, Rejects: source.Rejects,
		Wanted: source.Wanted,
	}
	var chosen choice
	for _, option := range source.Options {
		switch name, value := strings.ToLower(option.Name), strings.Join(option.Values, ","); {
		case name == "sheet":
			chosen.sheet = value
			continue
		case slices.Contains(foreignOptions, name):
			return nil, sqlerr.Unsupported("option %q for an Excel file", option.Name)
		case strings.HasPrefix(name, "decimal") && value == ",", strings.HasPrefix(name, "thousands") && value == ".":
			chosen.hasComma = true
		}
		options.Named = append(options.Named, option)
	}
	files := slices.Clone(source.Files)
	for i, file := range source.Files {
		text, err := textOf(ctx, file, chosen)
		if err != nil {
			return nil, err
		}
		files[i].IsRemote, options.Origins = false, append(options.Origins, origin{text, file.Name})
		files[i].Open = func(context.Context) (objstore.Reader, error) { return objstore.ReaderOf(text), nil }
	}
	return csv.New(ctx, source.Name, files, options)
}

// origin implements [csv.Origin].
type origin struct {
	*sheetText
	file string
}

func (o origin) String() string { return fmt.Sprintf("sheet %q of Excel file %q", o.sheet, o.file) }
