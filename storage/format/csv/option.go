package csv

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
)

// option adds the ways in which this format reads a value.
type option format.Option

// setters has a function for each option, under its spellings with blanks between them.
type setters map[string]func(option) error

// apply calls each option's setter, and returns the first spellings of those that were given.
func (s setters) apply(options []format.Option) (given map[string]bool, err error) {
	spellings := map[string]string{}
	for key := range s {
		for spelling := range strings.FieldsSeq(key) {
			spellings[spelling] = key
		}
	}
	given = map[string]bool{}
	for _, o := range options {
		key, known := spellings[strings.ToLower(o.Name)]
		if !known {
			err := sqlerr.New(sqlerr.SyntaxError, "option %q not recognized", o.Name)
			if nearest, found := function.Nearest(o.Name, slices.Sorted(maps.Keys(spellings))); found {
				err = err.WithHint("Perhaps you meant %q.", nearest)
			}
			return nil, err
		}
		name, _, _ := strings.Cut(key, " ")
		if given[name] {
			return nil, sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").
				WithDetail("Option %q is given twice.", name)
		}
		given[name] = true
		if err := s[key](option(o)); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// into returns a setter that stores what parse makes of an option.
func into[T any](target *T, parse func(option) (T, error)) func(option) error {
	return func(o option) (err error) {
		*target, err = parse(o)
		return err
	}
}

func (o option) invalid(wanted string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "option %q must be %s", o.Name, wanted)
}

func (o option) list() ([]string, error) {
	if len(o.Values) == 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "%s requires a parameter", o.Name)
	}
	return o.Values, nil
}

func (o option) text() (string, error) {
	values, err := o.list()
	if err != nil {
		return "", err
	}
	if len(values) > 1 {
		return "", o.invalid("one value, not a list")
	}
	return values[0], nil
}

func (o option) boolean() (bool, error) {
	if len(o.Values) == 0 {
		return true, nil
	}
	value, err := types.ParseBool(strings.Join(o.Values, ","))
	if err != nil {
		return false, sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", o.Name)
	}
	return value, nil
}

func integerBetween(least, most int) func(option) (int, error) {
	return func(o option) (int, error) {
		n, err := strconv.Atoi(strings.Join(o.Values, ","))
		if err != nil || n < least || n > most {
			return 0, o.invalid("an integer from " + strconv.Itoa(least) + " to " + strconv.Itoa(most))
		}
		return n, nil
	}
}

// character returns one ASCII character, or 0 for the empty string.
func (o option) character() (byte, error) {
	text, err := o.text()
	switch {
	case err != nil || text == "":
		return 0, err
	case text == `\t`:
		return '\t', nil
	case len(text) > 1 || text[0] >= utf8.RuneSelf:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "option %q must be a single one-byte character", o.Name)
	case text == "\n" || text == "\r":
		return 0, o.invalid("neither newline nor carriage return")
	}
	return text[0], nil
}

func (o option) requiredCharacter() (byte, error) {
	c, err := o.character()
	if err == nil && c == 0 {
		err = sqlerr.New(sqlerr.FeatureNotSupported, "option %q must be a single one-byte character", o.Name)
	}
	return c, err
}

// encoding returns nil for UTF-8.
func (o option) encoding() (encoding.Encoding, error) {
	text, err := o.text()
	if err != nil {
		return nil, err
	}
	if known := charset.Lookup(text); known != nil {
		return known.Encoding, nil
	}
	// Python's names become the registered ones.
	name := strings.NewReplacer("utf8", "utf-8", "utf16", "utf-16", "utf_", "utf-").Replace(strings.ToLower(text))
	e, _ := ianaindex.IANA.Encoding(name)
	if e == nil {
		e, _ = htmlindex.Get(name)
	}
	switch e {
	case nil, encoding.Replacement:
		return nil, o.invalid("the name of an encoding, such as 'latin1', 'windows-1252', 'utf-16' or 'shift_jis'")
	case unicode.UTF8:
		return nil, nil
	}
	return e, nil
}
