package introspect

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func definitions() []function.Def {
	return []function.Def{
		{Name: "pg_get_viewdef", Doc: "Gives a view's query as it was written, with today's names.",
			Example: "pg_get_viewdef('pg_views') LIKE ' SELECT %'", Gives: "t",
			Forms: asking(viewDefinition,
				"oid -> text", "oid, bool -> text", "oid, int4 -> text", "text -> text", "text, bool -> text")},
		{Name: "pg_get_indexdef", Doc: "Gives the statement that creates an index, or one of its columns.",
			Example: "pg_get_indexdef(0)", Gives: "NULL",
			Forms: asking(indexDefinition, "oid -> text", "oid, int4, bool -> text")},
		{Name: "pg_get_constraintdef", Doc: "Gives a constraint as `ADD CONSTRAINT` takes it.",
			Example: "pg_get_constraintdef(0)", Gives: "NULL",
			Forms: asking(func(c *call) (string, error) {
				return nullIfEmpty(c.ConstraintDefinition(uint32(c.integer(0)), c.flag(1)))
			}, "oid -> text", "oid, bool -> text")},
		{Name: "pg_get_expr", Doc: "Gives an expression that the catalog holds; with true, with fewer parentheses.",
			Example: "pg_get_expr('(1 + 1)', 0, true)", Gives: "1 + 1",
			Forms: asking(expression, "text, oid -> text", "text, oid, bool -> text")},
		{Name: "pg_get_serial_sequence", Doc: "Names the sequence of a serial or identity column.",
			Example: "pg_get_serial_sequence('pg_class', 'oid')", Gives: "NULL",
			Forms: asking(serialSequence, "text, text -> text")},
		{Name: "pg_get_function_arguments",
			Doc:     "Lists a function's argument types.",
			Example: "pg_get_function_arguments('repeat'::regproc)", Gives: "text, integer",
			Forms: describing(types.RegProc,
				func(o function.Object) (string, error) { return o.Arguments, nil }, "oid -> text")},
		{Name: "pg_get_function_identity_arguments", Doc: "Lists them without their defaults.",
			Example: "pg_get_function_identity_arguments('repeat'::regproc)", Gives: "text, integer",
			Forms: describing(types.RegProc,
				func(o function.Object) (string, error) { return o.Identity, nil }, "oid -> text")},
		{Name: "pg_get_functiondef", Doc: "Gives the statement that creates a function.",
			Example: "pg_get_functiondef('repeat'::regproc)", Gives: "NULL",
			Forms: describing(types.RegProc,
				func(o function.Object) (string, error) { return nullIfEmpty(o.Definition) }, "oid -> text")},
		{Name: "pg_get_function_result", Doc: "Names a function's result type.",
			Example: "pg_get_function_result('repeat'::regproc)", Gives: "text",
			Forms: describing(types.RegProc,
				func(o function.Object) (string, error) { return o.Result, nil }, "oid -> text")},
		{Name: "pg_relation_is_updatable", Doc: "Gives 28 for a relation whose rows can be changed, and otherwise 0.",
			Example: "pg_relation_is_updatable('pg_class', false)", Gives: "0",
			Forms: describing(types.RegClass, changeableBy, "regclass, bool -> int4")},
		{Name: "pg_options_to_table", Doc: "Splits options such as `reloptions` into names and values.",
			Example: "option_value FROM pg_options_to_table('{buckets=8}')", Gives: "8",
			Forms: forms{function.Listing("text[] -> option_name text, option_value text", 1,
				func() function.Lister { return listOptions })}},
	}
}

func viewDefinition(c *call) (string, error) {
	oid, err := c.oidOf(types.RegClass, 0)
	if err != nil {
		return "", err
	}
	return nullIfEmpty(c.ViewDefinition(oid))
}

func indexDefinition(c *call) (string, error) {
	column := 0
	if len(c.args) > 1 {
		column = int(c.integer(1))
	}
	oid := uint32(c.integer(0))
	text := c.IndexDefinition(oid, column, c.flag(2))
	if text == "" && c.IndexDefinition(oid, 1, false) == "" {
		return "", function.ErrNull
	}
	return text, nil
}

func expression(c *call) (string, error) {
	if c.flag(2) {
		return c.PrettyExpression(c.text(0), uint32(c.integer(1))), nil
	}
	return c.text(0), nil
}

// columnOf returns the number of the column that an argument names.
func (c *call) columnOf(table function.Object, arg int) (int, error) {
	if at := slices.Index(table.Columns(), c.text(arg)); at >= 0 {
		return at + 1, nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist",
		c.text(arg), table.Bare)
}

func serialSequence(c *call) (string, error) {
	oid, err := c.oidOf(types.RegClass, 0)
	if err != nil {
		return "", err
	}
	table, _ := c.Object(types.RegClass, oid)
	column, err := c.columnOf(table, 1)
	if err != nil {
		return "", err
	}
	return nullIfEmpty(c.OwnedSequence(oid, column))
}

func changeableBy(relation function.Object) (int64, error) {
	const update, insert, remove = 4, 8, 16
	if relation.Writable {
		return update | insert | remove, nil
	}
	return 0, nil
}

func listOptions(out, args []*vector.Vector, row int) error {
	for _, option := range types.Elements(args[0].Type, args[0].Borrow(row).Bytes) {
		name, value, hasValue := strings.Cut(option.Bytes, "=")
		out[0].AppendValue(types.Value{Bytes: name, Null: option.Null})
		out[1].AppendValue(types.Value{Bytes: value, Null: !hasValue})
	}
	return nil
}

func comments() []function.Def {
	return []function.Def{
		{Name: "obj_description", Doc: "Gives the comment on an object, by its OID and the table that lists it.",
			Example: "obj_description(2200, 'pg_namespace')", Gives: "standard public schema",
			Forms: asking(commentIn(function.RelationClass, function.SchemaClass, function.TypeClass,
				function.FunctionClass, function.ConstraintClass), "oid -> text", "oid, name -> text")},
		{Name: "shobj_description", Doc: "Gives that on a role or the database.",
			Example: "shobj_description(10, 'pg_authid')", Gives: "NULL",
			Forms: asking(commentIn(function.RoleClass, function.DatabaseClass), "oid, name -> text")},
		{Name: "col_description", Doc: "Gives that on a column, by its number.",
			Example: "col_description(1259, 1)", Gives: "NULL",
			Forms: asking(func(c *call) (string, error) {
				return nullIfEmpty(c.Comment(function.RelationClass, uint32(c.integer(0)), int(c.integer(1))))
			}, "oid, int4 -> text")},
	}
}

// commentIn looks in the class that a call names, if that is among some, or else in each of them.
func commentIn(classes ...function.Class) func(*call) (string, error) {
	return func(c *call) (string, error) {
		for _, class := range classes {
			if len(c.args) > 1 && function.Class(c.text(1)) != class {
				continue
			}
			if comment := c.Comment(class, uint32(c.integer(0)), 0); comment != "" {
				return comment, nil
			}
		}
		return "", function.ErrNull
	}
}
