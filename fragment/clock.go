package fragment

import (
	"slices"
	"time"
)

// Turn is a time in which a task held a slot.
type Turn struct {
	Slot       int
	Start, End time.Time
	// Held is less than the whole time if the turn stands for several with short gaps between.
	Held time.Duration
}

// A gap is kept if the task's age is at most so many times the gap. A task that blocks
// after every batch thus has turns in proportion to the logarithm of its length.
const agePerGap = 16

// clock runs while a task holds a slot. It is changed only under the scheduler's mutex, and only
// while its task waits or by the task itself, which can therefore read it without the mutex.
type clock struct {
	turns []Turn
	held  time.Duration
	// slot has been held since then, unless it is noSlot.
	slot  int
	since time.Time
}

func (c *clock) start(slot int) { c.slot, c.since = slot, time.Now() }

func (c *clock) stop() {
	turn := c.current()
	c.held, c.slot = c.held+turn.Held, noSlot
	for i, earlier := range slices.Backward(c.turns) {
		if turn.Start.Sub(earlier.End) >= turn.End.Sub(c.turns[0].Start)/agePerGap {
			break
		}
		if earlier.Slot == turn.Slot {
			turn.Start, turn.Held = earlier.Start, turn.Held+earlier.Held
			c.turns = slices.Delete(c.turns, i, i+1)
			break
		}
	}
	c.turns = append(c.turns, turn)
}

func (c *clock) current() Turn {
	now := time.Now()
	return Turn{Slot: c.slot, Start: c.since, End: now, Held: now.Sub(c.since)}
}

// read returns the time for which a slot has been held.
func (c *clock) read() time.Duration {
	if c.slot == noSlot {
		return c.held
	}
	return c.held + time.Since(c.since)
}

// soFar returns a copy of the turns, with the one under way.
func (c *clock) soFar() []Turn {
	if c.slot == noSlot {
		return slices.Clone(c.turns)
	}
	return append(slices.Clone(c.turns), c.current())
}
