package pgcatalog

import (
	"sync"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage/catalog"
)

// OIDs that PostgreSQL fixes.
const (
	catalogOID       = 11
	publicOID        = 2200
	administratorOID = 10
	databaseOwnerOID = 6171
	databaseOID      = 5
	heapMethodOID    = 2
	defaultOrder     = 100
	bytewiseOrder    = 950
)

var indexMethodOIDs = map[string]uint32{
	"btree": 403, "hash": 405, "gist": 783, "gin": 2742, "brin": 3580, "spgist": 4000,
}

// Our own OIDs, in ranges. Those of created objects are [catalog.OID]'s.
const (
	filesMethodOID    = 3
	firstRoutineOID   = 7000
	firstSystemOID    = 12000
	informationOID    = 13000
	filesExtensionOID = 13001
	firstCreatedOID   = 16384
	firstNumberedOID  = 1<<30 + 1<<29
)

// The classes of object that only the catalog's own rows refer to.
const (
	defaultClass   function.Class = "pg_attrdef"
	ruleClass      function.Class = "pg_rewrite"
	labelClass     function.Class = "pg_enum"
	operatorsClass function.Class = "pg_opclass"
	grantsClass    function.Class = "pg_default_acl"
	extensionClass function.Class = "pg_extension"
)

func classOID(class function.Class) uint32 {
	return declarations()[catalog.Name{Schema: CatalogSchema, Name: string(class)}].oid
}

// Numbers gives OIDs, for the life of a process, to objects that have no ID. The zero value is ready.
type Numbers struct {
	mu    sync.Mutex
	given map[numbered]uint32
}

// numbered is an object by its name within another, if it lies in any.
type numbered struct {
	class  function.Class
	within uint32
	name   string
}

func (s *Snapshot) number(class function.Class, within uint32, name string) uint32 {
	n, object := s.source.Numbers, numbered{class, within, name}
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
