package pgcatalog

import (
	"strconv"

	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/catalog"
)

// setting is a row of pg_settings.
type setting struct {
	settings.Setting
	reset string
}

func (s *Snapshot) settings() (all []setting) {
	for _, one := range s.source.Settings.All() {
		reset, _ := s.source.Defaults.Lookup(one.Name)
		all = append(all, setting{one, reset})
	}
	return all
}

// SettingNames implements [function.Catalog].
func (s *Snapshot) SettingNames() (names []string) {
	for _, one := range s.source.Settings.All() {
		names = append(names, one.Name)
	}
	return names
}

var settingColumns = getters[setting]{
	"name":       func(s setting) types.Value { return text(s.Name) },
	"setting":    func(s setting) types.Value { return text(s.Value) },
	"short_desc": func(s setting) types.Value { return text(s.Description) },
	"context":    func(s setting) types.Value { return text(either(s.Fixed, "internal", "user")) },
	"source":     func(s setting) types.Value { return text(either(s.Value == s.reset, "default", "session")) },
	"boot_val":   func(s setting) types.Value { return text(s.reset) },
	"reset_val":  func(s setting) types.Value { return text(s.reset) },
	"vartype": func(s setting) types.Value {
		if _, err := strconv.Atoi(s.Value); err == nil {
			return text("integer")
		}
		return text(either(s.Value == "on" || s.Value == "off", "bool", "string"))
	},
}

// sessions hides what other roles' are doing, unless the role may watch them.
func (s *Snapshot) sessions() []activity.Status {
	all := s.source.Activity.List()
	for i, one := range all {
		if !s.source.Stored.MayWatch(s.source.Role, one.Role) {
			all[i] = activity.Status{
				ID: one.ID, User: one.User, Database: one.Database, Application: one.Application, Role: one.Role,
				Query: "<insufficient privilege>",
			}
		}
	}
	return all
}

var activityColumns = getters[activity.Status]{
	"datid":            func(activity.Status) types.Value { return number(databaseOID) },
	"usesysid":         func(s activity.Status) types.Value { return number(catalog.RoleOID(s.Role)) },
	"datname":          func(s activity.Status) types.Value { return text(s.Database) },
	"pid":              func(s activity.Status) types.Value { return number(s.ID) },
	"usename":          func(s activity.Status) types.Value { return text(s.User) },
	"application_name": func(s activity.Status) types.Value { return text(s.Application) },
	"client_addr": func(s activity.Status) types.Value {
		return onlyIf(s.Client.IsValid(), text(s.Client.Addr().Unmap().String()))
	},
	"client_port":   func(s activity.Status) types.Value { return onlyIf(s.Client.IsValid(), number(s.Client.Port())) },
	"backend_start": func(s activity.Status) types.Value { return instant(s.SessionStart) },
	"xact_start":    func(s activity.Status) types.Value { return instant(s.TransactionStart) },
	"query_start":   func(s activity.Status) types.Value { return instant(s.QueryStart) },
	"state_change":  func(s activity.Status) types.Value { return instant(s.StateChange) },
	"state":         func(s activity.Status) types.Value { return onlyIf(s.State != "", text(string(s.State))) },
	"query":         func(s activity.Status) types.Value { return text(validText(s.Query)) },
}

var statementColumns = getters[Statement]{
	"name":         func(s Statement) types.Value { return text(validText(s.Name)) },
	"statement":    func(s Statement) types.Value { return text(s.Text) },
	"prepare_time": func(s Statement) types.Value { return instant(s.Made) },
	"from_sql":     func(s Statement) types.Value { return boolean(s.FromSQL) },
	"parameter_types": func(s Statement) types.Value {
		return array(types.RegType, s.ParamTypes, func(t types.Type) types.Value { return reg(t.OID(), t.Name()) })
	},
}

var cursorColumns = getters[Cursor]{
	"name":          func(c Cursor) types.Value { return text(validText(c.Name)) },
	"statement":     func(c Cursor) types.Value { return text(c.Text) },
	"is_holdable":   func(c Cursor) types.Value { return boolean(c.Hold) },
	"is_scrollable": func(c Cursor) types.Value { return boolean(c.Scrolls) },
	"is_binary":     func(c Cursor) types.Value { return boolean(c.Binary) },
	"creation_time": func(c Cursor) types.Value { return instant(c.Made) },
}

var adviceColumns = getters[Advice]{
	"why":            func(a Advice) types.Value { return text(validText(a.Why)) },
	"sql":            func(a Advice) types.Value { return text(validText(a.SQL)) },
	"saves_bytes":    func(a Advice) types.Value { return number(a.SavesBytes) },
	"rewrites_bytes": func(a Advice) types.Value { return number(a.RewritesBytes) },
	"queries":        func(a Advice) types.Value { return number(a.Queries) },
	"runs":           func(a Advice) types.Value { return number(a.Runs) },
	"example":        func(a Advice) types.Value { return text(validText(a.Example)) },
}
