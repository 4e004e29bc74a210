package engine

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// rewrite is an UPDATE or a DELETE. Parts never change, so it runs in two passes: the
// first reads only what the condition needs and finds the parts that are hit, and the
// second writes those parts again. Both use one query, whose rows are
//
//	the table's columns afterwards | the number of the row's part | whether the row is hit
type rewrite struct {
	bind    func(storage.Table) (*bind.Plan, error)
	deletes bool
}

func (s *statement) planUpdate(node *ast.Update) (*change, error) {
	bind := func(table storage.Table) (*bind.Plan, error) { return s.binder.Update(node, table) }
	return s.planRewrite("UPDATE", node.Table.TableName, &rewrite{bind: bind})
}

func (s *statement) planDelete(node *ast.Delete) (*change, error) {
	bind := func(table storage.Table) (*bind.Plan, error) { return s.binder.Delete(node, table) }
	return s.planRewrite("DELETE", node.Table.TableName, &rewrite{bind: bind, deletes: true})
}

func (s *statement) planRewrite(tag string, name ast.TableName, r *rewrite) (*change, error) {
	table, err := s.target(name)
	if err != nil {
		return nil, err
	}
	c := &change{tag: tag, table: table, rewrite: r}
	c.query, err = s.bound(s.bindOver(c, table.Parts))
	return c, err
}

func (s *statement) bindOver(c *change, parts []*catalog.Part) (*bind.Plan, error) {
	numbered, err := s.tx.catalogOf(c.table.Name.Schema).Numbered(c.table, parts)
	if err != nil {
		return nil, err
	}
	plan, err := c.rewrite.bind(numbered)
	if err == nil {
		plan.Output[len(c.table.Columns)].Name = "part" // For EXPLAIN, now that no SQL can refer to it.
	}
	return plan, err
}

// narrow is the first pass. It returns the parts to replace, and leaves c's query reading only those.
func (s *statement) narrow(c *change) ([]*catalog.Part, error) {
	parts := c.table.Parts
	// A volatile condition could hit other rows the second time.
	if !isVolatile(c.query.Root) {
		var err error
		if parts, err = s.hitParts(c); err != nil {
			return nil, err
		}
	}
	plan, err := s.bindOver(c, parts)
	if err != nil {
		return nil, err
	}
	c.query = s.byBucket(plan.Query, c.table.Definition)
	return parts, nil
}

func (s *statement) hitParts(c *change) ([]*catalog.Part, error) {
	extra := c.query.Output[len(c.table.Columns):]
	hitRows := &logical.Filter{Input: c.query.Root, Conditions: []expr.Expr{extra[1]}}
	execution, err := s.start(logical.Query{Root: hitRows, Output: extra[:1], Names: []string{"part"}})
	if err != nil {
		return nil, err
	}
	defer execution.Close()
	byTask, err := eachPartition(execution, func(_ *lineage.Task, rows partitionRows) (vector.Bitmap, error) {
		hit := vector.NewBitmap(len(c.table.Parts))
		return hit, rows(func(batch *vector.Batch) error {
			numbers := batch.Columns[0].Ints()
			for _, row := range batch.Rows() {
				hit.Set(int(numbers[row]))
			}
			return nil
		})
	})
	var parts []*catalog.Part
	for number, part := range c.table.Parts {
		if slices.ContainsFunc(byTask, func(hit vector.Bitmap) bool { return hit.Get(number) }) {
			parts = append(parts, part)
		}
	}
	return parts, err
}

// survivors returns the rows of a batch that are to be stored, and the number that were hit.
func (r *rewrite) survivors(batch *vector.Batch, scratch *[]int32) (*vector.Batch, int) {
	width := len(batch.Columns) - 2
	hit, missed := batch.Columns[width+1].Bools(), 0
	*scratch = vector.Resize(*scratch, batch.Len)
	for _, row := range batch.Rows() {
		(*scratch)[missed] = row
		missed += vector.Count(!hit[row])
	}
	stored := &vector.Batch{Columns: batch.Columns[:width], Len: batch.Len, Sel: batch.Sel}
	if r.deletes {
		stored.Sel = (*scratch)[:missed]
	}
	return stored, batch.Count() - missed
}

// isVolatile reports whether a bound plan, with its subqueries and CTEs, calls a volatile function.
func isVolatile(root logical.Node) bool {
	volatile := false
	pending, seen := []logical.Node{root}, map[*logical.CTE]bool{}
	enter := func(e expr.Expr) bool {
		if subquery, ok := e.(*logical.Subquery); ok {
			pending = append(pending, subquery.Plan)
		}
		return false
	}
	for i := 0; i < len(pending) && !volatile; i++ {
		logical.Walk(pending[i], func(node logical.Node) {
			if read, ok := node.(*logical.CTERead); ok && !seen[read.CTE] {
				seen[read.CTE], pending = true, append(pending, read.CTE.Plan)
			}
			for _, e := range logical.Expressions(node) {
				expr.Any(e, enter)
				volatile = volatile || expr.IsVolatile(e)
			}
		})
	}
	return volatile
}
