package session

import (
	"strings"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// ResetAll gives every setting its default, but for the user and the role.
func (t *Transaction) ResetAll() error {
	before := t.Settings
	t.Settings, t.afterCommit = withIdentityOf(t.Settings, t.state.Defaults),
		withIdentityOf(t.afterCommit, t.state.Defaults)
	return t.keepModes(before)
}

// withIdentityOf returns values with the user and the role of others.
func withIdentityOf(others, values *settings.Values) *settings.Values {
	for _, name := range [...]string{settings.User, settings.Role} {
		now, _ := values.Lookup(name)
		if wanted, _ := others.Lookup(name); wanted != now {
			values, _ = values.With(name, wanted) // Any text will do for them.
		}
	}
	return values
}

// SetModes sets the isolation level and access mode, or with the prefix "default_" their defaults.
func (t *Transaction) SetModes(node *ast.Transaction, prefix string) error {
	if node.Isolation != "" {
		if err := t.Set(prefix+settings.Isolation, node.Isolation, false); err != nil {
			return err
		}
	}
	if node.ReadOnly || node.ReadWrite {
		return t.Set(prefix+settings.ReadOnly, settings.OnOff(node.ReadOnly), false)
	}
	return nil
}

// Reset gives a setting its default.
func (t *Transaction) Reset(name string, local bool) error {
	value, _ := t.state.Defaults.Lookup(name)
	return t.Set(name, value, local)
}

// Set changes a setting until the transaction ends or, unless it is local, for good.
func (t *Transaction) Set(name, value string, local bool) error {
	before := t.Settings
	after, err := before.With(name, value)
	if err != nil {
		return err
	}
	if err := t.state.checkHonoured(after); err != nil {
		return err
	}
	if strings.EqualFold(name, settings.User) {
		after, _ = after.With(settings.Role, settings.NoRole) // Any text will do for it.
	}
	if strings.EqualFold(name, settings.User) || strings.EqualFold(name, settings.Role) {
		if _, err := t.state.Identify(t.Stored.Peek(), after); err != nil {
			return err
		}
	}
	isMode := strings.EqualFold(name, settings.Isolation) || strings.EqualFold(name, settings.ReadOnly)
	if isMode && t.Stored.HasSnapshot() {
		if after.Isolation() != before.Isolation() {
			return sqlerr.New(sqlerr.ActiveSQLTransaction,
				"SET TRANSACTION ISOLATION LEVEL must be called before any query")
		}
		if before.ReadOnly() && !after.ReadOnly() {
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
		}
	}
	t.Settings = after
	if isMode {
		return nil
	}
	if !local {
		if t.afterCommit, err = t.afterCommit.With(name, value); err != nil {
			return err
		}
		if strings.EqualFold(name, settings.User) {
			t.afterCommit = withIdentityOf(after, t.afterCommit)
		}
	}
	return t.keepModes(before)
}

// checkHonoured refuses settings that the database or the session's owner cannot honour.
func (s *State) checkHonoured(values *settings.Values) error {
	if values.Charset != nil && !s.Transcodes {
		return sqlerr.Unsupported("client_encoding = '%s' outside a connection to the server", values.Charset.Name)
	}
	if values.OnSpark() && !s.Shared.HasSpark {
		return sqlerr.New(sqlerr.FeatureNotSupported, "no Spark cluster is configured").
			WithHint("Start Stagecut with --spark sc://HOST:PORT.")
	}
	if byDefault, _ := values.Lookup("default_" + settings.ReadOnly); s.Shared.ReadOnly &&
		(!values.ReadOnly() || byDefault != "on") {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction,
			"cannot set transaction read-write mode in a read-only database")
	}
	return nil
}

// keepModes keeps a change of the default modes from reaching the transaction that is under way.
func (t *Transaction) keepModes(before *settings.Values) (err error) {
	if t.Settings.Isolation() != before.Isolation() {
		t.Settings, err = t.Settings.With(settings.Isolation, before.Isolation())
	}
	if err == nil && t.Settings.ReadOnly() != before.ReadOnly() {
		t.Settings, err = t.Settings.With(settings.ReadOnly, settings.OnOff(before.ReadOnly()))
	}
	return err
}
