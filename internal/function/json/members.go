package json

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// Members returns the function that takes several members of an object in one pass, as the fields of a struct.
// Its argument is json, jsonb, or text that it checks on the way.
func Members(of types.Type, keys []string) *function.Scalar {
	member := types.Of(types.JSON)
	if of.Kind == types.JSONB {
		member = of
	}
	fields := make([]types.Field, len(keys))
	for i, key := range keys {
		fields[i] = types.Field{Name: key, Type: member}
	}
	return &function.Scalar{
		Name: "json_members", Args: []types.Type{of}, Result: types.StructOf(fields...), Infallible: !of.IsString(),
		New: function.Metered(func(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
			found := make([]string, len(keys))
			for row := range out.Len {
				meter.Row(row)
				clear(found)
				if err := findMembers(found, args[0].Text(row), keys); err != nil {
					return err
				}
				for i, field := range out.Children() {
					if field.SetText(row, found[i]); found[i] == "" {
						field.SetNull(row)
					}
				}
			}
			return nil
		}),
	}
}

func findMembers(found []string, text string, keys []string) error {
	i := jsontext.SkipSpace(text, 0)
	if i == len(text) || text[i] != '{' {
		return jsontext.Check(text)
	}
	i, isOver := jsontext.First(text, i)
	for !isOver && i >= 0 {
		key, isEscaped, start := jsontext.Key(text, i)
		if i = start; start < 0 {
			break
		}
		if i = jsontext.SkipValue(text, start); i < 0 {
			break
		}
		if isEscaped {
			key = value(`"` + key + `"`).text()
		}
		if at := slices.Index(keys, key); at >= 0 {
			found[at] = text[start:i]
		}
		i, isOver = jsontext.Next(text, i, '}')
	}
	if i < 0 || jsontext.SkipSpace(text, i) < len(text) {
		return jsontext.Fault(i)
	}
	return nil
}

// AsText returns the function that gives json or jsonb as ->> does.
func AsText(of types.Type) *function.Scalar {
	return &function.Scalar{
		Name: "json_as_text", Traits: function.FailsRarely, Args: []types.Type{of}, Result: textType,
		New: function.Metered(func(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
			for row := range out.Len {
				meter.Row(row)
				if err := value(strings.TrimSpace(args[0].Text(row))).store(out, row); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}
