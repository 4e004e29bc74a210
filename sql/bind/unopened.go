package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// ErrNeedsAllFiles says that a statement's meaning depends on the columns that [storage.Unopened] stands for.
var ErrNeedsAllFiles = sqlerr.New(sqlerr.UndefinedColumn, "the columns of all files are needed")

func isUnopened(f field) bool { return f.name == storage.Unopened.Name }

// needAll fails unless some fields are all that there are, where their number or their order matters.
func needAll(fields []field) {
	if slices.ContainsFunc(fields, isUnopened) {
		panic(ErrNeedsAllFiles)
	}
}
