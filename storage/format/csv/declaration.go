package csv

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// declaration gives a column a type. Without a name, it applies to the column at its own position.
type declaration struct {
	name string
	as   types.Type
}

var (
	// listItem runs up to a comma that is outside quotes and parentheses.
	listItem = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\([^)]*\)|[^,])+`)
	// namedType is `name type` or `name: type`, with either part in quotes or not.
	namedType = regexp.MustCompile(`^(?:"([^"]+)"\s*:?|'([^']+)'\s*:?|([^:]+?)\s*:|(\S+)\s)\s*(.+)$`)
	typeName  = regexp.MustCompile(`^([a-z0-9_ ]+?)\s*(?:\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\))?(\[\])?$`)
)

// typeAliases are other engines' names for types.
var typeAliases = map[string]string{"double": "float8", "string": "text", "datetime": "timestamp"}

// declarations reads types, or names with types, from a list or from one text with commas.
func (o option) declarations() ([]declaration, error) {
	values, err := o.list()
	var declared []declaration
	for _, item := range listItem.FindAllString(strings.Trim(strings.Join(values, ","), "{} "), -1) {
		var d declaration
		item = strings.TrimSpace(item)
		d.as, err = parseType(item)
		if parts := namedType.FindStringSubmatch(item); err != nil && parts != nil {
			d.name = cmp.Or(parts[1:5]...)
			d.as, err = parseType(parts[5])
		}
		if err != nil {
			break
		}
		declared = append(declared, d)
	}
	return declared, err
}

func parseType(text string) (types.Type, error) {
	text = strings.ToLower(strings.Trim(text, `"' `))
	parts := typeName.FindStringSubmatch(text)
	if parts == nil {
		return types.Lookup(text)
	}
	var modifiers []int
	for _, digits := range parts[2:4] {
		if n, err := strconv.Atoi(digits); err == nil {
			modifiers = append(modifiers, n)
		}
	}
	t, err := types.Lookup(cmp.Or(typeAliases[parts[1]], parts[1]), modifiers...)
	if err == nil && parts[4] != "" {
		t = types.ArrayOf(t)
	}
	return t, err
}
