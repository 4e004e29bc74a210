package copy

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// Options are COPY's options, with those that a file's name implies.
type Options struct {
	Format      listing.Format
	Compression listing.Compression
	PartitionBy []ast.Ident
	Overwrite   bool
	GroupRows   int
	// Rest are the options of the text and CSV formats.
	Rest []csv.Option
	// isImplied says that the statement gave no FORMAT, and so need not have PostgreSQL's meaning.
	isImplied bool
	// charset is that of the text within binary data.
	charset *charset.Charset
}

// UseCharset has text that passes to or from the client in its encoding, unless COPY names another.
func (o *Options) UseCharset(client *charset.Charset) {
	if client == nil || o.Format == listing.Parquet {
		return
	}
	o.charset = client
	if !slices.ContainsFunc(o.Rest, func(option csv.Option) bool { return option.Name == "encoding" }) {
		o.Rest = append(o.Rest, csv.Option{Name: "encoding", Values: []string{client.Name}})
	}
}

// ReadOptions checks a statement's options. It looks in folder only to learn the format of files to read.
func ReadOptions(ctx context.Context, node *ast.Copy, folder *listing.Folder) (o Options, err error) {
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
	if o.isImplied = o.Format == ""; o.isImplied {
		if err := o.implyFormat(ctx, node, folder); err != nil {
			return o, err
		}
	}
	if o.Overwrite && o.PartitionBy == nil && node.Stdio {
		return o, sqlerr.Unsupported("OVERWRITE with STDOUT")
	}
	if o.Format == Binary {
		return o, o.checkBinary(node)
	}
	if o.Format != listing.Parquet {
		return o, o.settleText(node)
	}
	if len(o.Rest) > 0 {
		return o, sqlerr.Unsupported("COPY option %q with Parquet", o.Rest[0].Name)
	}
	o.Compression = cmp.Or(o.Compression, listing.Snappy)
	return o, nil
}

func (o *Options) read(option ast.Option, node *ast.Copy) (err error) {
	if node.From && slices.Contains([]string{"compression", "partition_by", "overwrite", "row_group_size"}, option.Name) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s only available using COPY TO", option.Name)
	}
	switch value := strings.ToLower(strings.Join(option.Values, ",")); option.Name {
	case "format":
		o.Format = listing.Format(value)
		if !slices.Contains([]listing.Format{listing.Text, listing.CSV, listing.Parquet, Binary}, o.Format) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", value)
		}
	case "compression":
		o.Compression = listing.Compression(strings.Replace(value, "uncompressed", string(listing.Uncompressed), 1))
		if !slices.Contains([]listing.Compression{listing.Uncompressed, listing.Snappy, listing.Gzip, listing.Zstd}, o.Compression) {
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

// foreignExtensions promise formats that COPY does not write.
var foreignExtensions = []string{
	".json", ".jsonl", ".ndjson", ".geojson", ".xml", ".html", ".htm", ".yaml", ".yml", ".pdf", ".xlsx", ".xlsm", ".xlsb",
	".xls", ".ods", ".orc", ".avro", ".arrow", ".arrows", ".ipc", ".feather", ".db", ".sqlite", ".duckdb", ".pkl", ".h5",
	".parquet", // before a compression's extension
}

// implyFormat goes by a file's extension. Partitions are Parquet, and anything else is PostgreSQL's text.
func (o *Options) implyFormat(ctx context.Context, node *ast.Copy, folder *listing.Folder) (err error) {
	name := node.Path
	if o.Format = listing.FormatOf(name); node.From && !node.Stdio {
		if name, o.Format, err = folder.Example(ctx, name); err != nil {
			return err
		}
	}
	switch extension := listing.Extension(name); {
	case extension == ".tsv":
		o.byDefault("\t", "delimiter", "delim", "sep")
	case o.Format != "":
	case !node.From && slices.Contains(foreignExtensions, extension):
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY cannot write the format that the name %q asks for", name).
			WithHint("Write a .parquet, .csv or .tsv file, or give FORMAT.")
	case o.PartitionBy != nil:
		o.Format = listing.Parquet
	default:
		o.Format = listing.Text
	}
	return nil
}

// has reports whether an option of the text formats is given, by one of its names.
func (o *Options) has(names ...string) bool {
	return slices.ContainsFunc(o.Rest, func(option csv.Option) bool { return slices.Contains(names, option.Name) })
}

// byDefault sets an option of the text formats, unless it is given.
func (o *Options) byDefault(value string, names ...string) {
	if !o.has(names...) {
		o.Rest = append(slices.Clip(o.Rest), csv.Option{Name: names[0], Values: []string{value}})
	}
}

// isForDetection reports whether CSV is written to be read without options, since PostgreSQL has no such COPY.
func (o *Options) isForDetection() bool {
	return o.Format == listing.CSV && (o.isImplied || o.PartitionBy != nil)
}

func (o *Options) settleText(node *ast.Copy) error {
	named := listing.CompressionOf(node.Path)
	o.Compression = cmp.Or(o.Compression, named)
	o.Rest = append(o.Rest, csv.Option{Name: "format", Values: []string{string(o.Format)}})
	if !node.From && o.isForDetection() {
		o.byDefault("true", "header")
	}
	switch {
	case o.GroupRows != 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY row_group_size available only in Parquet mode")
	case !node.From && !slices.Contains([]listing.Compression{listing.Uncompressed, listing.Gzip, listing.Zstd}, o.Compression):
		return sqlerr.Unsupported("writing text in the compression format %s", o.Compression).WithHint("Use gzip or zstd.")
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
	case o.PartitionBy != nil || o.GroupRows != 0 || cmp.Or(o.Compression, listing.CompressionOf(node.Path)) != listing.Uncompressed:
		return sqlerr.Unsupported("binary COPY with partitions, row groups or compression")
	}
	return nil
}
