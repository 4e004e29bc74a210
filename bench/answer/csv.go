package answer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var csvField = regexp.MustCompile(`^("(?:[^"]|"")*"|[^",\n]*)([,\n])`)

// ParseCSV reads a header and rows, each ended by a newline. A field that is
// null, without quotes, is NULL: encoding/csv cannot tell the two apart, and
// drops the empty line that a lone NULL makes.
func ParseCSV(text, null string) (Table, error) {
	var rows []Row
	var row Row
	for text != "" || row != nil {
		match := csvField.FindStringSubmatch(text)
		if match == nil {
			return Table{}, fmt.Errorf("CSV record %d is malformed at %.40q", len(rows)+1, text)
		}
		text = text[len(match[0]):]
		cell := match[1]
		if cell == null {
			cell = Null
		} else if strings.HasPrefix(cell, `"`) {
			cell = strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
		}
		row = append(row, cell)
		if match[2] == "," {
			continue
		}
		if len(rows) > 0 && len(row) != len(rows[0]) {
			return Table{},
				fmt.Errorf("CSV record %d has %d fields, its header %d", len(rows)+1, len(row), len(rows[0]))
		}
		rows, row = append(rows, row), nil
	}
	if len(rows) == 0 {
		return Table{}, errors.New("the CSV has no header")
	}
	return Table{Kinds: make([]Kind, len(rows[0])), Rows: rows[1:]}, nil
}
