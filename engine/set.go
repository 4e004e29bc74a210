package engine

import (
	"strings"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// all stands for every setting in SHOW and RESET.
const all = "all"

func (s *statement) set(node *ast.Set) (*Result, error) {
	if node.Local && !s.inBlock() {
		s.warn(sqlerr.NoActiveSQLTransaction, "SET LOCAL can only be used in transaction blocks")
	}
	if len(node.Values) == 0 {
		return done("SET"), s.restore(node.Name, node.Local)
	}
	value, err := settings.Join(node.Name, node.Values)
	if err != nil {
		return nil, err
	}
	return done("SET"), s.assign(node.Name, value, node.Local)
}

func (s *statement) reset(node *ast.Reset) (*Result, error) {
	if node.Name != all {
		return done("RESET"), s.restore(node.Name, false)
	}
	before := s.tx.settings
	s.tx.settings, s.tx.lasting = s.session.defaults, s.session.defaults
	return done("RESET"), s.keepModes(before)
}

func (s *statement) restore(name string, local bool) error {
	value, _ := s.session.defaults.Lookup(name)
	return s.assign(name, value, local)
}

// assign changes a setting until the transaction ends or, unless it is local, for good.
func (s *statement) assign(name, value string, local bool) error {
	before := s.tx.settings
	after, err := before.With(name, value)
	if err != nil {
		return err
	}
	if err := s.db.checkMode(after, s.session.options); err != nil {
		return err
	}
	isMode := strings.EqualFold(name, settings.Isolation) || strings.EqualFold(name, settings.ReadOnly)
	if isMode && s.tx.stored.HasSnapshot() {
		if after.Isolation() != before.Isolation() {
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
		}
		if before.ReadOnly() && !after.ReadOnly() {
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
		}
	}
	s.tx.settings = after
	if isMode {
		return nil
	}
	if !local {
		if s.tx.lasting, err = s.tx.lasting.With(name, value); err != nil {
			return err
		}
	}
	return s.keepModes(before)
}

// checkMode refuses settings that the database or the session's owner cannot honour.
func (d *Database) checkMode(values *settings.Values, owner SessionOptions) error {
	if values.Charset != nil && !owner.Transcodes {
		return sqlerr.Unsupported("client_encoding = '%s' outside a connection to the server", values.Charset.Name)
	}
	if values.OnSpark() && d.spark == nil {
		return sqlerr.New(sqlerr.FeatureNotSupported, "no Spark cluster is configured").WithHint("Start Stagecut with --spark sc://HOST:PORT.")
	}
	if byDefault, _ := values.Lookup("default_" + settings.ReadOnly); d.config.ReadOnly && (!values.ReadOnly() || byDefault != "on") {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot set transaction read-write mode in a read-only database")
	}
	return nil
}

// keepModes keeps a change of the default modes from reaching the transaction that is under way.
func (s *statement) keepModes(before *settings.Values) (err error) {
	if s.tx.settings.Isolation() != before.Isolation() {
		s.tx.settings, err = s.tx.settings.With(settings.Isolation, before.Isolation())
	}
	if err == nil && s.tx.settings.ReadOnly() != before.ReadOnly() {
		s.tx.settings, err = s.tx.settings.With(settings.ReadOnly, settings.OnOff(before.ReadOnly()))
	}
	return err
}

func (s *statement) show(node *ast.Show) (*Result, error) {
	text := types.Of(types.Text)
	if node.Name != all {
		setting, err := s.tx.settings.Show(node.Name)
		if err != nil {
			return nil, err
		}
		return textResult("SHOW", []Column{{setting.Name, text}}, [][]string{{setting.Value}}), nil
	}
	var rows [][]string
	for _, setting := range s.tx.settings.All() {
		rows = append(rows, []string{setting.Name, setting.Value, setting.Description})
	}
	return textResult("SHOW", []Column{{"name", text}, {"setting", text}, {"description", text}}, rows), nil
}
