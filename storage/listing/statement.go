package listing

import (
	"context"
	"sync"
	"time"

	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Statement is what one statement has learned of the files. The zero value knows nothing.
type Statement struct {
	// Words, if not nil, gives the statement's names and constants. They only guide guesses at what it will need.
	Words func() map[string]bool
	// Stdin, if not nil, gives what the path /dev/stdin stands for.
	Stdin func() (objstore.Sized, error)
	// Changes are those of its transaction to Delta tables, by root.
	Changes map[string]*delta.Change
	// Zone is its session's.
	Zone *time.Location
	// MayDefer lets it leave the files of Hive partitions unopened; see deferred.go.
	MayDefer bool
	// Usage counts the requests of its planning.
	Usage objstore.Usage

	mu       sync.Mutex
	listings map[listingKey]func() (objstore.Entries, error)
	// entries and listErr are what [Folder.entries] has found.
	entries map[string][]string
	listErr error
	isWarm  bool
	// tables are the Delta tables that it has opened, by root.
	tables map[string]*DeltaTable
	deferring
}

type listingKey struct {
	folder string
	want   objstore.Listing
}

// For returns the folder as a statement sees it.
func (f *Folder) For(statement *Statement) *Folder {
	own := *f
	own.statement = statement
	return &own
}

// Forget has the statement look at the files anew.
func (s *Statement) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listings, s.entries, s.listErr, s.tables = nil, nil, nil, nil
}

func (s *Statement) forgetListings() {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listings = nil
	}
}

// list makes each listing once. The statement may be nil.
func (s *Statement) list(
	folder string, want objstore.Listing, list func() (objstore.Entries, error),
) (objstore.Entries, error) {
	if s == nil {
		return list()
	}
	key := listingKey{folder, want}
	s.mu.Lock()
	if s.listings == nil {
		s.listings = map[listingKey]func() (objstore.Entries, error){}
	}
	if s.listings[key] == nil {
		s.listings[key] = sync.OnceValues(list)
	}
	list = s.listings[key]
	s.mu.Unlock()
	return list()
}

// counted returns a context whose requests count as the statement's planning.
func (f *Folder) counted(ctx context.Context) context.Context {
	if f.statement == nil {
		return ctx
	}
	return objstore.WithTask(ctx, objstore.Task{Usage: &f.statement.Usage})
}

func (f *Folder) words() map[string]bool {
	if f.statement == nil || f.statement.Words == nil {
		return nil
	}
	return f.statement.Words()
}
