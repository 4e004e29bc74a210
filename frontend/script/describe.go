package script

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
)

const (
	relations    = ` FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE `
	relationKind = `CASE c.relkind WHEN 'r' THEN 'table' WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'
		WHEN 'i' THEN 'index' WHEN 'S' THEN 'sequence' END`
	ownSchemas = `n.nspname NOT IN ('pg_catalog', 'information_schema', 'pg_toast')`
)

func listCommands() []command {
	list := func(name, help, kinds string) command {
		return command{names: name + " " + name + "+", usage: `\` + name + "[+] [PATTERN]", help: help, most: 1,
			run: func(p *pass, c call) error { return p.listRelations(c, kinds) }}
	}
	return []command{
		list("dt", "list the tables", "'r'"), list("dv", "list the views", "'v'"),
		list("dm", "list the materialized views", "'m'"), list("di", "list the indexes", "'i'"),
		list("ds", "list the sequences", "'S'"),
		{names: "dn", usage: `\dn [PATTERN]`, help: "list the schemas", run: (*pass).listSchemas, most: 1},
		{names: "du dg", usage: `\du [PATTERN]`, help: "list the roles", run: (*pass).listRoles, most: 1},
	}
}

// patternPart is a quoted part of a pattern, or one character.
var patternPart = regexp.MustCompile(`(?s)"(?:[^"]|"")*"|.`)

// matching returns a condition on each name that a pattern has between its dots. The wildcards are * and ?, and
// case counts only in quotes, since a file may give a table any name.
func matching(pattern string) (conditions []string) {
	operator, expression := " ~* ", ""
	for _, part := range patternPart.FindAllString(pattern+".", -1) {
		switch {
		case part == ".":
			conditions = append(conditions, operator+parse.QuoteLiteral("^"+expression+"$"))
			operator, expression = " ~* ", ""
		case part == "*":
			expression += ".*"
		case part == "?":
			expression += "."
		case len(part) > 1 && part[0] == '"':
			operator = " ~ "
			expression += regexp.QuoteMeta(strings.ReplaceAll(part[1:len(part)-1], `""`, `"`))
		default:
			expression += regexp.QuoteMeta(part)
		}
	}
	return conditions
}

// relationsMatching returns the condition for the relations that a pattern names, or for all of the user's.
func relationsMatching(pattern string) string {
	const visible = "pg_catalog.pg_table_is_visible(c.oid) AND "
	switch names := matching(pattern); {
	case pattern == "":
		return visible + ownSchemas
	case len(names) == 1:
		return visible + "c.relname" + names[0]
	default:
		return "n.nspname" + names[len(names)-2] + " AND c.relname" + names[len(names)-1]
	}
}

func (p *pass) listRelations(c call, kinds string) error {
	sql := `SELECT n.nspname AS "Schema", c.relname AS "Name", ` + relationKind + ` AS "Type",
		pg_catalog.pg_get_userbyid(c.relowner) AS "Owner"`
	if strings.HasSuffix(c.name, "+") {
		sql += `, pg_catalog.pg_size_pretty(pg_catalog.pg_table_size(c.oid)) AS "Size",
			pg_catalog.obj_description(c.oid, 'pg_class') AS "Description"`
	}
	return p.show(p.style, sql+relations+"c.relkind IN ("+kinds+") AND "+relationsMatching(c.word(0))+" ORDER BY 1, 2")
}

func (p *pass) listSchemas(c call) error {
	condition := ownSchemas + " AND n.nspname !~ '^pg_'"
	if c.word(0) != "" {
		condition = "n.nspname" + matching(c.word(0))[0]
	}
	return p.show(p.style, `SELECT n.nspname AS "Name", pg_catalog.pg_get_userbyid(n.nspowner) AS "Owner"
		FROM pg_catalog.pg_namespace n WHERE `+condition+" ORDER BY 1")
}

func (p *pass) listRoles(c call) error {
	condition := "rolname !~ '^pg_'"
	if c.word(0) != "" {
		condition = "rolname" + matching(c.word(0))[0]
	}
	return p.show(p.style, `SELECT rolname AS "Role name", rolsuper AS "Superuser", rolcanlogin AS "Can log in"
		FROM pg_catalog.pg_roles WHERE `+condition+" ORDER BY 1")
}

func (p *pass) describe(c call) error {
	if c.word(0) == "" {
		return p.listRelations(c, "'r', 'v', 'm', 'S'")
	}
	found, err := p.ask("SELECT c.oid, " + relationKind + ", n.nspname || '.' || c.relname" + relations +
		relationsMatching(c.word(0)) + " ORDER BY 3")
	if err == nil && len(found) == 0 {
		return sqlerr.New(sqlerr.UndefinedTable, "no relation is named %q", c.word(0))
	}
	for i := 0; i < len(found) && err == nil; i++ {
		err = p.describeOne(*found[i][0], *found[i][1], *found[i][2], strings.HasSuffix(c.name, "+"))
	}
	return err
}

// details are the sections below a relation's columns. Each query takes its OID.
var details = []struct {
	heading, sql string
	isFurther    bool
}{
	{heading: "Indexes:", sql: `SELECT pg_catalog.pg_get_indexdef(indexrelid) FROM pg_catalog.pg_index
		WHERE %[1]s IN (indrelid, indexrelid)
		AND indexrelid NOT IN (SELECT conindid FROM pg_catalog.pg_constraint WHERE conrelid = %[1]s) ORDER BY 1`},
	{heading: "Constraints:", sql: `SELECT '"' || conname || '" ' || pg_catalog.pg_get_constraintdef(oid)
		FROM pg_catalog.pg_constraint WHERE conrelid = %s ORDER BY contype <> 'p', 1`},
	{heading: "Referenced by:", sql: `SELECT 'TABLE ' || conrelid::regclass::text || ' CONSTRAINT "' || conname || '" '
		|| pg_catalog.pg_get_constraintdef(oid) FROM pg_catalog.pg_constraint WHERE confrelid = %s ORDER BY 1`},
	{heading: "View definition:", isFurther: true, sql: `SELECT pg_catalog.pg_get_viewdef(oid)
		FROM pg_catalog.pg_class WHERE oid = %s AND relkind IN ('v', 'm')`},
}

func (p *pass) describeOne(oid, kind, name string, isFull bool) error {
	sql := `SELECT a.attname AS "Column", pg_catalog.format_type(a.atttypid, a.atttypmod) AS "Type",
		CASE WHEN a.attnotnull THEN 'not null' ELSE '' END AS "Nullable",
		CASE WHEN a.attidentity = 'a' THEN 'generated always as identity'
			WHEN a.attidentity = 'd' THEN 'generated by default as identity'
			WHEN a.attgenerated = 's' THEN 'generated always as (' || pg_catalog.pg_get_expr(d.adbin, d.adrelid) || ')'
			ELSE coalesce(pg_catalog.pg_get_expr(d.adbin, d.adrelid), '') END AS "Default"`
	if isFull {
		sql += `, coalesce(pg_catalog.col_description(a.attrelid, a.attnum), '') AS "Description"`
	}
	sql += ` FROM pg_catalog.pg_attribute a
		LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
		WHERE a.attrelid = ` + oid + ` AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`
	style := output.Style{Format: p.style.Format, OmitsCount: true}
	if style.Format != output.Table { // A program reads this, and wants only the columns.
		return p.show(style, sql)
	}
	fmt.Fprintf(p.out, "%s \"%s\"\n", strings.ToUpper(kind[:1])+kind[1:], display.Printable(name))
	if err := p.show(style, sql); err != nil {
		return err
	}
	for _, section := range details {
		if section.isFurther && !isFull {
			continue
		}
		rows, err := p.ask(fmt.Sprintf(section.sql, oid))
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			fmt.Fprintln(p.out, section.heading)
		}
		for _, row := range rows {
			for line := range strings.SplitSeq(*row[0], "\n") {
				fmt.Fprintln(p.out, "   ", display.Printable(line))
			}
		}
	}
	fmt.Fprintln(p.out)
	return nil
}

// show prints all rows of a query of the catalog.
func (p *pass) show(style output.Style, sql string) error {
	return p.inquire(sql, func(result *engine.Result) error {
		return style.Print(p.out.Writer, result, p.session.Settings().Locale)
	})
}

func (p *pass) ask(sql string) (rows [][]*string, err error) {
	err = p.inquire(sql, func(result *engine.Result) (err error) {
		rows, err = output.Texts(result, p.session.Settings().Locale, math.MaxInt)
		return err
	})
	return rows, err
}

func (p *pass) inquire(sql string, use func(*engine.Result) error) error {
	if err := p.session.Run(p.ctx, sql, use); err != nil {
		placeless := *sqlerr.From(err)
		placeless.Position = 0
		return &placeless
	}
	return nil
}
