package hive

import (
	"regexp"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

const (
	numberForm = `-?(0|[1-9]\d*)`
	timeForm   = `\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?`
)

// candidates are tried in order. Each takes the text that we print, and the form in which other
// programs do. No form has leading zeros or a bare exponent, so codes such as 007 and 12E3 stay text.
var candidates = []struct {
	kind types.Kind
	form *regexp.Regexp
}{
	{types.Int8, nil},
	{types.Numeric, regexp.MustCompile(`^` + numberForm + `(\.\d+)?$`)},
	{types.Float8, regexp.MustCompile(`^(` + numberForm + `(\.\d+([eE][-+]?\d+)?|[eE][-+]\d+)|-?inf|nan)$`)},
	{types.Date, nil},
	{types.Timestamp, regexp.MustCompile(`^(\d{4}-\d\d-\d\d|` + timeForm + `)$`)},
	{types.TimestampTZ, regexp.MustCompile(`^` + timeForm + `(Z|[-+]\d\d(:?\d\d)?)$`)},
	{types.Bool, regexp.MustCompile(`^(?i:true|false)$`)},
}

// inferPartition converts a column of text to the first type that all its values fit.
func inferPartition(rows [][]types.Value, column int) types.Type {
	texts, scale := map[string]bool{}, 0
	for _, row := range rows {
		if value := row[column]; !value.Null {
			_, fraction, _ := strings.Cut(value.Bytes, ".")
			texts[value.Bytes], scale = true, max(scale, len(fraction))
		}
	}
	for _, candidate := range candidates {
		t := types.Of(candidate.kind)
		if t.Kind == types.Numeric {
			t = types.Decimal(0, min(scale, types.MaxPrecision))
		}
		values := parseAll(t, candidate.form, texts)
		if len(values) == 0 {
			continue
		}
		for _, row := range rows {
			if !row[column].Null {
				row[column] = values[row[column].Bytes]
			}
		}
		return t
	}
	return types.Of(types.Text)
}

// parseAll returns nil unless each text is a value of the type, and a different one: 1.1 and 1.10 are names.
func parseAll(t types.Type, form *regexp.Regexp, texts map[string]bool) map[string]types.Value {
	values, seen := map[string]types.Value{}, map[string]bool{}
	for text := range texts {
		value, err := types.Parse(t, text, types.Locale{})
		if err != nil {
			return nil
		}
		key := string(types.AppendKey(nil, t, value))
		if seen[key] || textOf(t, value) != text && (form == nil || !form.MatchString(text)) {
			return nil
		}
		values[text], seen[key] = value, true
	}
	return values
}
