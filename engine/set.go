package engine

import (
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// all stands for every setting in SHOW and RESET.
const all = "all"

func (s *statement) set(node *ast.Set) (*Result, error) {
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

func (s *statement) reset(node *ast.Reset) (*Result, error) {
	if node.Name == all {
		return done("RESET"), s.tx.ResetAll()
	}
	return done("RESET"), s.tx.Reset(node.Name, false)
}

func (s *statement) show(node *ast.Show) (*Result, error) {
	text := types.Of(types.Text)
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
