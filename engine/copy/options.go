package copy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/xlsx"
	"github.com/stagecut/stagecut/storage/listing"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// textFormat is PostgreSQL's text format, which only COPY reads and writes.
var textFormat = &format.Format{Name: "text", IsText: true, CanReject: true, NewEncoding: csv.NewEncoding}

// deltaFormat stands for a Delta table, whose files are Parquet.
var deltaFormat = &format.Format{Name: "delta"}

// modes are the options that say what becomes of a folder's files.
var modes = map[string]listing.Mode{
	"overwrite": listing.Overwrite, "overwrite_partitions": listing.OverwritePartitions, "append": listing.Append,
}

// options are COPY's options, with those that a file's name implies.
type options struct {
	format      *format.Format
	compression format.Compression
	partitionBy []ast.Ident
	mode        listing.Mode
	onError     onError
	// rest are the format's own.
	rest []format.Option

	// isImplied says that the statement gave no FORMAT, and so need not have PostgreSQL's meaning.
	isImplied bool
	// charset is that of the text within binary data.
	charset *charset.Charset
}

// isDelimited reports whether the format is PostgreSQL's text or CSV.
func (o *options) isDelimited() bool { return o.format == textFormat || o.format == csv.Format }

// useCharset has text that passes to or from the client in its encoding, unless COPY names another.
func (o *options) useCharset(client *charset.Charset) {
	if client == nil || !o.isDelimited() && o.format != binaryFormat {
		return
	}
	o.charset = client
	if !slices.ContainsFunc(o.rest, func(option format.Option) bool { return option.Name == "encoding" }) {
		o.rest = append(o.rest, format.Option{Name: "encoding", Values: []string{client.Name}})
	}
}

// readOptions checks a statement's options. It looks in folder only to learn the format of files to read.
func readOptions(ctx context.Context, node *ast.Copy, folder *listing.Folder) (o options, err error) {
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
	if o.isImplied = o.format == nil; o.isImplied {
		if err := o.implyFormat(ctx, node, folder); err != nil {
			return o, err
		}
	}
	switch {
	case node.Stdio && (o.mode != listing.Create || o.format == deltaFormat):
		return o, sqlerr.Unsupported("OVERWRITE, APPEND or FORMAT delta with STDIN or STDOUT")
	case o.mode == listing.OverwritePartitions && o.partitionBy == nil && o.format != deltaFormat:
		return o, sqlerr.New(sqlerr.InvalidParameterValue, "OVERWRITE_PARTITIONS needs PARTITION_BY")
	case o.mode == listing.Append && o.partitionBy == nil && o.format != deltaFormat &&
		builtin.OfPath(node.Path) != nil:
		return o, sqlerr.Unsupported("APPEND to a single file").
			WithHint("Name a folder, which then gets a further file.")
	case o.format == binaryFormat:
		return o, o.checkBinary(node)
	case o.format.IsText:
		return o, o.settleText(node)
	case node.From && len(o.rest) > 0 && o.format != xlsx.Format:
		return o, sqlerr.Unsupported("COPY option %q with the format %s", o.rest[0].Name, o.format.Name)
	}
	return o, nil
}

func (o *options) read(option ast.Option, node *ast.Copy) (err error) {
	if node.From && (modes[option.Name] != listing.Create ||
		slices.Contains([]string{"compression", "partition_by", "row_group_size"}, option.Name)) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s only available using COPY TO", option.Name)
	}
	switch value := strings.ToLower(strings.Join(option.Values, ",")); option.Name {
	case "format":
		own := map[string]*format.Format{
			textFormat.Name: textFormat, binaryFormat.Name: binaryFormat, deltaFormat.Name: deltaFormat,
		}
		if o.format = cmp.Or(own[value], builtin.Named(value)); o.format == nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", value)
		}
	case "compression":
		o.compression = format.Compression(strings.Replace(value, "uncompressed", string(format.Uncompressed), 1))
		if !slices.Contains([]format.Compression{format.Uncompressed, format.Snappy, format.Gzip, format.Zstd},
			o.compression) {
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
			o.partitionBy = append(o.partitionBy, ast.Ident{Pos: option.Pos, Name: name})
		}
	case "on_error", "reject_limit", "rejects_table", "ignore_errors", "store_rejects":
		return o.onError.read(option, node)
	case "freeze": // A hint on storage, which changes no result.
	case "overwrite", "overwrite_partitions", "append":
		return o.readMode(option.Name, value)
	default:
		o.rest = append(o.rest, format.Option{Name: option.Name, Values: option.Values})
	}
	return err
}

func (o *options) readMode(name, value string) error {
	switch isOn, err := types.ParseBool(cmp.Or(value, "true")); {
	case err != nil:
		return sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", name)
	case isOn && o.mode != listing.Create:
		return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options")
	case isOn:
		o.mode = modes[name]
	}
	return nil
}

// isFolder reports whether the path is that of a folder to write files in.
func (o *options) isFolder() bool { return o.partitionBy != nil || o.mode == listing.Append }

// foreignExtensions promise formats that COPY does not write.
var foreignExtensions = []string{
	".geojson", ".xml", ".html", ".htm", ".yaml", ".yml", ".pdf",
	".xlsm", ".xlsb",
	".xls", ".ods", ".orc", ".avro", ".arrow", ".arrows", ".ipc", ".feather", ".db", ".sqlite",
	".duckdb", ".pkl", ".h5",
	".parquet", ".xlsx", // before a compression's extension
}

// implyFormat goes by a file's extension. Partitions are Parquet, and anything else is PostgreSQL's text.
func (o *options) implyFormat(ctx context.Context, node *ast.Copy, folder *listing.Folder) (err error) {
	name := remote.Redact(node.Path)
	if o.format = builtin.OfPath(name); node.From && !node.Stdio {
		if name, o.format, err = folder.Example(ctx, node.Path); err != nil {
			return err
		}
	}
	switch extension := format.Extension(name); {
	case extension == ".tsv":
		o.byDefault("\t", "delimiter", "delim", "sep")
	case o.format != nil:
	case !node.From && slices.Contains(foreignExtensions, extension):
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY cannot write the format that the name %q asks for", name).
			WithHint("Write a .parquet, .csv, .tsv, .json, .xlsx or .arrow file, or give FORMAT.")
	case o.isFolder():
		o.format = parquet.Format
	default:
		o.format = textFormat
	}
	return nil
}

// has reports whether an option of the text formats is given, by one of its names.
func (o *options) has(names ...string) bool {
	return slices.ContainsFunc(o.rest, func(option format.Option) bool { return slices.Contains(names, option.Name) })
}

// byDefault sets an option of the text formats, unless it is given.
func (o *options) byDefault(value string, names ...string) {
	if !o.has(names...) {
		o.rest = append(slices.Clip(o.rest), format.Option{Name: names[0], Values: []string{value}})
	}
}

// isForDetection reports whether CSV is written to be read without options, since PostgreSQL has no such COPY.
func (o *options) isForDetection() bool {
	return o.format == csv.Format && (o.isImplied || o.isFolder())
}

func (o *options) settleText(node *ast.Copy) error {
	named := format.CompressionOf(remote.Redact(node.Path))
	o.compression = cmp.Or(o.compression, named)
	if o.isDelimited() {
		o.rest = append(o.rest, format.Option{Name: "format", Values: []string{o.format.Name}})
	}
	if !node.From && o.isForDetection() {
		o.byDefault("true", "header")
	}
	switch {
	case o.has("row_group_size"):
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY row_group_size available only in Parquet mode")
	case !node.From &&
		!slices.Contains([]format.Compression{format.Uncompressed, format.Gzip, format.Zstd}, o.compression):
		return sqlerr.Unsupported("writing text in the compression format %s", o.compression).
			WithHint("Use gzip or zstd.")
	case o.compression != named && !o.isFolder():
		// Reading goes by the name alone.
		return sqlerr.New(sqlerr.InvalidParameterValue,
			"compression %q does not match the name of the file", o.compression).
			WithHint("Text is compressed when its file's name ends in .gz or .zst.")
	}
	return nil
}

func (o *options) checkBinary(node *ast.Copy) error {
	switch {
	case o.isFolder() || o.has("row_group_size") ||
		cmp.Or(o.compression, format.CompressionOf(remote.Redact(node.Path))) != format.Uncompressed:
		return sqlerr.Unsupported("binary COPY with partitions, row groups or compression")
	case len(o.rest) > 0:
		return sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", o.rest[0].Name)
	}
	return nil
}
