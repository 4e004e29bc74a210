package function

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	// workPerCheckpoint takes some milliseconds in the slowest kernels.
	workPerCheckpoint = 1 << 18
	// A batch with fewer bytes than largeBatch can wait for the checkpoint that follows it.
	largeBatch = 1 << 21
)

// Meter lets a kernel, cursor or accumulator notice that its statement is to stop. It counts work,
// roughly in bytes read or written, and now and then calls [Env.Checkpoint]. If that fails, the
// meter abandons the work, so loops need no way to return an error: whoever runs them defers [sqlerr.Catch].
//
// A loop over rows calls Begin and then Row, as the helpers such as [Map1] do. A loop that can go
// over one value more than a few times also calls Spend. A Meter belongs to one goroutine.
type Meter struct {
	Env *Env

	spent int
	// large holds the batch's arguments if they are worth counting row by row.
	large []*vector.Vector
}

// Spend counts work.
func (m *Meter) Spend(work int) {
	if m.spent += work; m.spent >= workPerCheckpoint {
		m.checkpoint()
	}
}

func (m *Meter) checkpoint() {
	m.spent = 0
	m.Env.Poll()
}

// Begin starts on a batch of flat arguments, and reports whether they are large. Rows can share
// their bytes, so a batch may be far larger than memory.
func (m *Meter) Begin(args ...*vector.Vector) (isLarge bool) {
	total := 0
	for _, arg := range args {
		total += stringBytes(arg)
	}
	if m.large = m.large[:0]; total >= largeBatch {
		m.large = append(m.large, args...)
	}
	return len(m.large) > 0
}

func stringBytes(v *vector.Vector) (total int) {
	switch {
	case v.Layout() < types.Bytes || v.Len == 0:
		return 0
	case v.Layout() == types.Numbers:
		// Arithmetic on long numbers takes more than linear time.
		matches := func(w vector.View) bool { return w.Len() > 64 }
		return largeBatch * vector.Count(slices.ContainsFunc(v.Views(), matches))
	case v.Type.IsNested():
		for row := range v.Len {
			total += v.Weight(row)
		}
		return total
	}
	if v.Const {
		return v.Len * v.Views()[0].Len()
	}
	for _, view := range v.Views() {
		total += view.Len()
	}
	return total
}

// Row counts one reading of a row's arguments. In an ordinary batch it costs one branch.
func (m *Meter) Row(row int) {
	if len(m.large) > 0 {
		m.spendOnRow(row)
	}
}

func (m *Meter) spendOnRow(row int) {
	for _, arg := range m.large {
		if m.Spend(arg.Weight(row)); arg.Layout() == types.Numbers {
			m.checkpoint()
		}
	}
}

// Metered returns the Maker of a kernel that needs nothing but a meter, which has begun on its arguments.
func Metered(kernel func(meter *Meter, out *vector.Vector, args []*vector.Vector) error) Maker {
	return func(env *Env) Kernel {
		meter := &Meter{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			meter.Begin(args...)
			return kernel(meter, out, args)
		}
	}
}

// WithMeter is [PerTask] for a function of one row that calls [Meter.Spend].
func WithMeter(setUp func(meter *Meter) Maker) Maker {
	return PerTask(func(env *Env) Maker { return setUp(&Meter{Env: env}) })
}

// CheckTemplate bounds a template of to_char and its kin, which is compiled where nothing can cancel it.
func CheckTemplate(template string) error {
	const maxMegabytes = 1
	if len(template) > maxMegabytes<<20 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "template is longer than the limit of %d MB", maxMegabytes)
	}
	return nil
}
