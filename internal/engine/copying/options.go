package copying

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage/csv"
	"github.com/stagecut/stagecut/storage/files"
)

// Options are COPY's options, with those that a file's name implies.
type Options struct {
	Format      files.Format
	Compression files.Compression
	PartitionBy []ast.Ident
	Overwrite   bool
	GroupRows   int
	// Rest are the options of the text and CSV formats.
	Rest []csv.Option
}

// ReadOptions checks a statement's options. It looks in folder only to learn the format of files to read.
func ReadOptions(ctx context.Context, node *ast.Copy, folder *files.Folder) (o Options, err error) {
	for i, option := range node.Options {
		if slices.ContainsFunc(node.Options[:i], func(earlier ast.Option) bool { return earlier.Name == option.Name }) {
			err = sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options")
		} else {
			err = o.read(option, node)
		}
		if err != nil {
			return o, sqlerr.From(err).At(option.Offset())
		}
	}
	if o.Format == "" {
		name := node.Path
		if node.From && !node.Stdio {
			if name, err = folder.Example(ctx, name); err != nil {
				return o, err
			}
		}
		o.implyFormat(name)
	}
	if o.Overwrite && o.PartitionBy == nil && node.Stdio {
		return o, sqlerr.Unsupported("OVERWRITE with STDOUT")
	}
	if o.Format == Binary {
		return o, o.checkBinary(node)
	}
	if o.Format != files.Parquet {
		return o, o.settleText(node)
	}
	if len(o.Rest) > 0 {
		return o, sqlerr.Unsupported("COPY option %q with Parquet", o.Rest[0].Name)
	}
	o.Compression = cmp.Or(o.Compression, files.Snappy)
	return o, nil
}

func (o *Options) read(option ast.Option, node *ast.Copy) (err error) {
	if node.From && slices.Contains([]string{"compression", "partition_by", "overwrite", "row_group_size"}, option.Name) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s only available using COPY TO", option.Name)
	}
	switch value := strings.ToLower(strings.Join(option.Values, ",")); option.Name {
	case "format":
		o.Format = files.Format(value)
		if !slices.Contains([]files.Format{files.Text, files.CSV, files.Parquet, Binary}, o.Format) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", value)
		}
	case "compression":
		o.Compression = files.Compression(strings.Replace(value, "uncompressed", string(files.Uncompressed), 1))
		if !slices.Contains([]files.Compression{files.Uncompressed, files.Snappy, files.Gzip, files.Zstd}, o.Compression) {
			return sqlerr.Unsupported("compression %q", value).WithHint("Use snappy, zstd, gzip or none.")
		}
	case "partition_by":
		if node.Stdio {
			return sqlerr.Unsupported("PARTITION_BY with STDOUT")
		}
		if len(option.Values) == 0 {
			return sqlerr.New(sqlerr.SyntaxError, "partition_by requires a list of column names")
		}
		for _, name := range option.Values {
			o.PartitionBy = append(o.PartitionBy, ast.Ident{Pos: option.Pos, Name: name})
		}
	case "overwrite":
		if o.Overwrite, err = types.ParseBool(cmp.Or(value, "true")); err != nil {
			return sqlerr.New(sqlerr.SyntaxError, "overwrite requires a Boolean value")
		}
	case "row_group_size":
		if o.GroupRows, err = strconv.Atoi(value); err != nil || o.GroupRows < 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "row_group_size requires a positive number of rows")
		}
	default:
		o.Rest = append(o.Rest, csv.Option{Name: option.Name, Values: option.Values})
	}
	return err
}

// implyFormat goes by a file's extension. Partitions are Parquet, and anything else is PostgreSQL's text.
func (o *Options) implyFormat(path string) {
	o.Format = cmp.Or(files.FormatOf(path), files.Text)
	if o.Format == files.Text && o.PartitionBy != nil {
		o.Format = files.Parquet
	}
	if files.Extension(path) == ".tsv" && !slices.ContainsFunc(o.Rest, func(option csv.Option) bool { return option.Name == "delimiter" }) {
		o.Rest = append(o.Rest, csv.Option{Name: "delimiter", Values: []string{"\t"}})
	}
}

func (o *Options) settleText(node *ast.Copy) error {
	named := files.CompressionOf(node.Path)
	o.Compression = cmp.Or(o.Compression, named)
	o.Rest = append(o.Rest, csv.Option{Name: "format", Values: []string{string(o.Format)}})
	switch {
	case o.GroupRows != 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY row_group_size available only in Parquet mode")
	case o.Compression == files.Snappy:
		return sqlerr.Unsupported("Snappy compression of text").WithHint("Use gzip or zstd.")
	case o.Compression != named && o.PartitionBy == nil:
		// Reading goes by the name alone.
		return sqlerr.New(sqlerr.InvalidParameterValue, "compression %q does not match the name of the file", o.Compression).
			WithHint("Text is compressed when its file's name ends in .gz or .zst.")
	}
	return nil
}

func (o *Options) checkBinary(node *ast.Copy) error {
	switch {
	case len(o.Rest) > 0:
		return sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", o.Rest[0].Name)
	case o.PartitionBy != nil || o.GroupRows != 0 || cmp.Or(o.Compression, files.CompressionOf(node.Path)) != files.Uncompressed:
		return sqlerr.Unsupported("binary COPY with partitions, row groups or compression")
	}
	return nil
}
