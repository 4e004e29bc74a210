package copy

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/format"
)

// onError has the options about bad rows, as later versions of PostgreSQL spell them.
type onError struct {
	ignores bool
	limit   int
	table   string
}

func (e *onError) read(option ast.Option, node *ast.Copy) (err error) {
	name, value := strings.ToUpper(option.Name), strings.Join(option.Values, ",")
	switch {
	case !node.From:
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY %s cannot be used with COPY TO", name)
	case name == "REJECT_LIMIT":
		if e.limit, err = strconv.Atoi(value); err != nil || e.limit <= 0 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "REJECT_LIMIT (%s) must be greater than zero", value)
		}
	case name == "REJECTS_TABLE" && value != "":
		e.table = value
	case name == "ON_ERROR" && (strings.EqualFold(value, "ignore") || strings.EqualFold(value, "stop")):
		e.ignores = strings.EqualFold(value, "ignore")
	case name == "IGNORE_ERRORS" || name == "STORE_REJECTS": // DuckDB's.
		if e.ignores, err = types.ParseBool(cmp.Or(value, "true")); err != nil {
			return sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", option.Name)
		}
	default:
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY %s %q not recognized", name, value)
	}
	return nil
}

// collectRejects returns nil unless the load goes on past bad rows.
func (c *Copy) collectRejects() (*format.Rejects, error) {
	switch e := c.onError; {
	case !e.ignores && (e.limit > 0 || e.table != ""):
		return nil, sqlerr.New(sqlerr.InvalidParameterValue,
			"COPY REJECT_LIMIT and REJECTS_TABLE require ON_ERROR to be set to IGNORE")
	case !e.ignores:
		return nil, nil
	case !c.format.CanReject:
		return nil, sqlerr.Unsupported("ON_ERROR ignore with the format %s", c.format.Name)
	}
	rejects := &format.Rejects{Table: cmp.Or(c.onError.table, resolve.RejectsTable), Allows: c.onError.limit}
	return rejects, c.Names.Collect(rejects)
}
