package engine

import (
	"strings"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// all stands for every setting in SHOW and RESET.
const all = "all"

func (s *statement) set(node *ast.Set) (*Result, error) {
	if node.Global || node.Name == memoryLimit {
		return done("SET"), s.setGlobal(node)
	}
	if node.Local && !s.inBlock() {
		s.notices.Warn(sqlerr.NoActiveSQLTransaction, "SET LOCAL can only be used in transaction blocks")
	}
	if len(node.Values) == 0 {
		return done("SET"), s.tx.Reset(node.Name, node.Local)
	}
	value, err := settings.Join(node.Name, node.Values)
	if err != nil {
		return nil, err
	}
	return done("SET"), s.tx.Set(node.Name, value, node.Local)
}

// memoryLimit is the one setting that belongs to the database, and not to a session.
const memoryLimit = "memory_limit"

// leastMemoryLimit catches a number whose unit was forgotten.
const leastMemoryLimit = 1 << 20

func (s *statement) setGlobal(node *ast.Set) error {
	db := s.session.db
	limit, isValid := db.config.MemoryLimit, true
	if node.Values != nil {
		limit, isValid = settings.ParseBytes(strings.Join(node.Values, " "))
	}
	switch most := db.mostMemory(); {
	case node.Name != memoryLimit:
		return sqlerr.Unsupported("SET GLOBAL of any setting but %s", memoryLimit)
	case !node.Global:
		return sqlerr.New(sqlerr.InvalidParameterValue, "all sessions share %s", memoryLimit).
			WithHint("Use SET GLOBAL.")
	case !s.names.IsSuperuser() || db.config.ReadOnly:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set parameter \"%s\"", memoryLimit)
	case !isValid || node.Values != nil && (limit < leastMemoryLimit || limit > most):
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s must be from 1MB to %s", memoryLimit, display.Bytes(most))
	}
	db.shared.Memory.SetLimit(limit)
	return nil
}

// mostMemory is the highest limit that SQL may set.
func (d *Database) mostMemory() int64 { return max(d.config.MemoryLimit, memory.DefaultLimit()) }

func (s *statement) reset(node *ast.Reset) (*Result, error) {
	if node.Name == all {
		return done("RESET"), s.tx.ResetAll()
	}
	return done("RESET"), s.tx.Reset(node.Name, false)
}

func (s *statement) show(node *ast.Show) (*Result, error) {
	text := types.Of(types.Text)
	if node.Name == memoryLimit {
		limit := settings.FormatBytes(s.session.db.shared.Memory.Limit())
		return textResult("SHOW", []Column{{memoryLimit, text}}, [][]string{{limit}}), nil
	}
	if node.Name != all {
		setting, err := s.tx.Settings.Show(node.Name)
		if err != nil {
			return nil, err
		}
		return textResult("SHOW", []Column{{setting.Name, text}}, [][]string{{setting.Value}}), nil
	}
	var rows [][]string
	for _, setting := range s.tx.Settings.All() {
		rows = append(rows, []string{setting.Name, setting.Value, setting.Description})
	}
	return textResult("SHOW", []Column{{"name", text}, {"setting", text}, {"description", text}}, rows), nil
}
