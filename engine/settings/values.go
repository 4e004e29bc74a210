// Package settings declares what SET and SHOW know, and holds a session's values.
// It is an engine part, not supported API.
package settings

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/sql/parse"
)

// The settings that are modes of one transaction. Each has a default, named with "default_" in front.
const (
	Isolation = "transaction_isolation"
	ReadOnly  = "transaction_read_only"
)

// Serializable is the strictest value of [Isolation].
const Serializable = "serializable"

// Bounds on what a session may keep.
const (
	maxSettings   = 1000
	maxValueBytes = 64 << 10
)

// Values is one state of all settings. It never changes, so a rollback just returns to an earlier one.
type Values struct {
	Physical                      exec.Settings
	StatementTimeout, LockTimeout time.Duration
	types.Locale
	// Charset is the client's encoding, or nil for UTF-8.
	Charset *charset.Charset
	// SearchPath is the schemas as they were listed, with "$user" replaced.
	SearchPath []string
	// DisabledRules are left out by the optimizer.
	DisabledRules []string

	// text holds what SHOW prints, by lower-case name.
	text map[string]string
}

// Setting is a setting as SHOW gives it.
type Setting struct {
	Name, Value, Description string
	// Reported says that the wire tells the client of every change.
	Reported bool
	// Fixed says that SET cannot change it.
	Fixed bool
}

// OnSpark reports whether queries run on the Spark cluster.
func (v *Values) OnSpark() bool { return v.text["engine"] == "spark" }

// Defaults returns the values with which a session starts.
func Defaults(threads int, user string, isSuperuser bool) *Values {
	v := &Values{Physical: exec.DefaultSettings(threads), SearchPath: []string{user, "public"}}
	v.Zone = time.UTC
	v.text = map[string]string{
		"adaptive":            OnOff(v.Physical.Adaptive),
		"broadcast_threshold": byteUnits.format(v.Physical.BroadcastThreshold),
		"plan_threads":        strconv.Itoa(threads),
		"is_superuser":        OnOff(isSuperuser),
		User:                  user,
		"threads":             strconv.Itoa(threads),
	}
	for _, d := range definitions {
		if d.initial != "" {
			v.text[strings.ToLower(d.name)] = d.initial
		}
	}
	return v
}

// With returns the values after one has been changed. A name with a dot is the user's own, and holds any text.
func (v *Values) With(name, value string) (*Values, error) {
	d, err := define(name)
	switch {
	case err != nil:
		return nil, err
	case d.parse == nil:
		return nil, sqlerr.New(sqlerr.CantChangeRuntimeParam, "parameter \"%s\" cannot be changed", d.name)
	case len(name)+len(value) > maxValueBytes:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a setting can hold at most %d bytes", maxValueBytes)
	}
	changed := *v
	changed.text = maps.Clone(v.text)
	if changed.text[strings.ToLower(name)], err = d.parse(&changed, d.name, value); err != nil {
		return nil, err
	}
	if len(changed.text) > maxSettings {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d settings", maxSettings)
	}
	return &changed, nil
}

// Size returns the bytes of all names and values.
func (v *Values) Size() (bytes int) {
	for name, value := range v.text {
		bytes += len(name) + len(value)
	}
	return bytes
}

// Join makes one value of the list that a SET statement gives.
func Join(name string, values []string) (string, error) {
	switch strings.ToLower(name) {
	case "search_path":
		values = slices.Clone(values)
		for i, schema := range values {
			values[i] = parse.QuoteIdent(schema)
		}
	case "datestyle", "disabled_rules":
	default:
		if len(values) > 1 {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes only one argument", name)
		}
	}
	return strings.Join(values, ", "), nil
}

// Lookup returns a setting's text, by its name in any case.
func (v *Values) Lookup(name string) (value string, found bool) {
	name = strings.ToLower(name)
	if value, found = v.text[name]; found {
		return value, true
	}
	_, found = byName[name]
	return v.text["default_"+name], found
}

// Show returns a setting, by its name in any case.
func (v *Values) Show(name string) (Setting, error) {
	value, found := v.Lookup(name)
	if !found {
		return Setting{}, unrecognized(name)
	}
	d, err := define(name)
	return Setting{d.name, value, d.description, d.reported, d.parse == nil}, err
}

// All returns the declared settings in order of name.
func (v *Values) All() []Setting {
	all := make([]Setting, len(definitions))
	for i, d := range definitions {
		value, _ := v.Lookup(d.name)
		all[i] = Setting{d.name, value, d.description, d.reported, d.parse == nil}
	}
	return all
}

// Isolation returns the transaction's isolation level.
func (v *Values) Isolation() string {
	level, _ := v.Lookup(Isolation)
	return level
}

// ReadOnly reports whether the transaction may not write.
func (v *Values) ReadOnly() bool {
	mode, _ := v.Lookup(ReadOnly)
	return mode == "on"
}

// Wants reports whether the client asks for messages of a severity: NOTICE or WARNING.
func (v *Values) Wants(severity string) bool {
	return slices.Index(messageLevels, strings.ToLower(severity)) >= slices.Index(messageLevels,
		v.text["client_min_messages"])
}

// OnOff spells a boolean as settings do.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
