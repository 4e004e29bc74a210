package engine

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// run is some numbers that a stream has had of a sequence, after so many others.
type run struct{ after, count, first, step int64 }

func (c *caller) Sequences() function.Sequences { return c }

// sequence finds one on which the session has any of some privileges. A command, unless it is empty, is to change it.
func (c *caller) sequence(oid uint32, anyOf catalog.Privileges, command string) (*catalog.Relation, error) {
	sequence, _ := c.objects.Object(catalog.IDOf(oid)).(*catalog.Relation)
	if sequence == nil || sequence.Sequence == nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "the relation with OID %d is not a sequence", oid)
	}
	held, _ := c.objects.Stored.Held(c.who.Current.Role, sequence.Access, anyOf)
	if table, _ := c.objects.Object(sequence.Sequence.OwnedBy).(*catalog.Relation); held == "" &&
		sequence.Sequence.IsIdentity && anyOf != catalog.Update {
		// An identity is a part of its table.
		held, _ = c.objects.Stored.Held(c.who.Current.Role, table.Access, catalog.Insert+catalog.Update)
	}
	switch {
	case held == "":
		return nil, resolve.Denied(ast.Sequence, sequence.Name.Name)
	case command != "" && c.settings.ReadOnly():
		return nil, dml.ReadOnly(command)
	}
	return sequence, nil
}

// Draw implements [function.Sequences].
func (c *caller) Draw(oid uint32, stream function.Stream, had int64, out []int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sequence, err := c.sequence(oid, catalog.Usage+catalog.Update, "nextval()")
	if c.drawn == nil {
		c.drawn = map[function.Stream][]run{}
	}
	for err == nil && len(out) > 0 {
		runs := c.drawn[stream]
		at, _ := slices.BinarySearchFunc(runs, had, func(r run, had int64) int {
			return cmp.Compare(r.after+r.count, had+1)
		})
		if at == len(runs) {
			err = c.drawMore(sequence, stream, had, len(out))
			continue
		}
		for r := runs[at]; had < r.after+r.count && len(out) > 0; had++ {
			out[0], out = r.first+(had-r.after)*r.step, out[1:]
		}
	}
	return err
}

func (c *caller) drawMore(sequence *catalog.Relation, stream function.Stream, had int64, n int) error {
	first, taken, err := c.tx.CatalogOf(sequence.Name.Schema).Advance(sequence, n)
	if err != nil {
		return err
	}
	r := run{had, int64(taken), first, sequence.Sequence.Increment}
	c.drawn[stream] = append(c.drawn[stream], r)
	c.session.state.Drawn.Note(sequence.ID, r.first+(r.count-1)*r.step, true)
	return nil
}

// Current implements [function.Sequences].
func (c *caller) Current(oid uint32) (int64, error) {
	id, what := uint64(0), "lastval"
	if oid != 0 {
		sequence, err := c.sequence(oid, catalog.Usage+catalog.Select, "")
		if err != nil {
			return 0, err
		}
		id, what = sequence.ID, "currval of sequence \""+sequence.Name.Name+"\""
	}
	value, isKnown := c.session.state.Drawn.Value(id)
	if !isKnown {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is not yet defined in this session", what)
	}
	return value, nil
}

// Set implements [function.Sequences].
func (c *caller) Set(oid uint32, last int64, isCalled bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sequence, err := c.sequence(oid, catalog.Update, "setval()")
	if err != nil {
		return err
	}
	if s := sequence.Sequence; last < s.Min || last > s.Max {
		return sqlerr.New(sqlerr.NumericValueOutOfRange,
			"setval: value %d is out of bounds for sequence \"%s\" (%d..%d)",
			last, sequence.Name.Name, s.Min, s.Max)
	}
	c.tx.CatalogOf(sequence.Name.Schema).SetPosition(sequence, catalog.Position{Last: last, IsCalled: isCalled})
	if isCalled {
		c.session.state.Drawn.Note(sequence.ID, last, false)
	}
	return nil
}
