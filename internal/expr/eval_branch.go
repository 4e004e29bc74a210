package expr

import "github.com/stagecut/stagecut/internal/column/vector"

// openRows tracks the rows whose result is not known yet, and where in the output each belongs.
type openRows struct {
	rows, places []int32
	// placeOf maps a row of the batch to its place in the output.
	placeOf, scratch []int32
}

func (o *openRows) start(batch *vector.Batch, rows []int32) {
	o.rows = append(vector.Resize(o.rows, 0), rows...)
	if o.placeOf = rows; len(rows) == batch.Len {
		return
	}
	o.scratch = vector.Resize(o.scratch, batch.Len)
	o.placeOf = o.scratch
	for place, row := range rows {
		o.placeOf[row] = int32(place)
	}
}

// put writes the values of some rows to their places in out.
func (o *openRows) put(out, values *vector.Vector, rows []int32) {
	o.places = vector.Resize(o.places, len(rows))
	for i, row := range rows {
		o.places[i] = o.placeOf[row]
	}
	out.Scatter(values, o.places)
}

type caseProducer struct {
	conditions []selector
	// results has one more entry than conditions, unless the ELSE is a constant, which the output starts as.
	results  []producer
	constant *Constant
	open     openRows
	out      *vector.Vector
}

func (c compiler) caseOf(e *Case) producer {
	p := &caseProducer{out: c.vector(e.Type())}
	for _, when := range e.Whens {
		p.conditions = append(p.conditions, c.selector(when.Condition, true))
		c = c.branch()
		p.results = append(p.results, c.producer(when.Result))
	}
	if p.constant, _ = e.Else.(*Constant); p.constant == nil {
		p.results = append(p.results, c.producer(e.Else))
	}
	return p
}

func (p *caseProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	if p.out.Reset(len(rows)); p.constant != nil {
		p.out.Fill(p.constant.Value, len(rows))
	}
	p.open.start(batch, rows)
	for i, result := range p.results {
		taken := p.open.rows
		if i < len(p.conditions) {
			var err error
			if taken, err = p.conditions[i].pick(batch, taken); err != nil {
				return nil, err
			}
		}
		if len(taken) == 0 {
			continue
		}
		values, err := result.produce(batch, taken)
		if err != nil || len(taken) == len(rows) {
			return values, err
		}
		p.open.put(p.out, values, taken)
		if len(taken) == len(p.open.rows) || i == len(p.results)-1 {
			break
		}
		p.open.rows = vector.Subtract(p.open.rows, p.open.rows, taken)
	}
	return p.out, nil
}

type coalesceProducer struct {
	args        []producer
	open        openRows
	taken       []int32
	values, out *vector.Vector
}

func (c compiler) coalesce(e *Coalesce) producer {
	return &coalesceProducer{
		args:   append([]producer{c.producer(e.Args[0])}, c.branch().producers(e.Args[1:])...),
		values: c.vector(e.Type()),
		out:    c.vector(e.Type()),
	}
}

func (p *coalesceProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	p.out.Reset(len(rows))
	p.open.start(batch, rows)
	for i, arg := range p.args {
		values, err := arg.produce(batch, p.open.rows)
		if err != nil {
			return nil, err
		}
		if values.Valid == nil || i == len(p.args)-1 {
			if len(p.open.rows) == len(rows) {
				return values, nil
			}
			p.open.put(p.out, values, p.open.rows)
			break
		}
		p.taken = vector.SelectValid(vector.Resize(p.taken, values.Len), values, vector.Sequence(values.Len))
		p.values.Gather(values, p.taken)
		p.open.put(p.out, p.values, rowsAt(p.taken, p.open.rows))
		if p.open.rows = vector.Subtract(p.open.rows, p.open.rows, p.taken); len(p.open.rows) == 0 {
			break
		}
	}
	return p.out, nil
}

// rowsAt turns positions in a dense result into the rows that they were computed for, in place.
func rowsAt(positions, rows []int32) []int32 {
	for i, position := range positions {
		positions[i] = rows[position]
	}
	return positions
}
