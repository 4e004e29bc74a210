package dml

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/scratch"
)

// private is the binder's catalog for SQL that the engine writes itself. That sees only the relations that it is given,
// needs no privilege, and is told of no key, since it may be checking one.
type private struct {
	*resolve.Resolver
	// tables are opened when they are named.
	tables map[string]*catalog.Relation
	others map[string]bind.Relation
	// target is what any change is of.
	target *catalog.Relation
	// isRewrite says that the target's rows are not new, and so need not pass what is NOT VALID.
	isRewrite bool
}

func (p *private) Relation(name ast.TableName) (bind.Relation, error) {
	table := p.tables[name.Name]
	if table == nil {
		return p.others[name.Name], nil
	}
	opened, err := p.Tx.CatalogOf(table.Name.Schema).ForCheck(table)
	return bind.Relation{Table: opened}, err
}

// Functions gives their bodies no more privileges than the owner of the table that calls them has.
func (p *private) Functions(schema, name string) ([]*bind.Function, error) {
	if p.target == nil {
		return p.Resolver.Functions(schema, name)
	}
	return p.FunctionsAs(p.target.Owner, schema, name)
}

func (p *private) Target(ast.TableName, bind.Ways) (*bind.Target, error) {
	target := p.TargetOf(p.target)
	target.Unreadable = nil
	target.Checks = slices.DeleteFunc(target.Checks, func(c bind.Check) bool {
		return p.isRewrite && p.target.Constraint(c.Name).NotValid
	})
	return target, nil
}

func (r *Runner) bindPrivate(text string, p *private) (*bind.Plan, error) {
	p.Resolver = r.Names
	binder := bind.Binder{Catalog: p, Objects: p, Env: r.Binder.Env}
	node, err := parse.ParseOne(text)
	var plan *bind.Plan
	if change, ok := node.(ast.Changing); ok {
		plan, err = binder.Change(change)
	} else if err == nil {
		plan, err = binder.Query(node.(*ast.Query))
	}
	return plan, sqlerr.Unplaced(err)
}

// firstRow runs a query, and returns its first row as an error's detail shows one. It is empty if there is none.
func (r *Runner) firstRow(purpose, query string, p *private) (string, error) {
	bound, err := r.bindPrivate(query+" LIMIT 1", p)
	if err != nil {
		return "", err
	}
	rows := scratch.New("any violation", bound.Columns())
	rows.Charge(r.Names.Session.Shared.Memory)
	defer rows.Free()
	_, err = r.Execute(Plan{Query: logical.Into(rows, bound.Query), IsLocal: true, Purpose: purpose})
	if err != nil || rows.Rows() == 0 {
		return "", err
	}
	batch, err := rows.Stream().Next()
	if err != nil {
		return "", err
	}
	texts := make([]string, len(batch.Columns))
	for i, column := range batch.Columns {
		if texts[i] = "null"; !column.IsNull(0) {
			texts[i] = string(types.AppendText(nil, column.Type, column.Value(0), r.Binder.Env.Zone))
		}
	}
	return "(" + strings.Join(texts, ", ") + ")", nil
}

// changePrivately runs a change, and leaves its sequels to the caller.
func (r *Runner) changePrivately(purpose, text string, p *private) error {
	// What a table's owner has defined runs with that owner's rights. What ALTER TABLE says is the statement's own.
	if !p.isRewrite || p.target.View != nil {
		defer r.ActAs(p.target.Owner)()
	}
	plan, err := r.own(r.bindPrivate(text, p))
	if err == nil {
		err = r.runSteps()
	}
	if plan.IsLocal, plan.Purpose = true, purpose; err == nil {
		_, err = r.execute(plan)
	}
	return err
}

// each fills a format in for each place in some lists, whose items are $1, $2 and so on, and joins the texts.
func each(format, separator string, lists ...[]string) string {
	texts := make([]string, len(lists[0]))
	for i := range texts {
		pairs := make([]string, 0, 2*len(lists))
		for j, list := range lists {
			pairs = append(pairs, "$"+strconv.Itoa(j+1), list[i])
		}
		texts[i] = strings.NewReplacer(pairs...).Replace(format)
	}
	return strings.Join(texts, separator)
}

// numbered returns the names k0, k1 and so on for some numbers.
func numbered(numbers ...int) []string {
	names := make([]string, len(numbers))
	for i, number := range numbers {
		names[i] = "k" + strconv.Itoa(number)
	}
	return names
}
