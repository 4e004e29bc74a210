package resolve

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/listing"
)

// Origin is how SQL names a table that a statement has opened.
type Origin struct {
	// Name is empty if Call, a function of files, has opened it.
	Name catalog.Name
	Call string
	// Relation is nil unless it is a created table.
	Relation *catalog.Relation
	// IsOnPath says that the search path has led to a table of files, and IsForeign that another role owns a created
	// one.
	IsOnPath, IsForeign bool
}

// noteTable notes the origin of a table that has a name.
func (r *Resolver) noteTable(table storage.Table, f Found) {
	if r.ReadsTemp = r.ReadsTemp || f.Name.Schema == catalog.TempSchema; r.Origins != nil &&
		r.Require(f, catalog.Select) == nil {
		isForeign := f.Relation != nil && !r.Roles().ActsAs(r.Role(), f.Relation.Owner)
		r.Origins[table] = Origin{Name: f.Name, Relation: f.Relation, IsForeign: isForeign}
	}
}

// SQL returns it as FROM would have it.
func (o Origin) SQL() string {
	switch {
	case o.Call != "":
		return o.Call
	case o.Name.Schema == catalog.TempSchema:
		return "pg_temp." + parse.QuoteIdent(o.Name.Name)
	}
	return parse.QuoteIdent(o.Name.Schema) + "." + parse.QuoteIdent(o.Name.Name)
}

// noteFiles notes the origin of a table that a function has opened.
func (r *Resolver) noteFiles(table storage.Table, call bind.FileCall) {
	request, _ := requestOf(call)
	if listing.IsInspector(call.Function) ||
		slices.Contains(request.Paths, "/dev/stdin") || r.RequireFiles(catalog.ReadServerFiles) != nil {
		return
	}
	spell := func(values []string, isList bool) string {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = parse.QuoteLiteral(value)
		}
		if isList {
			return "ARRAY[" + strings.Join(quoted, ", ") + "]"
		}
		return quoted[0]
	}
	args := []string{spell(request.Paths, len(request.Paths) > 1)}
	for i, option := range request.Options {
		isList := call.Options[i].Value.Of.Kind == types.Array
		args = append(args, parse.QuoteIdent(option.Name)+" => "+spell(option.Values, isList))
	}
	if call.Function == "" {
		r.Origins[table] = Origin{Call: args[0]}
	} else {
		r.Origins[table] = Origin{Call: call.Function + "(" + strings.Join(args, ", ") + ")"}
	}
}
