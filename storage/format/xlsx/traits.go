package xlsx

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// The library streams a row's values, but not which of them are numbers or have a date's format, and it takes damaged
// XML for the end of the sheet. So the same XML is walked beside it, for those things alone.

// traits are what a cell has besides its value.
type traits struct {
	// kind is "" or "n" for a number and "b" for a truth value.
	kind  string
	style int
}

// traitReader gives the traits of a sheet's cells, row by row.
type traitReader struct {
	decoder *xml.Decoder
	// number is that of the last row, from 1, and cells are its traits by column.
	number int
	cells  []traits
	// These are about the last cell.
	hasFormula, hasValue, inValue bool
}

// next reads the next row that the sheet stores. It returns io.EOF after the last.
func (r *traitReader) next() error {
	for {
		token, err := r.decoder.Token()
		if errors.Is(err, io.EOF) {
			return errors.New("it holds no cells, or ends among them")
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			err = r.begin(token)
		case xml.CharData:
			r.hasValue = r.hasValue || r.inValue
		case xml.EndElement:
			switch r.inValue = false; token.Name.Local {
			case "c":
				err = r.checkComputed()
			case "row":
				return nil
			case "sheetData":
				return io.EOF
			}
		}
		if err != nil {
			return err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (r *traitReader) begin(element xml.StartElement) (err error) {
	switch element.Name.Local {
	case "row":
		number := r.number + 1
		if given := attribute(element, "r"); given != "" {
			number, err = strconv.Atoi(given)
		}
		if err != nil || number <= r.number || number > excelize.TotalRows {
			return errors.New("its rows are not in order")
		}
		r.number, r.cells = number, r.cells[:0]
	case "c":
		column := len(r.cells) + 1
		if given := attribute(element, "r"); given != "" {
			column, _, err = excelize.CellNameToCoordinates(given)
		}
		if err != nil || column <= len(r.cells) || column > excelize.MaxColumns {
			return errors.New("its cells are not in order")
		}
		style, _ := strconv.Atoi(attribute(element, "s")) // Without one it is 0.
		r.cells = append(append(r.cells, make([]traits, column-1-len(r.cells))...),
			traits{attribute(element, "t"), style})
		r.hasFormula, r.hasValue = false, false
	case "f":
		r.hasFormula = true
	case "v", "t":
		r.inValue = true
	}
	return nil
}

// checkComputed refuses a formula that no spreadsheet has computed, which would otherwise pass for an empty cell.
func (r *traitReader) checkComputed() error {
	if !r.hasFormula || r.hasValue || len(r.cells) == 0 || r.cells[len(r.cells)-1].kind == "str" {
		return nil
	}
	name, _ := excelize.CoordinatesToCellName(len(r.cells), r.number) // Both have been checked.
	return sqlerr.New(sqlerr.BadCopyFileFormat, "cell %s has a formula, but no result was saved with it", name).
		WithHint("Open the file in a spreadsheet and save it again.")
}
