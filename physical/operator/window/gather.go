package window

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// windowFunction works out one call in one task.
type windowFunction interface {
	// next sets out to the results for some rows. A chunk's rows come in order.
	next(out *vector.Vector, places []place) error
}

// starter is a windowFunction that must be told of each chunk, and of its first row that will come.
type starter interface{ start(row int32) }

// gatherer collects rows until it has whole partitions, and emits them with their results.
type gatherer struct {
	chunk
	task        *plan.Task
	emit        vector.Emit
	reservation *memory.Reservation

	partitionKeys, peerKeys []int
	computers               []windowFunction
	// keepsRows is set if some result can be as large as its frame.
	keepsRows bool
	// needsAllRows is set if some call cannot work with its rows on disk.
	needsAllRows bool
	// skipsNulls counts the calls that list the rows with a value.
	skipsNulls int
	// inputs are the columns of the chunk.
	inputs []column

	spare, out *vector.Batch
	places     []place
	numbers    []int32
}

func newGatherer(w *Window, n *plan.Node, rows chunk, task *plan.Task, emit vector.Emit) *gatherer {
	input := n.Inputs[0]
	g := &gatherer{
		chunk: rows, peerKeys: w.peerKeys(input),
		task: task, emit: emit, reservation: task.Reserve("Window"), partitionKeys: input.Positions(w.PartitionBy),
		spare: vector.NewBatch(expr.Types(input.Columns)), out: vector.NewBatch(expr.Types(n.Columns)),
	}
	g.keepsRows = slices.ContainsFunc(w.Calls, collects)
	for i, held := range g.rows.Columns {
		g.inputs = append(g.inputs, column{held: held, current: g.out.Columns[i], chunk: &g.chunk, position: i})
	}
	columns := func(wanted ...*expr.Column) (found []column) {
		for _, position := range input.Positions(wanted) {
			found = append(found, g.inputs[position])
		}
		return found
	}
	for _, call := range w.Calls {
		frames := newFramer(call.Frame, w.OrderBy, &g.chunk, columns)
		if call.IgnoresNulls {
			g.skipsNulls++
			g.computers = append(g.computers, newNullSkipper(call.Func, columns(call.Args...), frames))
			continue
		}
		switch call.Func {
		case logical.WindowAggregate:
			g.needsAllRows = g.needsAllRows || call.Aggregate.Name == medianName
			g.computers = append(g.computers, newAggregate(call, frames, columns, task))
		case logical.Ntile:
			g.computers = append(g.computers, &ntile{arg: columns(call.Args...)[0]})
		case logical.Lag, logical.Lead:
			g.computers = append(g.computers, newNeighbour(call.Func, columns(call.Args...)))
		case logical.FirstValue, logical.LastValue, logical.NthValue:
			g.computers = append(g.computers, &frameValue{kind: call.Func, args: columns(call.Args...), frames: frames})
		default:
			g.computers = append(g.computers, ranking(call.Func))
		}
	}
	return g
}

// peerKeys returns the positions of the columns in which peers agree, or nil if no call asks who they are.
func (w *Window) peerKeys(input *plan.Node) (positions []int) {
	if slices.ContainsFunc(w.Calls, heedsPeers) {
		for _, key := range input.Ordering(w.OrderBy) {
			positions = append(positions, key.Column)
		}
	}
	return positions
}

// heedsPeers reports whether a call must know which rows tie in the window's order.
func heedsPeers(call logical.WindowCall) bool {
	switch call.Func {
	case logical.RowNumber, logical.Ntile, logical.Lag, logical.Lead:
		return false
	case logical.Rank, logical.DenseRank, logical.PercentRank, logical.CumeDist:
		return true
	}
	return call.Frame.Unit != logical.RowsFrame || call.Frame.Exclude >= logical.ExcludeGroup
}

func (g *gatherer) bytes() int64 { return g.size() + g.spare.Size() + 4*int64(g.skipsNulls*g.len()) }

func (g *gatherer) add(batch *vector.Batch) error {
	if err := plan.CheckRows(g.len()+batch.Count(), "Window"); err != nil {
		return err
	}
	g.append(batch, g.partitionKeys, g.peerKeys)
	if g.disk != nil {
		if err := g.disk.spool.Add(batch); err != nil {
			return err
		}
	}
	if len(g.partitions) == 1 || g.len() < g.task.BatchRows {
		return g.makeRoom()
	}
	// The last partition may go on in the next batch, so it begins the next chunk.
	end := g.partitions[len(g.partitions)-1]
	if err := g.compute(end); err != nil {
		return err
	}
	unfinished := rowRange{end - int32(g.dropped), int32(g.rows.Len)}
	g.numbers = unfinished.appendTo(g.numbers[:0])
	g.spare.Reset()
	g.spare.Append(&vector.Batch{Columns: g.rows.Columns, Sel: g.numbers})
	g.reset()
	g.append(g.spare, g.partitionKeys, g.peerKeys)
	return nil
}

// flush ends the last partition.
func (g *gatherer) flush() error {
	end := int32(g.len())
	g.partitions, g.peers = append(g.partitions, end), append(g.peers, end)
	return g.compute(end)
}

// Results that grow with their frames are made in smaller batches, of about
// framedRows frame rows in all but no fewer than leastStep results.
const (
	framedRows = 1 << 22
	leastStep  = 16
)

// compute emits the rows before end, which is where a partition begins.
func (g *gatherer) compute(end int32) error {
	if err := g.startReading(); err != nil {
		return err
	}
	return g.emitResults(cursor{chunk: &g.chunk}, end)
}

// emitResults emits the rows from a cursor's up to end.
func (g *gatherer) emitResults(at cursor, end int32) error {
	for _, f := range g.computers {
		if f, ok := f.(starter); ok {
			f.start(at.row)
		}
	}
	step := int32(g.task.BatchRows)
	if g.keepsRows {
		step = min(step, max(framedRows/int32(g.len()+1), leastStep))
	}
	for at.row < end {
		if err := g.task.Checkpoint(); err != nil {
			return err
		}
		rows := rowRange{at.row, min(at.row+step, end)}
		g.numbers, g.places = rows.appendTo(g.numbers[:0]), at.advance(vector.Resize(g.places, rows.len()))
		for _, input := range g.inputs {
			input.gather(input.current, g.numbers)
		}
		for i, f := range g.computers {
			if err := f.next(g.out.Columns[len(g.inputs)+i], g.places); err != nil {
				return err
			}
		}
		if g.disk != nil && g.disk.err != nil {
			return g.disk.err
		}
		g.out.Len = rows.len()
		if err := g.emit(g.out); err != nil {
			return err
		}
	}
	return nil
}
