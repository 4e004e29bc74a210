package csv

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

func TestHeaderEvidence(t *testing.T) {
	const inDoubt = "!line 1…header => true or header => false"
	checkExamples(t, []example{
		{"Wort,Ort\nHund,Rom\nKatze,Rom\n", "", "Wort text,Ort text / Hund|Rom / Katze|Rom"},
		{"name,type\nid,int\nname,text\n", "", "name text,type text / id|int / name|text"},
		{"t,f\n1,2\n", "", "t int8,f int8 / 1|2"},
		{"t,x\nt,1\nf,2\n", "", "t bool,x int8 / t|1 / f|2"},
		{"NA,EU\n1,2\n", "", "NA int8,EU int8 / 1|2"},
		{"0,1,2\n5,7,9\n3,1,4\n", "", "0 int8,1 int8,2 int8 / 5|7|9 / 3|1|4"},
		{",0,1\n0,5,7\n1,3,9\n", "", "column0 int8,0 int8,1 int8 / 0|5|7 / 1|3|9"},
		{",0\n0,5\n1,7\n", "", "column0 int8,0 int8 / 0|5 / 1|7"},
		{"id,1,2,3,4,5\na,9,5,7,0,0\n", "", "id text,1 int8,2 int8,3 int8,4 int8,5 int8 / a|9|5|7|0|0"},
		{"country,2020\nFR,6700\nDE,8300\n", "", "country text,2020 int8 / FR|6700 / DE|8300"},
		{"at,2024-01-01\nN,1\n", "", "at text,2024-01-01 int8 / N|1"},

		{"Ann,$5.00\nBo,$16.50\n", "", "column0 text,column1 text / Ann|$5.00 / Bo|$16.50"},
		{"Ann,1990\nBo,1985\n", "", "column0 text,column1 int8 / Ann|1990 / Bo|1985"},
		{"0,1\n0,2\n1,2\n", "", "column0 int8,column1 int8 / 0|1 / 0|2 / 1|2"},
		{"1,2,3\n9,5,7\n", "", "column0 int8,column1 int8,column2 int8 / 1|2|3 / 9|5|7"},

		{"0,1\n5,7\n3,9\n", "", inDoubt},
		{"id,1,2,3\na,9,5,7\n", "", inDoubt},
		{"size,100,250\nS,5,2\nM,5,3\n", "", inDoubt},
		{"0\nAnn\nBo\n", "", inDoubt},
		{"Ann,NA\nBo,5\nCy,6\n", "", inDoubt},
		{"Ann,,\nBo,1,2\nCy,3,4\n", "", inDoubt},
		{"Full name,,\nAnn,Leeds,red\nBo,Oslo,blue\n", "", "!line 2…another header"},
	})
}

func TestTitles(t *testing.T) {
	const table, rows = "Wort;Ort;Art\nHund;Rom;Tier\n", "Wort text,Ort text,Art text / Hund|Rom|Tier"
	checkExamples(t, []example{
		{"# Exported: today\n# Source: us\n" + table, "", rows},
		{"# saved by the logger; build two; late\n" + table, "", rows},
		{"Words of the week;;\n" + table, "", rows},
		{"Words\n\n" + table, "", rows},
		{"tags\n" + table, "", "!line 2…skip…delim"},
		{"# x,y\n1,2\n", "", "# x int8,y int8 / 1|2"},
		{"# of items sold,shop\n1,Al\n2,Bo\n", "", "# of items sold int8,shop text / 1|Al / 2|Bo"},
		{"tag,n\n#a,1\nb,2\n", "", "tag text,n int8 / #a|1 / b|2"},
	})
}

func TestHeaderThatComesAgain(t *testing.T) {
	checkExamples(t, []example{
		{"a,b\nx,1\n\ufeffa,b\ny,2\n", "", "a text,b int8 / x|1 / y|2"},
		{"name,city\nAl,Oslo\nname,city\nBo,Rome\n", "", "name text,city text / Al|Oslo / Bo|Rome"},
		{"name,city\nAl,Oslo\nname,city\n", "header", "name text,city text / Al|Oslo / name|city"},
		{"a,b\nx,y\na,b\n", "", "a text,b text / x|y / a|b"},
		{"Al,Oslo\nBo,Rome\nAl,Oslo\n", "", "!line 3…same as the first…header => false"},
		{"\"a\",\"b\"\n1,2\na,b\n3,4\n", "", "!line 3…another header"},
	})
}

func TestRowLabels(t *testing.T) {
	checkExamples(t, []example{
		{`"a","b"` + "\n" + `"r",5,"x"`, "", "column0 text,a int8,b text / r|5|x"},
		{"a\tb\n1\tx\t5\n2\ty\t6\n", "", "column0 int8,a text,b int8 / 1|x|5 / 2|y|6"},
		{"a,b\nr,5,0.5\ns,6,1.5\n", "", "column0 text,a int8,b numeric / r|5|0.5 / s|6|1.5"},
		{"name,price\nAl,5,60\nBo,6,20\n", "", "!line 2…found 3"},
	})
}

func TestFooters(t *testing.T) {
	const numbered, rows = "id,n\n1,2\n2,3\n", "id int8,n int8 / 1|2 / 2|3"
	const byName = "name,n\nAl,2\nBo,4\nCy,5\n"
	long := "id,n\n" + strings.Repeat("1,1\n", 40_000)
	checkExamples(t, []example{
		{numbered + "Source: our own count,\n", "", rows},
		{numbered + "\nprovisional\n", "", rows},
		{numbered + "All were paid by card,\n(2 rows)\n", "", rows},
		{numbered + "abc,\n", "skip_footer=1", rows},
		{numbered + "abc,\n", "", "!line 4…note or data…skip_footer => 1"},
		{numbered + "abc\n", "", "!line 4…found 1"},
		{byName + "Di de la Mare,\n", "", "name text,n int8 / Al|2 / Bo|4 / Cy|5 / Di de la Mare|∅"},
		{byName + "Di de la Mare\n", "", "!line 5…found 1"},
		{byName + "The prices include all taxes,\n", "", "!line 5…note or data"},

		{byName + "Grand total,11\n", "", "!line 5…totals…skip_footer => 1"},
		{byName + "All,11\nSource: us,\n", "", "!line 5…totals…skip_footer => 2"},
		{byName + ",11\n", "", "!line 5…totals"},
		{byName + "Total,11\n", "skip_footer=0", "name text,n int8 / Al|2 / Bo|4 / Cy|5 / Total|11"},
		{"name,n\nTotal,6\nAl,2\nBo,4\n", "", "!line 2…totals…comment => 'Total,'"},
		{"id,film\n1,Up\n2,Heat\n3,Total Recall\n", "", "id int8,film text / 1|Up / 2|Heat / 3|Total Recall"},
		{long + "Total,40000\n", "", "!line 40002…totals"},
	})
}

func TestQuoting(t *testing.T) {
	checkExamples(t, []example{
		{"id,s\n1,\"a \\\"b\\\", c\"\n", "", `id int8,s text / 1|a "b", c`},
		{"id,s\n1,\"C:\\\"\n2,x\n", "", `id int8,s text / 1|C:\ / 2|x`},
		{"id\ts\n1\t\"Hi\" he said\n", "", `id int8,s text / 1|"Hi" he said`},
		{"id\ts\n1\t\"a\n2\tb\"\n", "", `id int8,s text / 1|"a / 2|b"`},
		{"id\ts\n1\t\"a\nb\"\n", "", "id int8,s text / 1|a\nb"},
		{"id\ts\n1\t\"a\nb\tc\"\n", "", "!line 2…quote => ''"},
		{"id\ts\n1\t\"a\nb\tc\"\n", `quote="`, "id int8,s text / 1|a\nb\tc"},
	})
}

func TestValuesThatSayLittle(t *testing.T) {
	late := "id,n\n" + strings.Repeat("1,\n", defaultSampleRows+1) + "2,7\n"
	table, err := New(t.Context(), "t", []format.File{memoryFile("x.csv", late)}, Options{})
	if err != nil || table.Columns()[1].Type.Kind != types.Int8 {
		t.Errorf("a column that is empty in the sample: %v, error %v", table, err)
	}
	checkExamples(t, []example{
		{"n\n5\nNA\n#N/A\nNULL\n-\n", "", "n int8 / 5 / ∅ / ∅ / ∅ / ∅"},
		{"n\n5\nNA\n", "sample_size=1", "n int8 / 5 / ∅"},
		{"land\nNA\nUS\n", "", "land text / NA / US"},
		{"id,n\n1,\n2,7\n", "sample_size=1", "!line 3…sample_size => -1"},
		{"part\n12E3\n7E10\n", "", "part text / 12E3 / 7E10"},
		{"part\n12e3\n4e10\n1234\n", "", "part text / 12e3 / 4e10 / 1234"},
		{"part\n12E3\n5\n", "", "!line 2…number or a code…types"},
		{"x\n12E3\n0.5\n1e-3\n", "", "x float8 / 12000 / 0.5 / 0.001"},
		{"day\n6/16/15\n7/4/99\n", "", "day date / 2015-06-16 / 1999-07-04"},
		{"day\n24/01/15\n24/02/28\n", "", "!line 2…dateformat"},
		{"\xff\xfea\x00\n\x00\xeb\x00", "", "a text / ë"},
		{"\xfe\xff\x00a\x00\n\x00\xeb", "", "a text / ë"},
		{strings.Repeat(strings.Repeat("1,", 10_000)+"1\n", 2), "", "!54011"},
	})
}

func TestSeveralFiles(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"ID,n\n1,\n", "id,N\n2,5\n", "ID int8,n int8 / 1|∅ / 2|5"},
		{"id\n9007199254740993\n", "id\n1.5e-1\n", "id numeric / 9007199254740993 / 0.15"},
		{"id,n\n1,2\n", "3,4\n", "id int8,n int8 / 1|2 / 3|4"},
		{"Al,Rome\nBo,Oslo\n", "Cy,Bern\nDi,Kyiv\n", `!"b.csv", line 1…"a.csv"…header =>`},
	} {
		got, err := describeTable(t, Options{}, memoryFile("a.csv", c.first), memoryFile("b.csv", c.second))
		check(t, c.first+c.second, got, err, c.want)
	}
}

func TestStoredColumnOutweighsConstant(t *testing.T) {
	files := []format.File{memoryFile("a.csv", "n,Year,filename\n1,1999,x\n"), memoryFile("b.csv", "n\n2\n")}
	for i := range files {
		files[i].Constants = []types.Value{{Int: 2024}}
	}
	for name, want := range map[string]string{
		"year":     "n int8,filename text,year int8 / 1|x|1999 / 2|∅|2024",
		"filename": `!42701…"filename"`,
	} {
		options := Options{ConstantColumns: []storage.Column{{Name: name, Type: types.Of(types.Int8)}}}
		got, err := describeTable(t, options, files...)
		check(t, name, got, err, want)
	}
}

func TestCancelStopsOpeningFiles(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	files, opened := make([]format.File, 100), 0
	for i := range files {
		file := memoryFile(fmt.Sprint(i, ".csv"), "a\n1\n")
		files[i] = format.File{Name: file.Name, Open: func(context.Context) (objstore.Reader, error) {
			if opened++; opened == 10 {
				cancel()
			}
			return file.Open(t.Context())
		}}
	}
	if _, err := New(ctx, "t", files, Options{}); !errors.Is(err, context.Canceled) || opened != 10 {
		t.Errorf("opened %d files, error %v", opened, err)
	}
}
