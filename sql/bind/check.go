package bind

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// enforce makes the statement fail at the first row that breaks NOT NULL or a CHECK constraint.
func (w *writing) enforce(row []*expr.Column) {
	var faults []*sqlerr.Error
	broken := &expr.Case{Else: integer(0, intType)}
	when := func(condition expr.Expr, fault *sqlerr.Error, constraint string) {
		faults = append(faults, fault.Of(w.Target.Schema, w.Target.Name, constraint))
		broken.Whens = append(broken.Whens, expr.When{
			Condition: condition, Result: integer(int64(len(faults)), intType),
		})
	}
	if w.keep != nil {
		broken.Whens = append(broken.Whens, expr.When{Condition: &expr.Not{Arg: w.keep}, Result: broken.Else})
	}
	for i, column := range w.Target.Columns {
		if column.NotNull {
			when(&expr.IsNull{Arg: row[i]}, storage.NullViolation(w.Target.Name, column.Name), "")
		}
	}
	for _, c := range w.Target.Checks {
		when(&expr.Not{Arg: w.over(row, InCheck, c.Text, storage.Column{})}, sqlerr.New(sqlerr.CheckViolation,
			`new row for relation "%s" violates check constraint "%s"`, w.Target.Name, c.Name), c.Name)
	}
	if faults == nil {
		return
	}
	args := []expr.Expr{broken}
	if !w.Target.HidesRows {
		args = append(args, expr.Refs(row)...)
	}
	// Being volatile keeps it where it is in the plan.
	w.node = filtered(w.node, &expr.Call{Args: args, Func: &function.Scalar{
		Name: "enforce", Args: expr.Types(args), Result: boolType, Nulls: function.NullsSeen, Volatile: true,
		New: func(env *function.Env) function.Kernel { return raising(faults, env) },
	}})
}

// raising returns a kernel that gives true, unless its first argument is the number of a fault. The others are the row.
func raising(faults []*sqlerr.Error, env *function.Env) function.Kernel {
	const maxShownBytes = 64
	return func(out *vector.Vector, args []*vector.Vector) error {
		row := slices.IndexFunc(args[0].Ints()[:out.Len], func(fault int64) bool { return fault != 0 })
		if row < 0 {
			out.Fill(expr.True.Value, out.Len)
			return nil
		}
		shown := mapped(args[1:], func(column *vector.Vector) string {
			if column.IsNull(row) {
				return "null"
			}
			text := string(types.AppendText(nil, column.Type, column.Borrow(row), env.Zone))
			if len(text) > maxShownBytes {
				text = strings.ToValidUTF8(text[:maxShownBytes], "") + "..."
			}
			return text
		})
		fault := faults[args[0].Ints()[row]-1]
		if shown != nil {
			fault = fault.WithDetail("Failing row contains (%s).", strings.Join(shown, ", "))
		}
		return fault
	}
}
