package window

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/plan"
)

// cachedPages is enough for the current rows and both ends of a few frames.
const cachedPages = 6

// pager holds the rows of a chunk that has outgrown memory. Frames move forward
// through a partition, so few of its blocks are wanted at any one time.
type pager struct {
	spool *plan.Spool
	// pages are the blocks that were read last, the latest first.
	pages []page
	// err is the first failure to read. The rows concerned pass for NULL, so it is checked before any are emitted.
	err error

	pending, targets, sources []int32
	picked                    vector.Vector
}

// page is some neighbouring rows of a chunk.
type page struct {
	rows rowRange
	*vector.Batch
}

// find returns the page that has a row, unless that cannot be read.
func (p *pager) find(row int32) (found page, ok bool) {
	if i := slices.IndexFunc(p.pages, func(cached page) bool { return cached.rows.has(row) }); i >= 0 {
		found = p.pages[i]
		p.pages = slices.Delete(p.pages, i, i+1)
	} else if p.err == nil {
		block, first := p.spool.Locate(int(row))
		if found.Batch, p.err = p.spool.Block(block); p.err == nil {
			found.rows = rowRange{int32(first), int32(first + found.Len)}
		}
	}
	if found.Batch == nil {
		return found, false
	}
	p.pages = slices.Insert(p.pages[:min(len(p.pages), cachedPages-1)], 0, found)
	return found, true
}

// gather makes out some rows of the column at a position. It reads no block twice.
func (p *pager) gather(out *vector.Vector, position int, rows []int32) {
	out.Reset(len(rows))
	out.Zero()
	for p.pending = append(p.pending[:0], vector.Sequence(len(rows))...); len(p.pending) > 0; {
		from, ok := p.find(rows[p.pending[0]])
		if !ok {
			clear(out.MakeNullable())
			return
		}
		rest := p.pending[:0]
		p.targets, p.sources = p.targets[:0], p.sources[:0]
		for _, i := range p.pending {
			if from.rows.has(rows[i]) {
				p.targets, p.sources = append(p.targets, i), append(p.sources, rows[i]-from.rows.from)
			} else {
				rest = append(rest, i)
			}
		}
		if len(p.targets) == len(rows) {
			out.Gather(from.Columns[position], p.sources)
			return
		}
		p.pending, p.picked.Type = rest, out.Type
		p.picked.Gather(from.Columns[position], p.sources)
		out.Scatter(&p.picked, p.targets)
	}
}

// makeRoom reserves a chunk that is still growing. Once that fails its rows go to disk, and memory
// keeps only the last, against which the next row's keys are compared.
func (g *gatherer) makeRoom() error {
	if g.disk == nil {
		if g.reservation.TryResize(g.bytes()) {
			return nil
		}
		if g.needsAllRows || g.rows.Len <= g.task.BatchRows {
			return g.reservation.Resize(g.bytes())
		}
		g.disk = &pager{spool: g.task.NewSpool(g.rows.Types(), "Window")}
		if err := g.task.EmitRows(g.rows, g.rows.Rows(), g.disk.spool.Add); err != nil {
			return err
		}
	}
	last := g.rows.Len - 1
	g.spare.Reset()
	g.spare.Append(&vector.Batch{Columns: g.rows.Columns, Sel: []int32{int32(last)}})
	if g.rows.Reset(); g.dropped == 0 {
		for _, v := range g.rows.Columns {
			*v = *vector.New(v.Type)
		}
	}
	g.rows.Append(g.spare)
	g.dropped += last
	return g.reservation.Resize(g.bytes())
}

// startReading readies a chunk for its results, if it is on disk.
func (g *gatherer) startReading() error {
	if g.disk == nil {
		return g.reservation.Resize(g.bytes())
	}
	if err := g.disk.spool.Close(); err != nil {
		return err
	}
	return g.reservation.Resize(g.bytes() + cachedPages*g.disk.spool.Largest)
}
