package pgcatalog

import "sync"

// OIDs that PostgreSQL fixes.
const (
	catalogOID    = 11
	publicOID     = 2200
	roleOID       = 10
	databaseOID   = 5
	heapMethodOID = 2
	defaultOrder  = 100
	bytewiseOrder = 950
)

// Our own OIDs, in ranges. All are below 2^31, since some drivers read them as signed.
const (
	filesMethodOID  = 3
	firstRoutineOID = 7000
	firstSystemOID  = 12000
	informationOID  = 13000
	// A stored object's OID follows from its ID, so it outlasts the process.
	firstStoredOID   = 16384
	firstTempOID     = 1 << 30
	firstNumberedOID = firstTempOID + tempOIDs
	tempOIDs         = 1 << 29
)

// Numbers gives OIDs, for the life of a process, to objects that have no ID. The zero value is ready.
type Numbers struct {
	mu    sync.Mutex
	given map[numbered]uint32
}

// numbered is a table made of files, or the default of a table's column.
type numbered struct {
	files         string
	table, column uint32
}

func (n *Numbers) oid(object numbered) uint32 {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.given == nil {
		n.given = map[numbered]uint32{}
	}
	if n.given[object] == 0 {
		n.given[object] = firstNumberedOID + uint32(len(n.given))
	}
	return n.given[object]
}
