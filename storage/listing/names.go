package listing

import (
	"strings"

	"github.com/stagecut/stagecut/storage/format/builtin"
)

// isSkipped reports whether listings pass over a name, as they do Spark's _SUCCESS and .crc files, and the
// lock that Excel puts beside a workbook.
func isSkipped(name string) bool {
	return isHidden(name) || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasPrefix(name, "~$")
}

// isHidden reports whether a name is out of a client's reach.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") && name != "." }

func isText(path string) bool {
	named := builtin.OfPath(path)
	return named != nil && named.IsText
}

// isWorkbook reports whether a file is Excel's. One of those often lies beside the file that was exported from it.
func isWorkbook(path string) bool { return builtin.OfPath(path) == builtin.Named("xlsx") }
