package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// cells are a sheet's rows, as the library takes them.
type cells = [][]any

// writeBook saves some rows from a cell on, after change has seen the workbook.
func (c client) writeBook(name, corner string, rows cells, change func(*excelize.File) error) {
	c.t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	column, first, err := excelize.CellNameToCoordinates(corner)
	must(c.t, err)
	for i, row := range rows {
		at, err := excelize.CoordinatesToCellName(column, first+i)
		must(c.t, err)
		must(c.t, book.SetSheetRow("Sheet1", at, &row))
	}
	if change != nil {
		must(c.t, change(book))
	}
	must(c.t, book.SaveAs(filepath.Join(c.dir, name)))
}

func formatted(from, to string, style excelize.Style) func(*excelize.File) error {
	return func(book *excelize.File) error {
		id, err := book.NewStyle(&style)
		if err != nil {
			return err
		}
		return book.SetCellStyle("Sheet1", from, to, id)
	}
}

func TestSheetsAsPeopleMakeThem(t *testing.T) {
	c := open(t, engine.Config{})
	header := []any{"id", "Name", "day", "amount", "paid"}
	typed := cells{{1, "Ann", 45322, 1204.5, true}, {2, "Bo\n\"B\"", 45351, 0.001, false}, {3, "007", nil, -7, true}}
	asText := cells{
		{"1", "Ann", "31/01/2024", "1,204.50", "TRUE"}, {2, "Bo\n\"B\"", "29/02/2024", 0.001, false},
		{" 3", "007", "n/a", "(7.00)", true},
	}
	short, custom := excelize.Style{NumFmt: 14}, excelize.Style{CustomNumFmt: new(`[$-407]d. "day of" mmmm yy;@`)}
	c.writeBook("clean.xlsx", "A1", append(cells{header}, typed...), formatted("C2", "C4", short))
	c.writeBook("text.xlsx", "A1", append(cells{header}, asText...), nil)
	c.writeBook("indented.xlsx", "C3", append(cells{header}, typed...), formatted("E4", "E6", custom))
	c.writeBook("title.xlsx", "A1", cells{
		{"Orders of the first quarter"}, {}, header, typed[0], {}, {"", ""}, typed[1], typed[2], {},
		{"Source: the shop"},
	}, formatted("C4", "C8", short))
	c.writeBook("rounded.xlsx", "A1", append(cells{header}, typed...), func(book *excelize.File) error {
		money := excelize.Style{CustomNumFmt: new(`#,##0 "days";[Red]-#,##0\ \s`)}
		return errors.Join(formatted("C2", "C4", short)(book), formatted("D2", "D4", money)(book))
	})
	for _, name := range []string{"clean", "text", "indented", "title", "rounded"} {
		c.expect("SELECT id, name, day, amount::numeric(7, 3), paid, pg_typeof(day), pg_typeof(id) FROM "+name,
			"1|Ann|2024-01-31|1204.500|t|date|bigint", "2|Bo\n\"B\"|2024-02-29|0.001|f|date|bigint",
			"3|007|NULL|-7.000|t|date|bigint")
	}
}

func TestTimesOfASheet(t *testing.T) {
	c := open(t, engine.Config{})
	for _, test := range []struct {
		number float64
		format int
		is1904 bool
		want   string
	}{
		{1, 14, false, "1900-01-01"}, {61, 15, false, "1900-03-01"}, {43860, 14, true, "2024-01-31"},
		{45322.75, 14, false, "2024-01-31 18:00:00"}, {45322, 22, false, "2024-01-31 00:00:00"},
		{45322.99999999999, 22, false, "2024-02-01 00:00:00"}, {0.5, 20, true, "12:00:00"},
		{1.5, 46, false, "36:00:00"},
		{-1, 14, false, "-1"}, {0.25, 9, false, "0.25"},
	} {
		c.writeBook("a.xlsx", "A1", cells{{"value"}, {test.number}}, func(book *excelize.File) error {
			return errors.Join(formatted("A2", "A2", excelize.Style{NumFmt: test.format})(book),
				book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &test.is1904}))
		})
		c.expect("TABLE a", test.want)
	}
}

func TestChoosingSheetsAndOptions(t *testing.T) {
	c := open(t, engine.Config{})
	c.writeBook("a.xlsx", "A1", cells{{"hidden"}, {1}}, func(book *excelize.File) error {
		_, first := book.NewSheet("Données")
		_, second := book.NewSheet("Empty")
		book.SetActiveSheet(1)
		return errors.Join(first, second, book.SetSheetVisible("Sheet1", false),
			book.SetSheetCol("Données", "A1", &[]any{"price", 1.234, "1.234,5"}))
	})
	c.expect("SELECT * FROM read_xlsx('a.xlsx', sheet => 'sheet1')", "1")
	c.expect("SELECT price::float8 FROM read_xlsx('a.xlsx', sheet => 'Données', decimal_separator => ',', thousands "+
		"=> '.')",
		"1.234", "1234.5")
	c.refuses("TABLE a", sqlerr.BadCopyFileFormat, "data or a cover")
	c.refuses("SELECT * FROM read_xlsx('a.xlsx', sheet => 'Data')", sqlerr.UndefinedObject, "Sheet1, Données, Empty")
	c.refuses("SELECT * FROM read_xlsx('a.xlsx', sheet => 'Empty')", sqlerr.BadCopyFileFormat, "is empty")
	c.refuses("SELECT * FROM read_xlsx('a.xlsx', delim => ';')", sqlerr.FeatureNotSupported, "delim")

	c.writeBook("b.xlsx", "A2", cells{{"note", "id"}, {"two\nlines", 1}, {"bad", "x"}, {7, 3}}, nil)
	c.do("CREATE TABLE t (id int, note text)")
	c.refuses("COPY t FROM 'b.xlsx' (HEADER)", sqlerr.InvalidTextRepresentation,
		`"Sheet1" of Excel file "b.xlsx", row 4`)
	c.do("COPY t FROM 'b.xlsx' (HEADER, SHEET 'Sheet1', ON_ERROR ignore)")
	c.expect("TABLE t", "1|two\nlines", "3|7")
	c.expect("SELECT file_path, line, column_name FROM reject_errors", "b.xlsx|4|id")

	// Neither a workbook beside its export nor Excel's lock makes a table's name ambiguous.
	c.write("b.csv", "n\n5\n")
	c.write("~$a.xlsx", "ann")
	c.expect("TABLE b", "5")
	c.expect("SELECT * FROM glob('*.xlsx')", "a.xlsx", "b.xlsx")
}

// rewrite returns a workbook with its first sheet's XML changed.
func rewrite(t *testing.T, book []byte, old, new string) string {
	in, err := zip.NewReader(bytes.NewReader(book), int64(len(book)))
	must(t, err)
	var changed strings.Builder
	out := zip.NewWriter(&changed)
	for _, part := range in.File {
		text, err := fs.ReadFile(in, part.Name)
		must(t, err)
		if strings.HasSuffix(part.Name, "sheet1.xml") {
			text = bytes.Replace(text, []byte(old), []byte(new), 1)
		}
		to, err := out.Create(part.Name)
		must(t, err)
		_, err = to.Write(text)
		must(t, err)
	}
	must(t, out.Close())
	return changed.String()
}

func TestDamagedWorkbooks(t *testing.T) {
	c := open(t, engine.Config{})
	c.writeBook("a.xlsx", "A1", cells{{"n"}, {1}, {2}, {3}}, nil)
	book, err := os.ReadFile(filepath.Join(c.dir, "a.xlsx"))
	must(t, err)
	for _, test := range []struct {
		content string
		code    sqlerr.Code
		words   string
	}{
		{string(book[:len(book)/2]), sqlerr.DataCorrupted, "truncated"},
		{"n\n1\n", sqlerr.DataCorrupted, "read_csv"},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", sqlerr.FeatureNotSupported, ".xls"},
		{rewrite(t, book, "<v>2</v>", "<v>2 & 3</v>"), sqlerr.DataCorrupted, "XML"},
		{rewrite(t, book, "<v>2</v>", "<v>2</x>"), sqlerr.DataCorrupted, "XML"},
		{rewrite(t, book, `<row r="3"`, `<row r="2"`), sqlerr.DataCorrupted, "damaged"},
		{rewrite(t, book, "<v>2</v>", "<f>A2+1</f><v/>"), sqlerr.BadCopyFileFormat, "A3 has a formula"},
		{rewrite(t, book, "</sheetData>", `<row r="999999"><c r="XFD999999"><v>1</v></c></row></sheetData>`),
			sqlerr.ProgramLimitExceeded, "limit"},
	} {
		c.write("a.xlsx", test.content)
		c.refuses("TABLE a", test.code, test.words)
	}
	c.write("a.xlsx", rewrite(t, book, "<v>2</v>", "<f>A2+1</f><v>2</v>"))
	c.expect("SELECT sum(n) FROM a", "6")
}

func TestWrittenCellsHaveTypes(t *testing.T) {
	c := open(t, engine.Config{})
	c.do(`SET TimeZone = 'Asia/Kolkata'; COPY (SELECT 7 AS "=name", 1.50::numeric(4, 2) b, true c, DATE '2024-02-29' d,
		TIMESTAMPTZ '2024-01-31 12:00Z' e, TIME '09:30' f, '=1+1' g, '007' h, 1234567890123456789 i,
		DATE '1850-01-01' j, 'NaN'::float8 k, NULL::int l, ARRAY[1] m) TO 'a.xlsx' (SHEET 'Out')`)
	book, err := excelize.OpenFile(filepath.Join(c.dir, "a.xlsx"))
	must(t, err)
	defer book.Close()
	kinds := map[excelize.CellType]string{excelize.CellTypeInlineString: "'", excelize.CellTypeBool: "?"}
	var got []string
	for _, cell := range strings.Fields("A1 A2 B2 C2 D2 E2 F2 G2 H2 I2 J2 K2 L2 M2") {
		value, valueErr := book.GetCellValue("Out", cell)
		kind, kindErr := book.GetCellType("Out", cell)
		formula, formulaErr := book.GetCellFormula("Out", cell)
		must(t, errors.Join(valueErr, kindErr, formulaErr))
		got = append(got, kinds[kind]+value+formula)
	}
	const want = "'=name|7|1.50|?TRUE|2024-02-29|2024-01-31 17:30:00|09:30:00|'=1+1|'007|'1234567890123456789|" +
		"'1850-01-01|'NaN||'{1}"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
	c.refuses("COPY (SELECT repeat('x', 32768)) TO 'b.xlsx'", sqlerr.StringDataRightTruncation, "32767")
	c.refuses(`COPY (SELECT E'\x01') TO 'b.xlsx'`, sqlerr.UntranslatableCharacter, "U+0001")
	c.refuses("COPY (SELECT generate_series(1, 1048576)) TO 'b.xlsx'", sqlerr.ProgramLimitExceeded, "1048576 rows")
	c.refuses("COPY (SELECT 1) TO 'b.xlsx' (SHEET 'a/b')", sqlerr.InvalidParameterValue, "SHEET")
	c.expect("SELECT * FROM glob('*')", "a.xlsx")
}

func TestWorkbooksRoundTrip(t *testing.T) {
	w := &wire{}
	c := open(t, engine.Config{}).another(engine.SessionOptions{Copy: w})
	c.do(`CREATE TABLE t AS SELECT g AS id, g % 3 AS part, nullif(h % 7, 0) * 1000003 AS n,
		h / 7.0::float8 * 10 ^ (g % 50 - 30) f,
		(h / 100.0)::numeric(12, 2) AS amount, DATE '1899-12-01' + g::int * 97 AS day, h % 2 = 0 AS flag,
		TIMESTAMP '1999-01-01' + h * INTERVAL '1.001 s' AS at,
		(ARRAY[' a ', E'b\t"c"\r\n', '_x0041__x005F_', '<&>', '-1+1', 'é漢😀'])[1 + h % 6] AS note
		FROM generate_series(1, 600) g, LATERAL (SELECT g::bigint * 2654435761 % 1000000007 AS h) random`)
	want := c.do("SELECT * FROM t ORDER BY id")
	for _, copying := range []string{
		"COPY t TO 'a.xlsx'; COPY u FROM 'a.xlsx'", "COPY t TO STDOUT (FORMAT xlsx); COPY u FROM STDIN (FORMAT xlsx)",
		"COPY t TO 'parts' (FORMAT xlsx, PARTITION_BY (part)); COPY u FROM 'parts'",
		"COPY t TO 'bare.xlsx' (HEADER false); COPY u FROM 'bare.xlsx' (HEADER false)",
		"INSERT INTO u SELECT * FROM a",
	} {
		c.do("CREATE TABLE u (LIKE t); " + copying)
		c.expect("SELECT * FROM u ORDER BY id", want)
		c.do("DROP TABLE u")
	}
}
