package csv

import (
	"context"

	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// Format is CSV, with any delimiter.
var Format = &format.Format{
	Name: "csv", Extensions: []string{".csv", ".tsv"}, IsText: true, CanReject: true,
	Open: open, NewEncoding: NewEncoding,
}

func open(ctx context.Context, source format.Source) (storage.Table, error) {
	return New(ctx, source.Name, source.Files, Options{
		Named: source.Options, ConstantColumns: source.ConstantColumns, Rejects: source.Rejects,
	})
}

// NewEncoding writes as PostgreSQL's COPY does. The option "format" chooses between its text and its CSV.
func NewEncoding(columns []storage.Column, options format.WriteOptions) (format.Encoding, error) {
	c, err := NewCopy(columns, options.Options, false, options.Locale)
	if err != nil {
		return nil, err
	}
	c.isForDetection = options.IsForDetection
	e := &format.RowEncoding{
		NewEncoder: func() format.RowEncoder { return c.NewEncoder() }, Suffix: ".csv",
		Compression: options.Compression,
	}
	if c.dialect.Syntax == record.CopyText {
		e.Suffix = ".txt"
	} else if c.Delimiter() == '\t' {
		e.Suffix = ".tsv"
	}
	e.Header, err = c.NewEncoder().AppendHeader(nil)
	return e, err
}
