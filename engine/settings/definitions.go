package settings

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const maxPartitions = 4096

// definition declares a setting.
type definition struct {
	name, initial, description string
	reported                   bool
	// parse is nil if the setting cannot be changed.
	parse parser
}

// A parser checks a value, stores its meaning in v, and returns the text that SHOW prints.
type parser func(v *Values, name, value string) (string, error)

var (
	messageLevels = []string{
		"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error",
	}
	isolationLevels = oneOf(Serializable, "repeatable read", "read committed", "read uncommitted")
)

// The settings that say whose privileges apply, and the value of Role that leaves them the User's.
const (
	User   = "session_authorization"
	Role   = "role"
	NoRole = "none"
)

const noEffect = "Accepted for PostgreSQL's clients; it has no effect."

// definitions are in order of name. Those without an initial value get it from Defaults.
var definitions = []definition{
	{name: "adaptive", description: "Lets the real sizes of finished stages change the rest of the plan.",
		parse: boolean(func(v *Values, on bool) { v.Physical.Adaptive = on })},
	{name: "application_name", description: "The client's name for itself.", reported: true, parse: anyText},
	{name: "broadcast_threshold", description: "The largest join input that is broadcast; 0 shuffles every equi-join.",
		parse: quantity(byteUnits, 1<<50, func(v *Values, bytes int64) { v.Physical.BroadcastThreshold = bytes })},
	{name: "bytea_output", initial: "hex", description: "The output format of bytea.", parse: only("hex")},
	{name: "check_function_bodies", initial: "on", description: noEffect, parse: boolean(nil)},
	{name: "client_encoding", initial: "UTF8", description: "The client's character encoding.",
		reported: true, parse: encoding},
	{name: "client_min_messages", initial: "notice", description: "The least severe message that is sent.",
		parse: oneOf(messageLevels...)},
	{name: "DateStyle", initial: "ISO, MDY",
		description: "The output format of dates, and the order of their fields in input.", reported: true,
		parse: dateStyle},
	{name: "default_table_access_method", initial: "heap", description: "What pg_am calls a created table.",
		parse: only("heap")},
	{name: "default_tablespace", description: "Empty: there is one tablespace.", parse: only("")},
	{name: "default_transaction_isolation", initial: "repeatable read",
		description: "The isolation level of new transactions.", parse: isolationLevels},
	{name: "default_transaction_read_only", initial: "off", description: "Makes new transactions read-only.",
		reported: true, parse: boolean(nil)},
	{name: "disabled_rules", description: "Rules that the optimizer leaves out, for debugging.", parse: ruleNames},
	{name: "engine", initial: "local", description: "Where queries run: local or spark.",
		parse: oneOf("local", "spark")},
	{name: "extra_float_digits", initial: "1", description: "Floats always print in their shortest exact form.",
		parse: integer(-15, 3, nil)},
	{name: "idle_in_transaction_session_timeout", initial: "0", description: "Idle transactions are never ended.",
		parse: only("0")},
	{name: "in_hot_standby", initial: "off", description: "Whether the server is a standby.", reported: true},
	{name: "integer_datetimes", initial: "on", description: "Whether times are held as integers.", reported: true},
	{name: "IntervalStyle", initial: "postgres", description: "The output format of intervals.", reported: true,
		parse: intervalStyle},
	{name: "is_superuser", description: "Whether the user who logged in is a superuser.", reported: true},
	{name: "jit", initial: "off", description: noEffect, parse: boolean(nil)},
	{name: "lc_collate", initial: "C", description: "The order of text."},
	{name: "lc_ctype", initial: "C.UTF-8", description: "The classes of characters."},
	{name: "lock_timeout", initial: "0",
		description: "Cancels a statement that waits longer for a lock; 0 is no limit.",
		parse: quantity(timeUnits, math.MaxInt32, func(v *Values, ms int64) {
			v.LockTimeout = time.Duration(ms) * time.Millisecond
		})},
	{name: "maintenance_work_mem", initial: "64MB", description: noEffect, parse: anyText},
	{name: "max_identifier_length", initial: "63", description: "The most bytes in a name."},
	{name: "max_index_keys", initial: "32", description: "The most columns in a key or an index."},
	{name: "password_encryption", initial: "scram-sha-256", description: "How passwords are stored.",
		parse: only("scram-sha-256")},
	{name: "plan_threads", description: "The number of threads for which stages are cut into tasks.",
		parse: integer(1, maxPartitions, func(v *Values, n int) { v.Physical.Threads = n })},
	{name: Role, initial: NoRole,
		description: "The role whose privileges apply, if not the user's own.", parse: anyText},
	{name: "row_security", initial: "on", description: noEffect, parse: boolean(nil)},
	{name: "search_path", initial: `"$user", public`, description: "The schemas in which names are looked up.",
		parse: searchPath},
	{name: "server_encoding", initial: "UTF8", description: "The encoding of all text.", reported: true},
	{name: "server_version", initial: "15.0",
		description: "The version of PostgreSQL that Stagecut follows.", reported: true},
	{name: "server_version_num", initial: "150000", description: "The same version as a number."},
	{name: User, description: "The user's name.", reported: true, parse: anyText},
	{name: "shuffle_partitions", initial: automatic, description: "The number of partitions that a shuffle makes.",
		parse: partitionCount},
	{name: "standard_conforming_strings", initial: "on", description: "Backslashes in strings are ordinary.",
		reported: true, parse: alwaysOn},
	{name: "statement_timeout", initial: "0", description: "Cancels a statement that takes longer; 0 is no limit.",
		parse: quantity(timeUnits, math.MaxInt32, func(v *Values, ms int64) {
			v.StatementTimeout = time.Duration(ms) * time.Millisecond
		})},
	{name: "synchronize_seqscans", initial: "on", description: noEffect, parse: boolean(nil)},
	{name: "synchronous_commit", initial: "on", description: "Commits are always synced.", parse: boolean(nil)},
	{name: "threads", description: "How many tasks compute at once."},
	{name: "TimeZone", initial: "UTC", description: "The zone in which times are read and printed.",
		reported: true, parse: timeZone},
	{name: Isolation, description: "The isolation level of this transaction.", parse: isolationLevels},
	{name: ReadOnly, description: "Whether this transaction is read-only.", parse: boolean(nil)},
	{name: "xmloption", initial: "content", description: noEffect, parse: oneOf("content", "document")},
}

var byName = func() map[string]definition {
	named := make(map[string]definition, len(definitions))
	for _, d := range definitions {
		named[strings.ToLower(d.name)] = d
	}
	return named
}()

func define(name string) (definition, error) {
	if d, found := byName[strings.ToLower(name)]; found {
		return d, nil
	}
	if strings.Contains(name, ".") {
		return definition{name: name, parse: anyText}, nil
	}
	return definition{}, unrecognized(name)
}

func unrecognized(name string) error {
	err := sqlerr.New(sqlerr.UndefinedObject, "unrecognized configuration parameter \"%s\"", name)
	names := make([]string, len(definitions))
	for i, d := range definitions {
		names[i] = d.name
	}
	if nearest, found := function.Nearest(name, names); found {
		return err.WithHint("Perhaps you meant %s.", strconv.Quote(nearest))
	}
	return err
}
