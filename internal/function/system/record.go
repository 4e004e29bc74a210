package system

import (
	"bytes"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// A row that a set-returning function gives in a select list is held as its text, such as (1,"a b").
// The binder remembers the fields' names and types.

func recordText(env *function.Env) function.Maker {
	var field []byte
	return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
		before := byte('(')
		for _, v := range args {
			if dst, before = append(dst, before), ','; !v.IsNull(row) {
				field = types.AppendText(field[:0], v.Type, function.ValueAt(v, row), env.Zone)
				dst = appendField(dst, field)
			}
		}
		return append(dst, ')'), nil
	})
}

func appendField(dst, field []byte) []byte {
	if len(field) > 0 && !bytes.ContainsAny(field, "(),\"\\ \t\n\v\f\r") {
		return append(dst, field...)
	}
	dst = append(dst, '"')
	for _, c := range field {
		if dst = append(dst, c); c == '"' || c == '\\' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// recordField appends the text of a record's field, counted from 0.
func recordField(dst []byte, record string, wanted int64) ([]byte, error) {
	found, quoted := false, false
	for i := 1; i < len(record)-1; i++ {
		c := record[i]
		found = found || wanted == 0 && c != ','
		switch {
		case quoted && (c == '"' || c == '\\') && record[i+1] == c:
			i++
		case c == '"':
			quoted = !quoted
			continue
		case c == ',' && !quoted:
			wanted--
			continue
		}
		if wanted == 0 {
			dst = append(dst, c)
		}
	}
	if !found {
		return nil, function.ErrNull
	}
	return dst, nil
}
