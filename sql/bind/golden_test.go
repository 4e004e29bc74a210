package bind_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/bind"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// TestGolden binds each statement in testdata. A record is a line of SQL, then what it gives: a
// plan in the .plan files, and only the result's columns or the error in the .txt files.
func TestGolden(t *testing.T) {
	binder := newBinder(t, schema)
	binder.Describe = true
	paths, err := filepath.Glob("testdata/*")
	if err != nil || len(paths) == 0 {
		t.Fatal("no test data", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var records []string
			for want := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
				text, _, _ := strings.Cut(want, "\n")
				got := text + "\n" + strings.TrimSuffix(outcome(t, binder, text, filepath.Ext(path) == ".plan"), "\n")
				if records = append(records, got); got != want && !*update {
					t.Errorf("got:\n%s\nwant:\n%s", got, want)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(records, "\n\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func outcome(t *testing.T, binder bind.Binder, text string, withPlan bool) string {
	plan, err := bindText(binder, text)
	if err != nil {
		return report(text, sqlerr.From(err))
	}
	checkPlan(t, text, plan)
	var columns []string
	for i, column := range plan.Output {
		columns = append(columns, plan.Names[i]+" "+column.Of.String())
	}
	out := "=> " + strings.Join(columns, ", ") + "\n"
	if len(plan.ParamTypes) > 0 {
		out += "$: " + expr.List(plan.ParamTypes) + "\n"
	}
	for _, warning := range plan.Warnings {
		out += report(text, warning)
	}
	if withPlan {
		out += logical.Format(plan.Root)
	}
	return out
}

func report(text string, err *sqlerr.Error) string {
	out := fmt.Sprintf("%s %s\n", err.Code, err.Message)
	if err.Position > 0 {
		out = strings.Repeat(" ", min(err.Position-1, len(text))) + "^\n" + out
	}
	if err.Hint != "" {
		out += "HINT " + err.Hint + "\n"
	}
	return out
}

// checkPlan checks that every column is read where something gives it, and that types agree.
func checkPlan(t *testing.T, text string, plan *bind.Plan) {
	t.Helper()
	c := checker{t, text}
	c.node(plan.Root, nil)
	c.given(plan.Output, plan.Root.Columns())
}

type checker struct {
	t    *testing.T
	text string
}

func (c checker) given(read, available []*expr.Column) {
	for _, column := range read {
		if !slices.Contains(available, column) {
			c.t.Errorf("%s\nnothing gives column %s", c.text, column)
		}
	}
}

func (c checker) node(n logical.Node, outer []*expr.Column) {
	var input []*expr.Column
	for i, child := range logical.Inputs(n) {
		if join, ok := n.(*logical.Join); ok && join.Lateral && i == 1 {
			c.node(child, slices.Concat(outer, input))
		} else {
			c.node(child, outer)
		}
		input = append(input, child.Columns()...)
	}
	switch n := n.(type) {
	case *logical.CTERead:
		c.node(n.CTE.Plan, nil)
		c.given(n.From, n.CTE.Plan.Columns())
	case *logical.UnionAll:
		for i, from := range n.From {
			if c.given(from, n.Inputs[i].Columns()); !slices.Equal(expr.Types(from), expr.Types(n.Output)) {
				c.t.Errorf("%s\nthe types of a union differ", c.text)
			}
		}
	case *logical.Window:
		c.given(n.PartitionBy, input)
		for _, call := range n.Calls {
			c.given(call.Args, input)
		}
	}
	for i, column := range n.Columns() {
		if slices.Contains(outer, column) || slices.Index(n.Columns(), column) != i {
			c.t.Errorf("%s\ncolumn %s is given twice", c.text, column)
		}
	}
	for _, e := range logical.Expressions(n) {
		c.expr(e, slices.Concat(outer, input))
	}
}

func (c checker) expr(e expr.Expr, available []*expr.Column) {
	switch e := e.(type) {
	case *expr.Column:
		c.given([]*expr.Column{e}, available)
	case *logical.Subquery:
		c.node(e.Plan, available)
		available = slices.Concat(available, e.Plan.Columns())
	case *expr.Call:
		if !slices.Equal(expr.Types(e.Args), e.Func.Args) {
			c.t.Errorf("%s\nthe arguments of %s have other types", c.text, e)
		}
	case *expr.Compare:
		if !function.HeldAlike(e.Left.Type(), e.Right.Type()) {
			c.t.Errorf("%s\nthe operands of %s are not held alike", c.text, e)
		}
	}
	if e.Type().Kind == types.Unknown {
		c.t.Errorf("%s\n%s has no type", c.text, e)
	}
	for _, child := range e.Children() {
		c.expr(child, available)
	}
}
