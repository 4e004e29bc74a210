// Package pgcatalog shows the database's objects as PostgreSQL's pg_catalog and
// information_schema. It is an engine part, not supported API.
//
// The relations are declared in SQL: tables.sql has those whose rows Go lists, views.sql and
// information_schema.sql those that are queries over them, and empty.sql those that have no rows.
// All are planned and run like any others.
//
// Nothing is computed before it is asked for. A file is opened only for a row that needs its
// columns, and one that cannot be opened is a table without any. A created relation is found by
// its name or OID without listing anything, since every nextval does that.
package pgcatalog

import (
	"context"
	"sync"
	"time"

	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/listing"
)

// The system schemas.
const (
	CatalogSchema     = "pg_catalog"
	InformationSchema = "information_schema"
	// TempSchema is what the catalog calls [catalog.TempSchema], since clients look for a number there.
	TempSchema = "pg_temp_1"
)

// Session is the client that runs a statement. Statements and Cursors are called only while binding.
type Session interface {
	function.Session
	Statements() []Statement
	Cursors() []Cursor
	// Advice plans the role's recent queries again. Any goroutine may call it.
	Advice(ctx context.Context) []Advice
}

// Advice is a row of stagecut_advice.
type Advice struct {
	Why, SQL, Example                        string
	SavesBytes, RewritesBytes, Queries, Runs int64
}

// Statement is a prepared statement.
type Statement struct {
	Name, Text string
	ParamTypes []types.Type
	Made       time.Time
	FromSQL    bool
}

// Cursor is an open cursor.
type Cursor struct {
	Name, Text            string
	Hold, Binary, Scrolls bool
	Made                  time.Time
}

// Source is what a statement can see.
type Source struct {
	Context context.Context
	Session Session
	// Login is the name with which the client connected, and Role the one whose privileges the statement has.
	Login                    string
	Role                     uint64
	Stored, Temp, Registered *catalog.State
	Files                    *listing.Folder
	// Defaults are the settings to which RESET returns.
	Settings, Defaults *settings.Values
	Activity           *activity.Registry
	Numbers            *Numbers
}

// Snapshot is the system catalog for one statement. It is safe for concurrent use.
type Snapshot struct {
	source Source

	path                lazy[[]string]
	all                 lazy[[]*relation]
	createdSet, fileSet lazy[relationSet]
	constraintSet       lazy[map[uint32]constraint]
	// namedIndexes has by OID those that were found by name, which would otherwise have to be searched for.
	namedIndexes sync.Map
}

// lazy is computed when it is first needed.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// New returns a snapshot, which costs nothing until it is used.
func New(source Source) *Snapshot { return &Snapshot{source: source} }

// Session implements [function.Catalog].
func (s *Snapshot) Session() function.Session { return s.source.Session }

// Size implements [function.Catalog].
func (s *Snapshot) Size() (bytes int64) {
	for _, r := range s.relations() {
		bytes += r.size()
	}
	return bytes
}
