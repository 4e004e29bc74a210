package ddl

import (
	"cmp"
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (e Executor) createSequence(node *ast.CreateSequence) error {
	name, err := e.newName(node.Name, node.Temp)
	if err != nil {
		return err
	}
	if _, proceed, err := e.claim(name, ast.Sequence, node.Create); !proceed {
		return err
	}
	sequence := catalog.Sequence{Bits: 64}
	if err := e.configure(&sequence, node.SequenceOptions); err != nil {
		return err
	}
	created := e.addSequence(name, sequence, e.newAccess(name.Schema, catalog.SequenceKind))
	return e.alterSequence(created, node.SequenceOptions)
}

func (e Executor) addSequence(name catalog.Name, sequence catalog.Sequence, access catalog.Access) *catalog.Relation {
	bigint := types.Of(types.Int8)
	return e.Names.Tx.CatalogOf(name.Schema).Create(catalog.Definition{
		Name: name, Kind: catalog.SequenceKind, Access: access, Sequence: &sequence,
		Columns: catalog.ColumnsOf([]storage.Column{
			{Name: "last_value", Type: bigint, NotNull: true}, {Name: "log_cnt", Type: bigint, NotNull: true},
			{Name: "is_called", Type: types.Of(types.Bool), NotNull: true},
		}),
	})
}

func rangeOf(bits int) (least, greatest int64) { return -1 << (bits - 1), math.MaxInt64 >> (64 - bits) }

// configure applies options to a sequence. A new one, which has no Increment, gets the defaults of those not given.
func (e Executor) configure(s *catalog.Sequence, options ast.SequenceOptions) error {
	isNew := s.Increment == 0
	wasLeast, wasGreatest := rangeOf(s.Bits)
	if options.Type != nil {
		t, err := e.Binder.Type(options.Type)
		if err != nil || !t.IsInteger() {
			return cmp.Or[error](err,
				sqlerr.New(sqlerr.InvalidParameterValue, "sequence type must be smallint, integer, or bigint"))
		}
		s.Bits = t.Kind.Bits()
	}
	set := func(name string, field *int64, resets bool, standard int64) {
		if value, isGiven := options.Numbers[name]; value != nil {
			*field = *value
		} else if isGiven || isNew || resets {
			*field = standard
		}
	}
	set("increment", &s.Increment, false, 1)
	set("cache", &s.Cache, false, 1)
	least, greatest := rangeOf(s.Bits)
	first := &s.Min
	if s.Increment > 0 {
		set("minvalue", &s.Min, false, 1)
		set("maxvalue", &s.Max, options.Type != nil && s.Max == wasGreatest, greatest)
	} else {
		set("minvalue", &s.Min, options.Type != nil && s.Min == wasLeast, least)
		set("maxvalue", &s.Max, false, -1)
		first = &s.Max
	}
	set("start", &s.Start, false, *first)
	s.Cycles = *cmp.Or(options.Cycles, &s.Cycles)
	switch {
	case s.Increment == 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "INCREMENT must not be zero")
	case s.Min < least || s.Max > greatest:
		return sqlerr.New(sqlerr.InvalidParameterValue,
			"MINVALUE (%d) or MAXVALUE (%d) is out of range for the sequence's type", s.Min, s.Max)
	case s.Min >= s.Max:
		return sqlerr.New(sqlerr.InvalidParameterValue, "MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case s.Cache < 1:
		return sqlerr.New(sqlerr.InvalidParameterValue, "CACHE (%d) must be greater than zero", s.Cache)
	}
	return checkWithin(s, "START", s.Start)
}

func checkWithin(s *catalog.Sequence, what string, value int64) error {
	if value < s.Min || value > s.Max {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s value (%d) must be from MINVALUE (%d) to MAXVALUE (%d)",
			what, value, s.Min, s.Max)
	}
	return nil
}

func (e Executor) alterSequence(relation *catalog.Relation, options ast.SequenceOptions) error {
	s, at := *relation.Sequence, relation.Counter.Position()
	if err := cmp.Or(e.configure(&s, options), e.setOwnedBy(relation, &s, options.OwnedBy)); err != nil {
		return err
	}
	relation = e.redefine(relation, func(d *catalog.Definition) { d.Sequence = &s })
	if value, restarts := options.Numbers["restart"]; restarts {
		at = catalog.Position{Last: *cmp.Or(value, &s.Start)}
		e.catalogOf(relation).Restart(relation, at)
	}
	return checkWithin(&s, "RESTART", at.Last)
}

// setOwnedBy applies OWNED BY, which is nil if it is absent.
func (e Executor) setOwnedBy(relation *catalog.Relation, s *catalog.Sequence, names []string) error {
	switch {
	case names == nil:
		return nil
	case s.IsIdentity:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change ownership of identity sequence")
	case len(names) == 0:
		s.OwnedBy, s.Field = 0, ""
		return nil
	case len(names) == 1 || len(names) > 4:
		return sqlerr.New(sqlerr.SyntaxError, "invalid OWNED BY option").
			WithHint("Specify OWNED BY table.column or OWNED BY NONE.")
	}
	parts := append([]string{"", ""}, names...)[len(names)-2:]
	f, err := e.Names.MustFind(ast.TableName{Catalog: parts[0], Schema: parts[1], Name: parts[2]})
	if err != nil {
		return err
	}
	table, err := f.Changeable(ast.Table)
	if err != nil {
		return err
	}
	if table.Owner != relation.Owner || table.Name.Schema != relation.Name.Schema {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"sequence must have same owner and schema as table it is linked to")
	}
	at, missing := position(table, parts[3])
	if missing != nil {
		return missing
	}
	s.OwnedBy, s.Field = table.ID, table.Columns[at].Field
	return nil
}

// ownedSequences returns those that belong to a table's columns.
func (e Executor) ownedSequences(table *catalog.Relation) (sequences []*catalog.Relation) {
	for _, object := range e.dependents(table.ID) {
		if relation := object.(*catalog.Relation); relation.Sequence != nil {
			sequences = append(sequences, relation)
		}
	}
	return sequences
}
