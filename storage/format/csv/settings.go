package csv

import (
	"math"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// Limits on the length of a row, in bytes.
const (
	defaultRowBytes = 8 << 20
	leastRowBytes   = 64 << 10
	mostRowBytes    = 1 << 30
	copyRowBytes    = 64 << 20
)

// The rows that types are inferred from: in all, and at least in each file.
const (
	defaultSampleRows = 20_480
	leastSampleRows   = 512
)

// settings are read_csv's options. What is not given is detected.
type settings struct {
	given map[string]bool

	dialect     record.Dialect
	conventions field.Conventions
	compression format.Compression
	encoding    encoding.Encoding

	detect, header, allText  bool
	skip, footer, sampleRows int
	names                    []string
	declared                 []declaration
}

func newSettings(options []format.Option) (s *settings, err error) {
	s = &settings{dialect: record.Dialect{Quote: '"', MaxBytes: defaultRowBytes}, detect: true}
	var thousands string
	var columns []declaration
	byName := true
	s.given, err = setters{
		"delim delimiter sep separator":    into(&s.dialect.Delimiter, option.requiredCharacter),
		"quote":                            into(&s.dialect.Quote, option.character),
		"escape":                           into(&s.dialect.Escape, option.character),
		"comment":                          into(&s.dialect.Comment, option.text),
		"skip_initial_space":               into(&s.dialect.Spaced, option.boolean),
		"skip_blank_rows":                  into(&s.dialect.SkipBlank, option.boolean),
		"null_padding":                     into(&s.dialect.PadShort, option.boolean),
		"max_line_size maximum_line_size":  into(&s.dialect.MaxBytes, integerBetween(leastRowBytes, mostRowBytes)),
		"header":                           into(&s.header, option.boolean),
		"skip":                             into(&s.skip, integerBetween(0, math.MaxInt32)),
		"skip_footer skipfooter":           into(&s.footer, integerBetween(0, 1000)),
		"nullstr null":                     into(&s.conventions.Nulls, option.list),
		"names column_names":               into(&s.names, option.list),
		"types column_types dtypes":        into(&s.declared, option.declarations),
		"columns":                          into(&columns, option.declarations),
		"all_varchar all_text":             into(&s.allText, option.boolean),
		"sample_size":                      into(&s.sampleRows, integerBetween(-1, math.MaxInt32)),
		"dateformat date_format":           into(&s.conventions.DateLayout, option.layout),
		"timestampformat timestamp_format": into(&s.conventions.TimestampLayout, option.layout),
		"decimal_separator decimal":        into(&s.conventions.Notation.Decimal, option.requiredCharacter),
		"thousands thousands_separator":    into(&thousands, option.text),
		"encoding":                         into(&s.encoding, option.encoding),
		"compression":                      into(&s.compression, option.compression),
		"auto_detect":                      into(&s.detect, option.boolean),
		"union_by_name":                    into(&byName, option.boolean),
	}.apply(options)
	if err != nil {
		return nil, err
	}
	if !byName {
		return nil, sqlerr.Unsupported("matching the columns of files by position")
	}
	if err := s.setColumns(columns); err != nil {
		return nil, err
	}
	if err := s.setThousands(thousands); err != nil {
		return nil, err
	}
	return s, s.complete()
}

func (s *settings) complete() error {
	d := &s.dialect
	if d.Escape == 0 {
		d.Escape = d.Quote
	}
	s.conventions.Nulls = append([]string{""}, s.conventions.Nulls...)
	if !s.detect {
		if d.Delimiter == 0 {
			d.Delimiter = ','
		}
		s.allText, s.given["header"], s.given["skip"], s.given["skip_initial_space"] = true, true, true, true
	}
	switch {
	case d.Delimiter != 0 && (d.Delimiter == d.Quote || d.Delimiter == d.Escape):
		return sqlerr.New(sqlerr.InvalidParameterValue, "the delimiter must differ from the quote and the escape")
	case d.Quote == 0 && d.Escape != 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "an escape needs a quote")
	case strings.ContainsAny(d.Comment, "\r\n"):
		return option{Name: "comment"}.invalid("within one line")
	case s.given["sample_size"] && s.sampleRows == 0:
		return option{Name: "sample_size"}.invalid("a number of rows, or -1 for all")
	}
	return nil
}

func (s *settings) setColumns(columns []declaration) error {
	if columns != nil && (s.names != nil || s.declared != nil) {
		return sqlerr.New(sqlerr.SyntaxError, `option "columns" cannot be given with "names" or "types"`)
	}
	for _, column := range columns {
		if column.name == "" {
			return option{Name: "columns"}.invalid("names with types, as in 'id bigint, price numeric(10,2)'")
		}
		s.names, s.declared = append(s.names, column.name), append(s.declared, declaration{as: column.as})
	}
	return nil
}

func (s *settings) setThousands(separator string) error {
	n := &s.conventions.Notation
	if n.Grouped = separator != ""; n.Grouped && n.Decimal == 0 {
		if n.Decimal = '.'; separator == "." {
			n.Decimal = ','
		}
	}
	switch {
	case n.Decimal != 0 && n.Decimal != '.' && n.Decimal != ',':
		return option{Name: "decimal_separator"}.invalid("'.' or ','")
	case n.Grouped && (len(separator) > 1 || !strings.Contains(",. '", separator) || separator[0] == n.Decimal):
		return option{Name: "thousands"}.invalid("a comma, a point, a space or an apostrophe, " +
			"and not the decimal separator")
	}
	return nil
}

// sampleRowsOf returns how many rows to sample in each of so many files.
func (s *settings) sampleRowsOf(files int) int {
	switch {
	case s.sampleRows < 0:
		return math.MaxInt
	case s.sampleRows > 0:
		return s.sampleRows
	}
	return max(defaultSampleRows/files, leastSampleRows)
}

func (o option) layout() (field.Layout, error) {
	format, err := o.text()
	if err != nil {
		return field.Layout{}, err
	}
	return field.ParseLayout(format)
}

// compression returns nothing if the file's name is to tell.
func (o option) compression() (format.Compression, error) {
	text, err := o.text()
	switch name := strings.ToLower(text); {
	case err != nil || name == "auto":
		return "", err
	case name == "none" || name == "uncompressed":
		return format.Uncompressed, nil
	default:
		if named := format.CompressionOf("." + name); named != format.Uncompressed {
			return named, nil
		}
	}
	return "", o.invalid("auto, none, gzip, zstd or bzip2")
}
