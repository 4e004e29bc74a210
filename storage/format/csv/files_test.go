package csv

import (
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

func memoryFile(name, text string) format.File { return format.FileOf(name, strings.NewReader(text)) }

// named reads options written as "name=value & name & ...".
func named(text string) (options []format.Option) {
	for item := range strings.SplitSeq(text, " & ") {
		if name, value, hasValue := strings.Cut(item, "="); hasValue {
			options = append(options, format.Option{Name: name, Values: strings.Split(value, " + ")})
		} else if name != "" {
			options = append(options, format.Option{Name: name})
		}
	}
	return options
}

// collect returns an Emit that adds each row to rows, with | between values and ∅ for NULL.
func collect(rows *[]string) vector.Emit {
	return func(batch *vector.Batch) error {
		for _, row := range batch.Rows() {
			var values []string
			for _, v := range batch.Columns {
				if v.IsNull(int(row)) {
					values = append(values, "∅")
				} else {
					values = append(values, string(textform.NewEncoder(v.Type, time.UTC)(nil, v, int(row))))
				}
			}
			*rows = append(*rows, strings.Join(values, "|"))
		}
		return nil
	}
}

func everything(table *Table) storage.ScanRequest {
	request := storage.ScanRequest{
		Env: &function.Env{Locale: types.Locale{Zone: time.UTC}}, Partitions: 7, BatchRows: 3,
	}
	for i, c := range table.Columns() {
		request.Output = append(request.Output, expr.NewColumn(c.Name, c.Type))
		request.Columns = append(request.Columns, storage.ScanColumn{Index: i, Column: request.Output[i]})
	}
	return request
}

func scanRows(t *testing.T, table *Table, request storage.ScanRequest) (rows []string, err error) {
	t.Helper()
	scan, err := table.Scan(request)
	account := memory.NewAccount(0)
	for i := 0; err == nil && i < scan.Partitions(); i++ {
		err = scan.Read(storage.Read{Context: t.Context(), Partition: i, Env: request.Env, Memory: account},
			collect(&rows))
	}
	if account.Used() != 0 {
		t.Errorf("%d bytes stay reserved", account.Used())
	}
	return rows, err
}

// describeTable returns the columns and then the rows, with " / " between them.
func describeTable(t *testing.T, options Options, files ...format.File) (string, error) {
	t.Helper()
	table, err := New(t.Context(), "t", files, options)
	if err != nil {
		return "", err
	}
	var columns []string
	for _, c := range table.Columns() {
		columns = append(columns, c.Name+" "+c.Type.Kind.CatalogName())
	}
	rows, err := scanRows(t, table, everything(table))
	return strings.Join(append([]string{strings.Join(columns, ",")}, rows...), " / "), err
}

// check compares a result with want, or if that begins with "!", an error with the parts of it between "…".
func check(t *testing.T, input, got string, err error, want string) {
	t.Helper()
	parts, wantsError := strings.CutPrefix(want, "!")
	if err != nil {
		e := sqlerr.From(err)
		got = string(e.Code) + " " + e.Message + " " + e.Hint
	}
	matches := wantsError == (err != nil) && (wantsError || got == want)
	for part := range strings.SplitSeq(parts, "…") {
		matches = matches && strings.Contains(got, part)
	}
	if !matches {
		t.Errorf("%.200q\n got %.400s\nwant %.400s", input, got, want)
	}
}
