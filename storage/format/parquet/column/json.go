package column

import (
	"bytes"
	"math"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
)

// appendJSON consumes one value of a field. A map becomes an object, with its keys as text.
func (n *nested) appendJSON(field *Field) {
	switch {
	case n.skipBelow(field, field.present):
		n.value = append(n.value, "null"...)
	case field.Shape == Scalar:
		n.appendScalar(n.cursor(field), false)
	case field.Shape == Struct:
		n.value = append(n.value, '{')
		for i, member := range field.children {
			n.separate(i == 0)
			n.value = append(jsontext.AppendQuoted(n.value, member.Name), ':')
			n.appendJSON(member)
		}
		n.value = append(n.value, '}')
	case field.Shape == Map:
		n.value = append(n.value, '{')
		n.items(field, func(isFirst bool) {
			n.separate(isFirst)
			n.appendScalar(n.cursor(field), true)
			n.value = append(n.value, ':')
			n.appendJSON(field.children[1])
		})
		n.value = append(n.value, '}')
	default:
		n.value = append(n.value, '[')
		n.items(field, func(isFirst bool) {
			n.separate(isFirst)
			n.appendJSON(field.children[0])
		})
		n.value = append(n.value, ']')
	}
}

func (n *nested) separate(isFirst bool) {
	if !isFirst {
		n.value = append(n.value, ',')
	}
}

// appendScalar consumes a leaf's value, and writes it as PostgreSQL's to_json does.
func (n *nested) appendScalar(c *cursor, isKey bool) {
	t, value := c.values.Type, n.scalar(c)
	text, quoted := n.scratch[:0], isKey
	switch {
	case value.Null:
		text = append(text, "null"...)
	case t.Kind == types.Bool:
		text = strconv.AppendBool(text, value.Bool)
	case t.Kind == types.Timestamp || t.Kind == types.TimestampTZ:
		text, quoted = types.AppendText(text, t, value, nil), true
		if blank := bytes.IndexByte(text, ' '); blank >= 0 {
			text[blank] = 'T'
		}
		if bytes.HasSuffix(text, []byte("+00")) {
			text = append(text, ":00"...)
		}
	default:
		text = types.AppendText(text, t, value, nil)
		isBare := t.IsNumber() && !math.IsNaN(value.Float) && !math.IsInf(value.Float, 0) || t.Kind == types.JSON
		quoted = quoted || !isBare
	}
	if n.scratch = text; quoted {
		n.value = jsontext.AppendQuoted(n.value, types.Borrow(text))
	} else {
		n.value = append(n.value, text...)
	}
	n.fail(c.step())
}
