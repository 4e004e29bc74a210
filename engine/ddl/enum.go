package ddl

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

const (
	// labelSpacing is how far apart the keys of new labels lie. One that is added between two takes the middle.
	labelSpacing = 1 << 48
	maxLabels    = 10_000
)

func (e Executor) createEnum(node *ast.CreateEnum) error {
	name, err := e.newName(node.Name, false)
	if err == nil && name.Schema == catalog.TempSchema {
		err = sqlerr.Unsupported("a temporary type")
	}
	if err == nil {
		err = e.checkFree(name, ast.Type)
	}
	var labels []types.Label
	for i := 0; i < len(node.Labels) && err == nil; i++ {
		labels, err = withLabel(labels, i, node.Labels[i], sqlerr.UniqueViolation)
	}
	if err == nil {
		e.stored().Put(catalog.NewEnum(e.stored().NewID(), name, catalog.Access{Owner: e.Names.Role()}, labels))
	}
	return err
}

func findLabel(labels []types.Label, text string) int {
	return slices.IndexFunc(labels, func(label types.Label) bool { return label.Text == text })
}

// checkLabel refuses a text for a new label. Taken is the code for one that is in use.
func checkLabel(labels []types.Label, text string, taken sqlerr.Code) error {
	if len(text) > maxNameBytes {
		return sqlerr.New(sqlerr.InvalidName, "invalid enum label \"%s\"", text).
			WithDetail("Labels must be %d bytes or less.", maxNameBytes)
	}
	if findLabel(labels, text) >= 0 {
		return sqlerr.New(taken, "enum label \"%s\" already exists", text)
	}
	return nil
}

// withLabel inserts a label at a place, in place.
func withLabel(labels []types.Label, at int, text string, taken sqlerr.Code) ([]types.Label, error) {
	var key int64
	switch {
	case len(labels) == 0:
	case at == 0:
		key = labels[0].Key - labelSpacing
	case at == len(labels):
		key = labels[at-1].Key + labelSpacing
	default:
		key = labels[at-1].Key + (labels[at].Key-labels[at-1].Key)/2
	}
	if len(labels) == maxLabels || at > 0 && key == labels[at-1].Key {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "the enum has no room for label \"%s\"", text).
			WithHint("An enum has at most %d labels, and a gap between two can be halved 48 times.", maxLabels)
	}
	if err := checkLabel(labels, text, taken); err != nil {
		return nil, err
	}
	return slices.Insert(labels, at, types.Label{Key: key, Text: strings.Clone(text)}), nil
}

func (e Executor) alterEnum(enum *catalog.Enum, action ast.Action) (err error) {
	name, labels := catalog.NameOf(enum), slices.Clone(enum.Labels.All())
	existing := func(text string) int {
		at := findLabel(labels, text)
		if at < 0 {
			err = sqlerr.New(sqlerr.InvalidParameterValue, "\"%s\" is not an existing enum label", text)
		}
		return at
	}
	switch action := action.(type) {
	case *ast.AddLabel:
		at := len(labels)
		if findLabel(labels, action.Label) >= 0 {
			return e.Excuse(sqlerr.From(checkLabel(labels, action.Label, sqlerr.DuplicateObject)), action.IfNotExists)
		} else if action.Neighbour != nil {
			at = existing(*action.Neighbour) + vector.Count(!action.Before)
		}
		if err == nil {
			labels, err = withLabel(labels, at, action.Label, sqlerr.DuplicateObject)
		}
	case *ast.AddColumn, *ast.DropPart:
		err = sqlerr.New(sqlerr.WrongObjectType, "%s is not a composite type", name.Name)
	case *ast.Rename:
		if action.Column != "" {
			err = sqlerr.New(sqlerr.WrongObjectType, "%s is not a composite type", name.Name)
		} else if action.Label == nil {
			name.Name = action.To
			err = e.checkFree(name, ast.Type)
		} else if at := existing(*action.Label); err == nil {
			err = checkLabel(labels, action.To, sqlerr.DuplicateObject)
			labels[at].Text = action.To
		}
	case *ast.SetSchema:
		if name, err = e.movedName(name, action.Schema); err == nil && name != catalog.NameOf(enum) {
			err = e.checkFree(name, ast.Type)
		}
	}
	if err == nil {
		e.replaceEnum(enum, name, labels)
	}
	return err
}

// replaceEnum gives a type another name or other labels, also in the columns that have it.
func (e Executor) replaceEnum(old *catalog.Enum, name catalog.Name, labels []types.Label) {
	e.stored().Put(catalog.NewEnum(old.ID, name, old.Access, labels))
	e.renewColumns(e.dependents(old.ID))
	// A commit checks its keys again by the names that its own snapshot has.
	namesIt := func(index catalog.Index) bool { return index.Unique && slices.Contains(index.Objects(), old.ID) }
	for _, table := range e.dependentRelations(old.ID) {
		if slices.ContainsFunc(table.Indexes, namesIt) {
			e.reshape(table, func(*catalog.Definition) {})
		}
	}
}

// RenewTemporary gives temporary relations the labels and names that other sessions have given their types.
func (e Executor) RenewTemporary() {
	temp := e.Names.Tx.Temp.Peek()
	for _, id := range temp.Needed() {
		if e.stored().View().Object(id) != nil {
			e.renewColumns(temp.Dependents(id))
		}
	}
}

func (e Executor) renewColumns(relations []catalog.Object) {
	renewed := func(t types.Type) types.Type { return e.Names.Tx.Temp.Peek().Renewed(e.stored().View().Renewed(t)) }
	isStale := func(column catalog.Column) bool { return renewed(column.Type) != column.Type }
	for _, relation := range relationsAmong(relations) {
		if slices.ContainsFunc(relation.Columns, isStale) {
			e.redefine(relation, func(d *catalog.Definition) {
				for i, column := range d.Columns {
					d.Columns[i].Type = renewed(column.Type)
				}
			})
		}
	}
}
