package advise

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// storedColumn is a generated column that holds an expression, which the optimizer then reads in its place.
type storedColumn struct {
	storage.Column
	logical.Generated
	text     string
	distinct float64
}

// columnFor returns the column of a table that holds an expression of a scan's, and adds one if there is none.
func (c *change) columnFor(s *assumedScan, e expr.Expr) (index int, ok bool) {
	columns, reads := c.table.whole.Columns(), s.reads(e)
	if slices.ContainsFunc(reads, func(read storage.ScanColumn) bool { return read.Index >= len(columns) }) {
		return 0, false
	}
	if _, isColumn := e.(*expr.Column); isColumn {
		// The options that list columns cannot spell every name.
		name := columns[reads[0].Index].Name
		return reads[0].Index, name != storage.RowID.Name && !strings.ContainsAny(name, `,"`) &&
			name == strings.TrimSpace(name)
	}
	quoted := map[*expr.Column]expr.Expr{}
	for _, read := range reads {
		if c.table.isGenerated(read.Index) {
			return 0, false
		}
		quoted[read.Column] = expr.NewColumn(parse.QuoteIdent(columns[read.Index].Name), read.Column.Of)
	}
	for _, column := range c.stored {
		columns = append(slices.Clip(columns), column.Column)
	}
	if len(reads) == 0 || !c.table.canGainColumn() || !s.holdsForAll(e) {
		return 0, false
	}
	// If this text means something else, the what-if finds no use for the column.
	column := storedColumn{
		Column: storage.Column{Name: freeName(columns[reads[0].Index].Name, columns), Type: e.Type()},
		text:   expr.Substitute(e, quoted).String(), distinct: s.distinct(e),
	}
	column.Generated, ok = c.table.advisor.Binder.Generated(column.text, c.table.Name(),
		append(slices.Clip(columns), column.Column), len(columns))
	c.stored = append(slices.Clip(c.stored), column)
	return column.Index, ok
}

func (t *assumed) canGainColumn() bool {
	isChanged := slices.Contains(t.whole.Columns(), storage.RowID)
	return !isChanged && (t.origin.Relation == nil || t.origin.Relation.Kind == catalog.TableKind)
}

// holdsForAll reports whether an expression can be computed for every row, those that the scan leaves out too.
func (s *assumedScan) holdsForAll(e expr.Expr) bool {
	a, columns := s.table.advisor, expr.Columns(e)
	switch {
	case !expr.CanFail(e):
		return true
	case a.Probe != nil:
		evaluator := expr.NewEvaluator([]expr.Expr{e}, columns, a.Binder.Env)
		return a.probe(&logical.Scan{Table: s.table.whole, Read: s.reads(e)}, columns, func(batch *vector.Batch) error {
			_, err := evaluator.Eval(batch)
			return err
		})
	}
	// Another filter on its columns may be what guards it.
	return !slices.ContainsFunc(s.request.Filters, func(filter expr.Expr) bool {
		return !expr.Any(filter, func(part expr.Expr) bool { return expr.Equal(part, e) }) &&
			slices.ContainsFunc(expr.Columns(filter), func(c *expr.Column) bool { return slices.Contains(columns, c) })
	})
}

func (t *assumed) isGenerated(index int) bool {
	return t.origin.Relation != nil && t.origin.Relation.Columns[index].IsGenerated
}

// distinct estimates how many values an expression has. The optimizer takes most to have as many as their operands, so
// the table's first rows are looked at too.
func (s *assumedScan) distinct(e expr.Expr) float64 {
	const sampleRows = 8192
	estimated := estimate.New().Profile(&logical.Scan{Table: s.table, Read: s.request.Columns}, e).Distinct
	if _, isColumn := e.(*expr.Column); isColumn {
		return estimated
	}
	a, columns := s.table.advisor, expr.Columns(e)
	actual, err := s.table.Table.Scan(storage.ScanRequest{
		Columns: s.reads(e), Output: columns, Env: a.Binder.Env, Partitions: 1, BatchRows: vector.BatchRows,
	})
	if err != nil {
		return 1
	}
	var sketch hashtable.Sketch
	rows, evaluator := 0, expr.NewEvaluator([]expr.Expr{e}, columns, a.Binder.Env)
	read := storage.Read{Context: a.Context, Env: a.Binder.Env, Memory: memory.NewAccount(a.MemoryLimit)}
	err = actual.Read(read, func(batch *vector.Batch) error {
		values, err := evaluator.Eval(batch)
		if err != nil {
			return err
		}
		sketch.Add(values[0],
			vector.SelectValid(make([]int32, batch.Count()), values[0], vector.Sequence(batch.Count())))
		if rows += batch.Count(); rows >= sampleRows {
			return io.EOF
		}
		return nil
	})
	switch seen := sketch.Distinct(); {
	case err != nil && !errors.Is(err, io.EOF):
		return 1
	case seen < float64(rows)/2:
		return min(seen, estimated)
	}
	return estimated
}

func freeName(source string, taken []storage.Column) string {
	stem := plainName(source) + "_key"
	name := stem
	for i := 2; slices.ContainsFunc(taken,
		func(c storage.Column) bool { return strings.EqualFold(c.Name, name) }); i++ {
		name = stem + strconv.Itoa(i)
	}
	return name
}

var unusual = regexp.MustCompile(`[^a-z0-9_]+`)

// plainName makes a short name of any text.
func plainName(text string) string {
	const longest = 40
	name := strings.Trim(unusual.ReplaceAllString(strings.ToLower(text), "_"), "_")
	return cmp.Or(name[:min(len(name), longest)], "unnamed")
}

// blame opens a reason with the expressions that stand in the way, if there are any.
func blame(changes []change, stops string) string {
	var texts []string
	for _, c := range changes {
		for _, column := range c.stored {
			texts = append(texts, column.text)
		}
	}
	if texts = unique(texts); texts == nil {
		return ""
	}
	return fmt.Sprintf("The cast or expression in %s stops %s. Use the bare column, or store the value. ",
		listed(texts), stops)
}
