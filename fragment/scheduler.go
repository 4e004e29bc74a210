package fragment

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stagecut/stagecut/internal/resource/memory"
)

// Config sets a scheduler up.
type Config struct {
	// Threads is the number of slots. The default is GOMAXPROCS.
	Threads int
	// Memory is the parent of every job's account. The default has no limit.
	Memory *memory.Account
	// Faults, if set, is asked before each task whether to make it fail. It is for tests.
	Faults func(stage *Stage, partition, attempt int) Fault
}

// Scheduler shares a fixed number of slots among jobs. It has no goroutine of
// its own: whoever frees a slot or adds work hands the slots out.
type Scheduler struct {
	config Config
	// contended says that several jobs are open and no slot is free, so that their tasks must take turns.
	contended atomic.Bool
	// handedOver is when a task last gave up its slot for that, in nanoseconds since the scheduler began.
	handedOver atomic.Int64
	began      time.Time

	mu     sync.Mutex // guards the scheduler, its jobs and their stages
	free   []int      // slots that no task holds
	jobs   []*Job     // open jobs
	grants int64      // slots handed out so far: the clock by which jobs take turns
	closed error      // why no job may run any more, or nil
}

// NewScheduler returns an idle scheduler. It needs no closing.
func NewScheduler(config Config) *Scheduler {
	if config.Threads <= 0 {
		config.Threads = runtime.GOMAXPROCS(0)
	}
	if config.Memory == nil {
		config.Memory = memory.NewAccount(0)
	}
	s := &Scheduler{config: config, began: time.Now()}
	for slot := config.Threads - 1; slot >= 0; slot-- {
		s.free = append(s.free, slot)
	}
	return s
}

// Threads returns the number of slots.
func (s *Scheduler) Threads() int { return s.config.Threads }

// Memory returns the account that all jobs count in.
func (s *Scheduler) Memory() *memory.Account { return s.config.Memory }

// Shutdown fails every open and later job with err, and waits until no task runs.
func (s *Scheduler) Shutdown(err error) {
	s.mu.Lock()
	s.closed = err
	jobs := slices.Clone(s.jobs)
	for _, job := range jobs {
		job.fail(err)
	}
	s.mu.Unlock()
	for _, job := range jobs {
		job.stopAndWait(err)
	}
}

// dispatch hands out free slots, then tells running tasks whether they have to take turns.
func (s *Scheduler) dispatch() {
	s.ration()
	for len(s.free) > 0 {
		job := s.neediest()
		if job == nil {
			break
		}
		slot := s.free[len(s.free)-1]
		s.free = s.free[:len(s.free)-1]
		s.grants++
		job.lastGrant = s.grants
		job.slots++
		job.preemptedAt = 0
		job.use(slot)
	}
	s.contended.Store(len(s.jobs) > 1 && len(s.free) == 0)
}

// takeHandover reports whether a task whose turn is over should give up its slot now. Only so many do in each turn,
// however many there are, so that the mutex is no busier on many cores than on few.
func (s *Scheduler) takeHandover() bool {
	const handoversPerTurn = 4
	last, now := s.handedOver.Load(), int64(time.Since(s.began))
	return now-last >= int64(turn/handoversPerTurn) && s.handedOver.CompareAndSwap(last, now)
}

// neediest returns the waiting job that holds the fewest slots, and among
// equals the one that was served longest ago.
func (s *Scheduler) neediest() *Job {
	var best *Job
	for _, job := range s.jobs {
		if !job.queued && job.wantsSlot() && (best == nil || job.slots < best.slots ||
			(job.slots == best.slots && job.lastGrant < best.lastGrant)) {
			best = job
		}
	}
	return best
}
