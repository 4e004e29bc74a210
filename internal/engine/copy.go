package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/engine/copying"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage/csv"
	"github.com/stagecut/stagecut/storage/files"
)

func (s *statement) copy(node *ast.Copy) (*Result, error) {
	options, err := s.readCopyOptions(node)
	if err != nil {
		return nil, err
	}
	if node.Stdio && s.session.options.Copy == nil {
		return nil, sqlerr.Unsupported("COPY with STDIN or STDOUT in this client")
	}
	move := s.copyTo
	if node.From {
		move = s.copyFrom
	}
	rows, err := move(node, options)
	return done(countTag("COPY", rows)), err
}

const binaryFormat = copying.Binary

// copyOptions are COPY's options, with those that a file's name implies.
type copyOptions struct {
	format      files.Format
	compression files.Compression
	partitionBy []ast.Ident
	overwrite   bool
	groupRows   int
	// rest are the options of the text and CSV formats.
	rest []csv.Option
}

func (s *statement) readCopyOptions(node *ast.Copy) (o copyOptions, err error) {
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
	if o.format == "" {
		name := node.Path
		if node.From && !node.Stdio {
			if name, err = s.db.files.folder.Example(s.ctx, name); err != nil {
				return o, err
			}
		}
		o.implyFormat(name)
	}
	if o.overwrite && o.partitionBy == nil && node.Stdio {
		return o, sqlerr.Unsupported("OVERWRITE with STDOUT")
	}
	if o.format == copying.Binary {
		return o, o.checkBinary(node)
	}
	if o.format != files.Parquet {
		return o, o.settleText(node)
	}
	if len(o.rest) > 0 {
		return o, sqlerr.Unsupported("COPY option %q with Parquet", o.rest[0].Name)
	}
	o.compression = cmp.Or(o.compression, files.Snappy)
	return o, nil
}

func (o *copyOptions) read(option ast.Option, node *ast.Copy) (err error) {
	if node.From && slices.Contains([]string{"compression", "partition_by", "overwrite", "row_group_size"}, option.Name) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s only available using COPY TO", option.Name)
	}
	switch value := strings.ToLower(strings.Join(option.Values, ",")); option.Name {
	case "format":
		o.format = files.Format(value)
		if !slices.Contains([]files.Format{files.Text, files.CSV, files.Parquet, copying.Binary}, o.format) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", value)
		}
	case "compression":
		o.compression = files.Compression(strings.Replace(value, "uncompressed", string(files.Uncompressed), 1))
		if !slices.Contains([]files.Compression{files.Uncompressed, files.Snappy, files.Gzip, files.Zstd}, o.compression) {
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
	case "overwrite":
		o.overwrite, err = switchedOn(option)
	case "row_group_size":
		if o.groupRows, err = strconv.Atoi(value); err != nil || o.groupRows < 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "row_group_size requires a positive number of rows")
		}
	default:
		o.rest = append(o.rest, csv.Option{Name: option.Name, Values: option.Values})
	}
	return err
}

// implyFormat goes by a file's extension. Partitions are Parquet, and anything else is PostgreSQL's text.
func (o *copyOptions) implyFormat(path string) {
	o.format = cmp.Or(files.FormatOf(path), files.Text)
	if o.format == files.Text && o.partitionBy != nil {
		o.format = files.Parquet
	}
	if files.Extension(path) == ".tsv" && !slices.ContainsFunc(o.rest, func(option csv.Option) bool { return option.Name == "delimiter" }) {
		o.rest = append(o.rest, csv.Option{Name: "delimiter", Values: []string{"\t"}})
	}
}

func (o *copyOptions) settleText(node *ast.Copy) error {
	named := files.CompressionOf(node.Path)
	o.compression = cmp.Or(o.compression, named)
	o.rest = append(o.rest, csv.Option{Name: "format", Values: []string{string(o.format)}})
	switch {
	case o.groupRows != 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY row_group_size available only in Parquet mode")
	case o.compression == files.Snappy:
		return sqlerr.Unsupported("Snappy compression of text").WithHint("Use gzip or zstd.")
	case o.compression != named && o.partitionBy == nil:
		// Reading goes by the name alone.
		return sqlerr.New(sqlerr.InvalidParameterValue, "compression %q does not match the name of the file", o.compression).
			WithHint("Text is compressed when its file's name ends in .gz or .zst.")
	}
	return nil
}

func (o *copyOptions) checkBinary(node *ast.Copy) error {
	switch {
	case len(o.rest) > 0:
		return sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", o.rest[0].Name)
	case o.partitionBy != nil || o.groupRows != 0 || cmp.Or(o.compression, files.CompressionOf(node.Path)) != files.Uncompressed:
		return sqlerr.Unsupported("binary COPY with partitions, row groups or compression")
	}
	return nil
}
