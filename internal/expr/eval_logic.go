package expr

import "github.com/stagecut/stagecut/internal/column/vector"

// selector compiles the test that e has the given truth value, which NULL never has.
func (c compiler) selector(e Expr, truth bool) selector {
	if entries := c.perEntry(e); entries != nil {
		c.inEntry = true
		return &entrySelector{
			entries: entries, perEntry: valueSelector{source: entries, truth: truth},
			perRow: c.branch().selector(e, truth),
		}
	}
	switch e := e.(type) {
	case *Not:
		return c.selector(e.Arg, !truth)
	case *And:
		return c.combine(e.Terms, truth, truth)
	case *Or:
		return c.combine(e.Terms, truth, !truth)
	case *Compare:
		op := e.Op
		if !truth {
			op = op.Negated()
		}
		if is[*Column](e.Left) || is[*Column](e.Right) {
			// A column may be tested in place, for other rows than those that are shared.
			c = c.branch()
		}
		return c.comparison(op, e.Left, e.Right)
	}
	return &valueSelector{source: c.producer(e), truth: truth}
}

// combine compiles the test that all terms, or else any of them, have the given truth value.
func (c compiler) combine(terms []Expr, truth, all bool) selector {
	selectors := make([]selector, len(terms))
	for i, term := range terms {
		selectors[i], c = c.selector(term, truth), c.branch()
	}
	if all {
		return allSelector(selectors)
	}
	return &anySelector{terms: selectors}
}

type allSelector []selector

func (terms allSelector) pick(batch *vector.Batch, rows []int32) (_ []int32, err error) {
	for _, term := range terms {
		if len(rows) == 0 {
			break
		}
		if rows, err = term.pick(batch, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

type anySelector struct {
	terms     []selector
	open, out []int32
}

func (s *anySelector) pick(batch *vector.Batch, rows []int32) ([]int32, error) {
	s.open = append(vector.Resize(s.open, 0), rows...)
	for _, term := range s.terms {
		passed, err := term.pick(batch, s.open)
		if err != nil || len(passed) == len(s.open) {
			return rows, err
		}
		s.open = vector.Subtract(s.open, s.open, passed)
	}
	s.out = vector.Subtract(vector.Resize(s.out, len(rows)), rows, s.open)
	return s.out, nil
}

// valueSelector tests a computed boolean.
type valueSelector struct {
	source producer
	truth  bool
	out    []int32
}

func (s *valueSelector) pick(batch *vector.Batch, rows []int32) ([]int32, error) {
	values, err := s.source.produce(batch, rows)
	if err != nil {
		return nil, err
	}
	s.out = vector.Resize(s.out, len(rows))
	out, truth, n := s.out, s.truth, 0
	if values.Valid == nil {
		for i, value := range values.Bools()[:len(rows)] {
			out[n] = rows[i]
			n += vector.Count(value == truth)
		}
		return out[:n], nil
	}
	for i, value := range values.Bools()[:len(rows)] {
		out[n] = rows[i]
		n += vector.Count(value == truth) & values.Valid.Bit(i)
	}
	return out[:n], nil
}

// logicProducer computes AND or OR as a value.
type logicProducer struct {
	terms []producer
	// decisive is the value of a term that settles the result: false for AND, true for OR.
	decisive bool
	open     openRows
	out      *vector.Vector
}

func (c compiler) logic(terms []Expr, decisive bool) producer {
	return &logicProducer{terms: c.branch().producers(terms), decisive: decisive, out: c.vector(boolean)}
}

func (p *logicProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	p.out.Reset(len(rows))
	results := p.out.Bools()
	for i := range results {
		results[i] = !p.decisive
	}
	p.open.start(batch, rows)
	for _, term := range p.terms {
		if len(p.open.rows) == 0 {
			break
		}
		values, err := term.produce(batch, p.open.rows)
		if err != nil {
			return nil, err
		}
		p.absorb(values)
	}
	return p.out, nil
}

// absorb takes one term's values for the open rows, and closes those that it settles.
func (p *logicProducer) absorb(values *vector.Vector) {
	results, n := p.out.Bools(), 0
	for i, value := range values.Bools() {
		row := p.open.rows[i]
		place := int(p.open.placeOf[row])
		settled := value == p.decisive && !values.IsNull(i)
		switch {
		case values.IsNull(i):
			p.out.SetNull(place)
		case settled && p.out.Valid != nil:
			p.out.Valid.Set(place)
		}
		results[place] = settled == p.decisive
		p.open.rows[n] = row
		n += vector.Count(!settled)
	}
	p.open.rows = p.open.rows[:n]
}

type notProducer struct {
	arg producer
	out *vector.Vector
}

func (p *notProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	values, err := p.arg.produce(batch, rows)
	if err != nil {
		return nil, err
	}
	p.out.Reset(len(rows))
	results := p.out.Bools()
	for i, value := range values.Bools() {
		results[i] = !value
	}
	p.out.AddNulls(values)
	return p.out, nil
}

type isNullProducer struct {
	arg producer
	out *vector.Vector
}

func (p *isNullProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	values, err := p.arg.produce(batch, rows)
	if err != nil {
		return nil, err
	}
	p.out.Reset(len(rows))
	results := p.out.Bools()
	for i := range results {
		results[i] = values.IsNull(i)
	}
	return p.out, nil
}
