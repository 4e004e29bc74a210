package delta

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
)

// Change is what a transaction has done to a table so far. It never changes, so a savepoint is a pointer.
type Change struct {
	base *Snapshot
	// Now is the table as the transaction sees it.
	Now *Snapshot
	// operation is the last statement's. reads are the tests of the scans on which the changes rest.
	operation  string
	parameters map[string]string
	reads      []lake.Test
	isUpsert   bool
}

// Begin returns a change that has done nothing.
func (s *Snapshot) Begin() *Change { return &Change{base: s, Now: s} }

// Step is one statement's share of a change.
type Step struct {
	// Command is INSERT, UPDATE, DELETE, MERGE or OVERWRITE.
	Command string
	// From is the snapshot that the statement saw, and Removed are the numbers of files in it.
	From    *Snapshot
	Removed []int
	Added   []Written
	Reads   []lake.Test
	// IsUpsert says that rows were inserted because their keys were absent.
	IsUpsert bool
}

// With returns the change after a further step.
func (c *Change) With(step Step) (*Change, error) {
	next, r, now := *c, newReplay(c.Now), time.Now().UnixMilli()
	actions := []action{{Metadata: step.From.schema.metadata}, {Protocol: step.From.protocol}}
	for _, number := range step.Removed {
		gone := step.From.files[number]
		if _, isThere := r.places[gone.key()]; !isThere {
			return nil, sqlerr.Unsupported("changing rows of one file of a Delta table twice in one statement")
		}
		actions = append(actions, action{Remove: &remove{entry: gone.entry}})
	}
	for _, w := range step.Added {
		w.add.ModificationTime, actions = now, append(actions, action{Add: w.add})
	}
	r.apply(actions)
	r.draft, r.tombstones = uuid.NewString(), c.Now.tombstones
	next.operation, next.parameters = step.Command, map[string]string{}
	if mode := map[string]string{"INSERT": "Append", "OVERWRITE": "Overwrite"}[step.Command]; mode != "" {
		next.operation, next.parameters["mode"] = "WRITE", mode
	}
	next.reads, next.isUpsert = slices.Concat(c.reads, step.Reads), c.isUpsert || step.IsUpsert
	var err error
	next.Now, err = r.finish()
	return &next, err
}

// Paths returns where the files are that the change adds.
func (c *Change) Paths() (paths []string) {
	for _, f := range lackedBy(c.Now, c.base) {
		paths = append(paths, f.object.Path)
	}
	return paths
}

// lackedBy returns the files of a snapshot that another does not have.
func lackedBy(s, other *Snapshot) []*file {
	has := make(map[*add]bool, len(other.files))
	for _, f := range other.files {
		has[f.add] = true
	}
	return slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return has[f.add] })
}

// actions returns those that lead from the base to the present.
func (c *Change) actions() (actions []action) {
	if c.Now.protocol != c.base.protocol {
		actions = append(actions, action{Protocol: c.Now.protocol})
	}
	if !c.base.Exists() || c.Now.schema.metadata != c.base.schema.metadata {
		actions = append(actions, action{Metadata: c.Now.schema.metadata})
	}
	for _, f := range lackedBy(c.base, c.Now) {
		gone := &remove{entry: f.entry, DeletionTimestamp: time.Now().UnixMilli(), ExtendedFileMetadata: true}
		if gone.DataChange = true; gone.PartitionValues == nil {
			gone.PartitionValues = map[string]*string{}
		}
		actions = append(actions, action{Remove: gone})
	}
	for _, f := range lackedBy(c.Now, c.base) {
		actions = append(actions, action{Add: f.add})
	}
	return actions
}
