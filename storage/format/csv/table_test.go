package csv

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

type example struct{ text, options, want string }

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		got, err := describeTable(t, Options{Named: named(e.options)}, memoryFile("x.csv", e.text))
		check(t, e.text+" "+e.options, got, err, e.want)
	}
}

func TestSavedFormsGiveTheSameTable(t *testing.T) {
	for _, text := range []string{
		"id,name,price\n1,Zoë,1234.50\n2,Al,-0.25\n",
		"\ufeffid,name,price\r\n1,Zoë,1234.50\r\n2,Al,-0.25",
		"id,name,price\r1,Zoë,1234.50\n2,Al,-0.25\r\n\n\n",
		"id;name;price\n1;Zoë;1234,50\n2;Al;-0,25\n",
		"id;name;price\n1;Zoë;1.234,50\n2;Al;\u22120,25\n",
		"id\tname\tprice\n1\tZoë\t1\u00a0234,50\n2\tAl\t0,25-\n",
		"id|name|price|\n1|Zoë|1,234.50|\n2|Al|(0.25)|\n",
		"id,name,price\n1,Zoë,1234.50,\n2,Al,-0.25,\n",
		"id, name, price\n1, \"Zoë\", 1234.50\n2, Al, -0.25\n",
		`"id","name","price"` + "\n" + `"1","Zoë","1234.50"` + "\n" + `"2","Al"," -0.25 "`,
		"\nid ,name ,price \n1,Zoë,1234.50\n\n  \n,,\n2,Al,-0.25\n,,\n",
		"Prices\nid,name,price\n1,Zoë,1234.50\n2,Al,-0.25\n",
		"Prices, 2024\n\nid,name,price\n1,Zoë,1234.50\n2,Al,-0.25\n",
		"Prices,,\nExported,2024-01-01,\n,,\nid,name,price\n1,Zoë,1234.50\n2,Al,-0.25\n",
		"id, name, price\n1,\"Zoë\", 1234.50\n2, Al, -0.25\n",
		"sep=:\nid:name:price\n1:Zoë:1234.50\n2:Al:-0.25\n",
	} {
		checkExamples(t, []example{{text, "", "id int8,name text,price numeric / 1|Zoë|1234.50 / 2|Al|-0.25"}})
	}
}

func TestLayouts(t *testing.T) {
	checkExamples(t, []example{
		{"1,a\n2,b\n", "", "column0 int8,column1 text / 1|a / 2|b"},
		{"1,5;2,5\n3,5;4,5\n", "", "column0 numeric,column1 numeric / 1.5|2.5 / 3.5|4.5"},
		{"1,n/a\n2,3\n", "", "column0 int8,column1 int8 / 1|∅ / 2|3"},
		{"a,a,,a_1\n1,2,3,4\n", "", "a int8,a_2 int8,column2 int8,a_1 int8 / 1|2|3|4"},
		{",a,b\nx,n/a,n/a\ny,1,2\n", "", "column0 text,a int8,b int8 / x|∅|∅ / y|1|2"},
		{"land,2021,2022,2023\nx,1,2,3\n", "", "land text,2021 int8,2022 int8,2023 int8 / x|1|2|3"},
		{"a,b\n", "", "a text,b text"},
		{"Al,al@x.org\nBo,bo@y.net\n", "", "column0 text,column1 text / Al|al@x.org / Bo|bo@y.net"},
		{"INV-001,Al\nINV-002,Bo\n", "", "column0 text,column1 text / INV-001|Al / INV-002|Bo"},
		{"https://x.org/a\nhttp://y.net\n", "", "column0 text / https://x.org/a / http://y.net"},
		{"a,b\na,c\n", "", "a text,b text / a|c"},
		{"col1,FY2024\ncol2,no\n", "", "col1 text,FY2024 text / col2|no"},
		{"Al,Oslo\nBo,Rome\nCy,Oslo\n", "", "!line 1…like the values below…header => false"},
		{"Al,Oslo\nCy,Oslo\n", "header=f", "column0 text,column1 text / Al|Oslo / Cy|Oslo"},
		{"a\n1\n\n2\n", "", "a int8 / 1 / ∅ / 2"},
		{"a,b\n,\n1,2\n", "skip_blank_rows=false", "a int8,b int8 / ∅|∅ / 1|2"},
		{"a,b,c\n,\"\",\"\"\nx,\"y\n\"\"z\"\"\",1\n5\" nail, b ,2\n", "",
			"a text,b text,c int8 / ∅||∅ / x|y\n\"z\"|1 / 5\" nail| b |2"},
		{"a,b\nNA,\"NA\"\n1,x\n", "nullstr=NA + -", "a int8,b text / ∅|NA / 1|x"},
		{"a,b\n1,\"x\\\"y\"\n", `escape=\`, "a int8,b text / 1|x\"y"},
		{"a,b\n1,\"x\n", "quote=", "a int8,b text / 1|\"x"},
		{"\"junk\na,b\n#x\n1\n2,3\n", "skip=1 & comment=# & null_padding", "a int8,b int8 / 1|∅ / 2|3"},
		{"x,y\n", "names=a + b & header=f", "a text,b text / x|y"},
		{"007,1.256\n", "columns={'a b': 'INTEGER', c: decimal(5, 2)}", "a b int4,c numeric / 7|1.26"},
		{"a,b\n1,2\n", "types=B double & all_varchar", "a text,b float8 / 1|2"},
		{"a,b\n1,2\n", "types=text + smallint", "a text,b int2 / 1|2"},
		{"a\nZo\xeb\n", "encoding=latin1", "a text / Zoë"},
		{"a\n\x80\n", "encoding=WIN1252", "a text / €"},
		{"\xff\xfea\x00\n\x001\x00", "encoding=utf-16", "a int8 / 1"},
		{"", "names=a", "a text"},

		{"", "", "!is empty"},
		{"a,b\n1,2\n3\n", "", `!22P04…"x.csv", line 3…null_padding`},
		{"a,b\n1,\"\n\"\n3,4,5\n", "", "!line 4…found 3"},
		{"a,b\n1,2,3\n4,5,6\n", "", "!line 2…found 3"},
		{"a,b\n1,\"x\n2,y\n", "", "!line 2…unterminated…quote => ''"},
		{"a,b\n1,\"x\n2,\"y\"\n", "", "!line 2…text follows"},
		{"a,b\n1,x\n2,Zo\xeb\n", "", "!22021…line 3…encoding =>"},
		{"a\x00\n\x00", "", "!line 1…encoding =>"},
		{"a\n\x82\n", "encoding=shift_jis", "!22021…line 2"},
		{"a,b;c\n", "", "!delim"},
		{"x,1\n2,3\n", "", "!line 1…header => true"},
		{"x,y\nz,w\n", "names=a + b", "!line 1…header => true"},
		{"a,b,c\n,$,%\nx,1,2\n", "", "!line 2…units"},
		{"a,b\n,-\nx,1\n", "", "!line 2…units"},
		{"By,me\nOn,Monday\n\na,b\nx,1\n", "", "!line 4…skip => 3"},
		{"Who,What\nname,n\nx,1\ny,2\nz,3\n", "", "!line 2…another header"},
		{"Place,\nTown,Land\nOslo,Norway\n", "", "!line 2…another header"},
		{"Title\nn\n1\n2\n3\n", "", "!line 2…skip => 1"},
		{"a,b\nw,A1\nx,1\ny,2\nz,3\n", "", "a text,b text / w|A1 / x|1 / y|2 / z|3"},
		{"a,b\nkg,m\n1,2\n", "", "!line 2…units…skip => 2"},
		{"a,b\nx,1\ny,2\nTotal,3\n", "", "!line 4…skip_footer => 1"},
		{"a,b\nx,1\ny,2\nTotal,3\n", "comment=Total,", "a text,b int8 / x|1 / y|2"},
		{"a,b\nx,1\ny,2\nTotal,4\n", "", "a text,b int8 / x|1 / y|2 / Total|4"},
		{"a,\n" + strings.Repeat("1,\n", 200) + "2,x\n", "", "!line 202…names"},
		{"a\n", "delimeter=;", `!42601…"delimiter"`},
		{"a\n", "sep=; & delim=;", "!redundant"},
		{"a\n", "types=b int", "!42703"},
	})
}

func TestInference(t *testing.T) {
	column := func(values, options, want string) example {
		return example{"a\n" + strings.ReplaceAll(values, "; ", "\n"),
			strings.TrimSuffix("delim=| & header & "+options, " & "), want}
	}
	checkExamples(t, []example{
		column("1; 007", "", "a text / 1 / 007"),
		column("+15551234567", "", "a text / +15551234567"),
		column("9223372036854775807; -9223372036854775808", "", "a int8 / 9223372036854775807 / -9223372036854775808"),
		column("9223372036854775808", "", "a numeric / 9223372036854775808"),
		column("1; 2.5; .125", "", "a numeric / 1 / 2.5 / 0.125"),
		column("1.5; nan; -Inf; 1e3", "", "a float8 / 1.5 / NaN / -Infinity / 1000"),
		column("0.30000000000000004; 0.5", "", "a float8 / 0.30000000000000004 / 0.5"),
		column("0.12345678901234567891; 0.5", "", "a numeric / 0.12345678901234567891 / 0.5"),
		column("9007199254740993; nan", "", "a text / 9007199254740993 / nan"),
		column("12E345; 1e5", "", "a text / 12E345 / 1e5"),
		column("1e300; 1e-300", "", "a float8 / 1e+300 / 1e-300"),
		column("Nan", "", "a text / Nan"),
		column("192.168.100.200", "", "a text / 192.168.100.200"),
		column("1,234; 1,234,567", "", "a int8 / 1234 / 1234567"),
		column("1\u00a0234; 5", "", "a int8 / 1234 / 5"),
		column("1,234; 5", "", "!line 2…decimal_separator"),
		column("1,234; 5", "thousands=,", "a int8 / 1234 / 5"),
		column("1,234; 5", "decimal_separator=,", "a numeric / 1.234 / 5"),
		{"a;b\n1.200;x\n", "", "!line 2…decimal_separator"},
		{"a,b\n\"1,2\",x\n", "", "!line 2…decimal_separator"},
		column("TRUE; false", "", "a bool / t / f"),
		column("f; f", "", "a text / f / f"),
		column("2024-02-29; 2024/3/1; 5 Mar 2024; March 6, 2024", "",
			"a date / 2024-02-29 / 2024-03-01 / 2024-03-05 / 2024-03-06"),
		column("2023-02-29", "", "a text / 2023-02-29"),
		column("01/02/2024; 13/02/2024", "", "a date / 2024-02-01 / 2024-02-13"),
		column("1/2/2024 1:05 PM; 2/13/2024", "", "a timestamp / 2024-01-02 13:05:00 / 2024-02-13 00:00:00"),
		column("01/02/2024", "", "!line 2…ambiguous…dateformat => '%d/%m/%Y'"),
		column("01/02/2024", "types=date", "!line 2…ambiguous"),
		column("13/02/2024; 02/13/2024", "", "!line 2…dateformat"),
		column("13/02/45", "", "!line 2…'%d/%m/%y'"),
		column("01/02/24", "dateformat=%d/%m/%y", "a date / 2024-02-01"),
		column("01/02/2024 10:00", "date_format=MM/DD/YYYY", "a timestamp / 2024-01-02 10:00:00"),
		column("20240102", "dateformat=%Y%m%d", "a date / 2024-01-02"),
		column("2024-01-02T03:04:05.25+01:30; 2024-01-02 00:00Z", "",
			"a timestamptz / 2024-01-02 01:34:05.25+00 / 2024-01-02 00:00:00+00"),
		column("2024-01-02 03:04:05.123456789", "", "a text / 2024-01-02 03:04:05.123456789"),
		column("9:30; 23:59:59", "", "a time / 09:30:00 / 23:59:59"),

		column("1; 2.0", "sample_size=1", "a int8 / 1 / 2"),
		column("1; x", "sample_size=1", `!22P02…"x.csv", line 3, column "a"…sample_size => -1…types =>`),
		column("1; 2.5", "sample_size=1", "!line 3"),
		column("1; 007", "sample_size=1", "!line 3"),
		column("1; 1,234", "sample_size=1", "!line 3…thousands"),
		column("1; 9223372036854775808", "sample_size=1", "!line 3"),
		column("1.25; 1.255", "sample_size=1", "a numeric / 1.25 / 1.255"),
		column("1e3; 9007199254740993", "sample_size=1", "!line 3"),
		column("true; yes", "sample_size=1", "!line 3"),
		column("2024-01-01; 2024-01-01 10:00", "sample_size=1", "!line 3"),
		column("2024-01-01 10:00; 2024-01-01 10:00+02", "sample_size=1", "!line 3"),
	})
}

func TestFilesMatchByName(t *testing.T) {
	files := []format.File{
		memoryFile("a.csv", "id,x\n1,2\n"), memoryFile("b.csv", ""), memoryFile("c.csv", "X;y;id\n2,5;z;007\n"),
	}
	for i := range files {
		files[i].Constants = []types.Value{{Int: int64(2020 + i)}}
	}
	options := Options{ConstantColumns: []storage.Column{{Name: "year", Type: types.Of(types.Int8)}}}
	got, err := describeTable(t, options, files...)
	check(t, "three files", got, err, "id text,x numeric,y text,year int8 / 1|2|∅|2020 / 007|2.5|z|2022")

	table, _ := New(t.Context(), "t", files, options)
	table.files[0].Open = func(context.Context) (objstore.Reader, error) {
		return nil, errors.New("a pruned file was opened")
	}
	request := everything(table)
	year := request.Output[3]
	request.Filters = []expr.Expr{
		&expr.Compare{Op: expr.Gt, Left: year, Right: &expr.Constant{Value: types.Value{Int: 2020}, Of: year.Of}},
	}
	rows, err := scanRows(t, table, request)
	check(t, "pruned", strings.Join(rows, " / "), err, "007|2.5|z|2022")

	table.files[1].Open = func(context.Context) (objstore.Reader, error) { return nil, objstore.Changed("it") }
	_, err = scanRows(t, table, request)
	check(t, "replaced", "", err, "!c.csv…changed")
}

func TestLargeFileInRanges(t *testing.T) {
	text, want := "title\r\nid,note,n\r\n", []string(nil)
	for i := range 1000 {
		text += fmt.Sprintf("%d,\"a\r\n%d,b,2\",%d\r\n", i, i, i%2)
		if i%2 == 1 {
			want = append(want, fmt.Sprint(i))
		}
	}
	table, err := New(t.Context(), "t", []format.File{memoryFile("x.csv", text+"1,late,x\r\n")},
		Options{Named: named("sample_size=500")})
	if err != nil {
		t.Fatal(err)
	}
	request := everything(table)
	if scan, _ := table.Scan(request); scan.Partitions() != request.Partitions {
		t.Errorf("%d partitions", scan.Partitions())
	}
	if rows := table.Statistics().Rows; rows < 900 || rows > 1100 {
		t.Errorf("estimated %v rows", rows)
	}
	n := request.Output[2]
	request.Output = request.Output[:1]
	request.Filters = []expr.Expr{
		&expr.Compare{Op: expr.Eq, Left: n, Right: &expr.Constant{Value: types.Value{Int: 1}, Of: n.Of}},
	}
	rows, err := scanRows(t, table, request)
	check(t, "late value", "", err, `!line 2003, column "n"`)
	if len(rows) < len(want)-2 || !slices.Equal(rows, want[:len(rows)]) {
		t.Errorf("got %v", rows)
	}
	request.Columns, request.Filters = request.Columns[:1], nil
	if rows, err := scanRows(t, table, request); err != nil || len(rows) != 1001 {
		t.Errorf("without the bad column: %d rows, error %v", len(rows), err)
	}
}

func TestCompressedFiles(t *testing.T) {
	text := []byte("\ufeffa;b\n1;x\n")
	var gzipped bytes.Buffer
	w := gzip.NewWriter(&gzipped)
	_, writeErr := w.Write(text)
	encoder, err := zstd.NewWriter(nil)
	if err := errors.Join(writeErr, w.Close(), err); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"x.csv.GZ": gzipped.Bytes(), "x.csv.zst": encoder.EncodeAll(text, nil)} {
		got, err := describeTable(t, Options{}, memoryFile(name, string(data)))
		check(t, name, got, err, "a int8,b text / 1|x")
		for size := range data {
			got, err = describeTable(t, Options{}, memoryFile(name, string(data[:size])))
			check(t, fmt.Sprint(name, " cut at ", size), got, err, "!could not read")
		}
	}
}

func FuzzTable(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\"\n", "T;;\n\na;b;c\n1,5;01/02/2024;t\n",
		"sep=|\n1e5|2024-01-01 10:00Z|\n", "a,b\nx,1\ny,2\nTotal,3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The sample has every row here, so each value must fit its type.
		_, err := describeTable(t, Options{Named: named("sample_size=-1")}, memoryFile("x.csv", text))
		if err != nil &&
			(sqlerr.From(err).Code == sqlerr.DataCorrupted || strings.Contains(err.Error(), "does not fit")) {
			t.Fatal(err)
		}
	})
}
