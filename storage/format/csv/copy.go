package csv

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// Copy is the format of one COPY statement: PostgreSQL's text or CSV format. Nothing is detected.
type Copy struct {
	// Rejects, if not nil, takes the bad rows of COPY FROM.
	Rejects *format.Rejects

	columns  []storage.Column
	locale   types.Locale
	dialect  record.Dialect
	encoding encoding.Encoding

	header, matchHeader, escapeFormulas, isForDetection bool
	// These have an entry for each column, or are nil.
	forceQuote, forceNull, forceNotNull []bool
}

// NewCopy checks the options of COPY FROM or COPY TO, among them FORMAT text or csv.
// The columns are those that the statement copies.
func NewCopy(columns []storage.Column, options []format.Option, from bool, locale types.Locale) (*Copy, error) {
	c := &Copy{
		columns: columns, locale: locale, dialect: record.Dialect{Syntax: record.CopyText, MaxBytes: copyRowBytes},
	}
	d := &c.dialect
	given, err := setters{
		"format":              into(&d.Syntax, option.syntax),
		"delimiter delim sep": into(&d.Delimiter, option.requiredCharacter),
		"null nullstr":        into(&d.Null, option.text),
		"quote":               into(&d.Quote, option.requiredCharacter),
		"escape":              into(&d.Escape, option.requiredCharacter),
		"header":              c.setHeader,
		"encoding":            into(&c.encoding, option.encoding),
		"force_quote":         into(&c.forceQuote, c.columnSet),
		"force_null":          into(&c.forceNull, c.columnSet),
		"force_not_null":      into(&c.forceNotNull, c.columnSet),
		"escape_formulas":     into(&c.escapeFormulas, option.boolean),
	}.apply(options)
	if err != nil {
		return nil, err
	}
	if d.Decoded = c.encoding != nil; d.Syntax == record.CopyCSV {
		d.Delimiter, d.Quote = cmp.Or(d.Delimiter, ','), cmp.Or(d.Quote, '"')
		d.Escape = cmp.Or(d.Escape, d.Quote)
	} else {
		if d.Delimiter, d.Escape = cmp.Or(d.Delimiter, '\t'), '\\'; !given["null"] {
			d.Null = `\N`
		}
	}
	if err := c.checkUse(given, from); err != nil {
		return nil, err
	}
	return c, c.checkCharacters()
}

// Delimiter returns what separates fields.
func (c *Copy) Delimiter() byte { return c.dialect.Delimiter }

// Header reports whether the first line is a header, and whether it must name the columns in their order.
func (c *Copy) Header() (has, mustMatch bool) { return c.header, c.matchHeader }

func (o option) syntax() (record.Syntax, error) {
	name, err := o.text()
	switch name = strings.ToLower(name); {
	case err != nil || name == "text":
		return record.CopyText, err
	case name == "csv":
		return record.CopyCSV, nil
	}
	return 0, sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", name)
}

func (c *Copy) setHeader(o option) (err error) {
	if c.matchHeader = len(o.Values) == 1 && strings.EqualFold(o.Values[0], "match"); c.matchHeader {
		c.header = true
	} else if c.header, err = o.boolean(); err != nil {
		return sqlerr.New(sqlerr.SyntaxError, `header requires a Boolean value or "match"`)
	}
	return nil
}

func (c *Copy) columnSet(o option) ([]bool, error) {
	names, err := o.list()
	set := slices.Repeat([]bool{slices.Equal(names, []string{"*"})}, len(c.columns))
	for _, name := range names {
		if i := slices.IndexFunc(c.columns, func(column storage.Column) bool { return column.Name == name }); i >= 0 {
			set[i] = true
		} else if name != "*" || len(names) > 1 {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "%s column %q not referenced by COPY",
				strings.ToUpper(o.Name), name)
		}
	}
	return set, err
}

// checkUse refuses options that mean nothing in the format or in the direction.
func (c *Copy) checkUse(given map[string]bool, from bool) error {
	for _, use := range []struct{ option, direction string }{
		{"quote", ""}, {"escape", ""}, {"force_quote", "TO"}, {"escape_formulas", "TO"}, {"force_null", "FROM"},
		{"force_not_null", "FROM"},
	} {
		switch name := strings.ReplaceAll(use.option, "_", " "); {
		case !given[use.option]:
		case c.dialect.Syntax != record.CopyCSV:
			return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s available only in CSV mode", name)
		case use.direction != "" && from != (use.direction == "FROM"):
			return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s only available using COPY %s", name, use.direction)
		}
	}
	switch {
	case from && len(c.columns) == 0:
		return sqlerr.Unsupported("COPY FROM without columns")
	case from:
	case c.matchHeader:
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	case c.encoding != nil:
		// Rows are encoded one by one, which UTF-16 with its byte order mark does not allow.
		if newline, _ := c.encoding.NewEncoder().String("\n"); newline != "\n" {
			return sqlerr.Unsupported("COPY TO in an encoding that does not extend ASCII")
		}
	}
	return nil
}

func (c *Copy) checkCharacters() error {
	switch d := &c.dialect; {
	case strings.ContainsAny(d.Null, "\r\n"):
		return sqlerr.New(sqlerr.InvalidParameterValue,
			"COPY null representation cannot use newline or carriage return")
	case d.Syntax == record.CopyText && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, d.Delimiter) >= 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, `COPY delimiter cannot be "%c"`, d.Delimiter)
	case d.Delimiter == d.Quote:
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY delimiter and quote must be different")
	case d.Delimiter == d.Escape:
		return sqlerr.Unsupported("an escape that is also the delimiter")
	case strings.IndexByte(d.Null, d.Delimiter) >= 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY delimiter must not appear in the NULL specification")
	case strings.IndexByte(d.Null, d.Quote) >= 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "CSV quote character must not appear in the NULL specification")
	}
	return nil
}
