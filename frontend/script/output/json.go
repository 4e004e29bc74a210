package output

import (
	"bufio"
	"strconv"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

// printJSON prints an array with an object for each row. After an error the array is
// left open, so that no reader takes a part for the whole.
func printJSON(out *bufio.Writer, result *engine.Result, locale types.Locale) error {
	keys := jsonKeys(result.Columns)
	encoders := make([]textform.Encoder, len(keys))
	for i, column := range result.Columns {
		encoders[i] = jsonEncoder(column.Type, locale)
	}
	var line []byte
	opening, closing := "[\n{", "[]\n"
	err := eachRow(result, func(columns []*vector.Vector, row int) error {
		line = append(line[:0], opening...)
		opening, closing = ",\n{", "\n]\n"
		for i, column := range columns {
			if line = append(line, keys[i]...); column.IsNull(row) {
				line = append(line, "null"...)
			} else {
				line = encoders[i](line, column, row)
			}
		}
		line = append(line, '}')
		_, err := out.Write(line)
		return err
	})
	if err == nil {
		_, err = out.WriteString(closing)
	}
	return err
}

// jsonKeys returns what precedes each column's value. A repeated name gets a
// number, since most readers keep only one value of a key.
func jsonKeys(columns []engine.Column) [][]byte {
	taken := map[string]bool{}
	for _, column := range columns {
		taken[column.Name] = true
	}
	keys := make([][]byte, len(columns))
	uses := map[string]int{}
	for i, column := range columns {
		name := column.Name
		if uses[name]++; uses[name] > 1 {
			for n := uses[name]; taken[name]; n++ {
				name = column.Name + "_" + strconv.Itoa(n)
			}
			taken[name] = true
		}
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(jsontext.AppendQuoted(keys[i], name), ':')
	}
	return keys
}

func jsonEncoder(t types.Type, locale types.Locale) textform.Encoder {
	text := textform.NewStyledEncoder(t, locale)
	var scratch []byte
	quoted := func(dst []byte, v *vector.Vector, row int) []byte {
		scratch = text(scratch[:0], v, row)
		return jsontext.AppendQuoted(dst, types.Borrow(scratch))
	}
	if t.Kind == types.Bool || t.IsNumber() || t.Kind == types.JSON || t.Kind == types.JSONB || t.IsNested() {
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return locale.AppendJSON(dst, t, v.Borrow(row))
		}
	}
	return quoted
}
