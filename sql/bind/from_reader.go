package bind

import (
	"strings"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/listing"
)

// refuseMisspelledReader fails for what was meant to be a function that reads files. The registry does not know
// those, and would first stumble over their options.
func refuseMisspelledReader(call *ast.Call) {
	if registry().Has(call.Name) {
		return
	}
	missing, readers := errorAt(call, sqlerr.UndefinedFunction, "function %s does not exist", call.Name),
		listing.Functions()
	if nearest, found := function.Nearest(call.Name, readers); found {
		panic(missing.WithHint("Perhaps you meant the function %q.", nearest))
	}
	if strings.HasPrefix(call.Name, "read_") {
		panic(missing.WithHint("The functions for files are %s.", strings.Join(readers, ", ")))
	}
}
