package introspect

import (
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// utf8Encoding is PostgreSQL's number for the one encoding.
const utf8Encoding = 6

var processStart = time.Now()

// Sessions returns the functions that tell of the client's session, and reach other sessions.
func Sessions() function.Family {
	return function.Family{Title: "Sessions", Traits: function.AboutServer, Defs: []function.Def{
		{Name: "current_user", Aliases: []string{"current_role", "user"},
			Doc: "Gives the role whose privileges apply.", Example: "current_user", Gives: "stagecut",
			Forms: asking(func(c *call) (string, error) { return c.Session().User(), nil }, "-> name")},
		{Name: "session_user", Doc: "Gives the name with which the client connected.", Example: "session_user",
			Gives: "stagecut",
			Forms: asking(func(c *call) (string, error) { return c.Session().SessionUser(), nil }, "-> name")},
		{Name: "current_database", Aliases: []string{"current_catalog"},
			Doc: "Gives the database name with which the client connected.", Example: "current_database()",
			Gives: "stagecut",
			Forms: asking(func(c *call) (string, error) { return c.Session().Database(), nil }, "-> name")},
		{Name: "current_schema", Doc: "Gives the first schema of the search path that exists.",
			Example: "current_schema", Gives: "public",
			Forms: asking(currentSchema, "-> name")},
		{Name: "current_schemas", Doc: "Lists the schemas of the search path; with true, the implied ones too.",
			Example: "current_schemas(true)", Gives: "{pg_catalog,public}",
			Forms: asking(func(c *call) (string, error) { return textArray(c.Schemas(c.isTrue(0))), nil },
				"bool -> name[]")},
		{Name: "set_config", Doc: "Changes a setting for later statements; with true, only for the transaction.",
			Example: "set_config('app.region', 'north', true)", Gives: "north",
			Forms: function.SeeingNulls(asking(setConfig, "text, text, bool -> text")[0].Volatile())},
		{Name: "pg_show_all_settings", Doc: "Lists the settings with their values.",
			Example: "setting FROM pg_show_all_settings() WHERE name = 'TimeZone'", Gives: "UTC",
			Forms: forms{function.ListingIn("-> name text, setting text", 0, listSettings)}},
		{Name: "pg_advisory_unlock_all",
			Doc:     "Gives an empty string: a session holds no locks. Connection pools call it.",
			Example: "length(pg_advisory_unlock_all())", Gives: "0", Forms: always("", "-> text")},
		{Name: "pg_backend_pid", Doc: "Gives the session's `pid` in `pg_stat_activity`.",
			Example: "pg_backend_pid() > 0", Gives: "t",
			Forms: asking(func(c *call) (int64, error) { return int64(c.Session().PID()), nil }, "-> int4")},
		{Name: "pg_cancel_backend", Doc: "Cancels a session's statement; false if there is no such session.",
			Example: "pg_cancel_backend(0)", Gives: "f", Forms: signalling(false)},
		{Name: "pg_terminate_backend", Doc: "Ends a session; false if there is no such session.",
			Example: "pg_terminate_backend(0)", Gives: "f", Forms: signalling(true)},
		{Name: "pg_postmaster_start_time", Doc: "Gives the time at which the process started.",
			Example: "pg_postmaster_start_time() <= now()", Gives: "t",
			Forms: always(processStart.UnixMicro(), "-> timestamptz")},
		{Name: "pg_is_in_recovery", Doc: "Gives false: a server is never a standby.",
			Example: "pg_is_in_recovery()", Gives: "f",
			Forms: always(false, "-> bool")},
		{Name: "pg_client_encoding", Doc: "Names the client's encoding.",
			Example: "pg_client_encoding()", Gives: "UTF8", Forms: asking(clientEncoding, "-> name")},
		{Name: "getdatabaseencoding", Doc: "Names the encoding in which all text is held.",
			Example: "getdatabaseencoding()", Gives: "UTF8", Forms: always("UTF8", "-> name")},
		{Name: "pg_encoding_to_char", Doc: "Names the encoding in `pg_database`, and no other.",
			Example: "pg_encoding_to_char(6)", Gives: "UTF8",
			Forms: function.Each(function.Map1(encodingName), "int4 -> name")},
		{Name: "pg_char_to_encoding", Doc: "Gives the number of UTF8, or -1 for any other name.",
			Example: "pg_char_to_encoding('UTF8')", Gives: "6",
			Forms: function.Each(function.Map1(encodingNumber), "name -> int4")},
	}}
}

func clientEncoding(c *call) (string, error) {
	name, _ := c.env.Setting("client_encoding")
	return name, nil
}

func currentSchema(c *call) (string, error) {
	if schemas := c.Schemas(false); len(schemas) > 0 {
		return schemas[0], nil
	}
	return "", function.ErrNull
}

func setConfig(c *call) (string, error) {
	switch {
	case c.isNull(0):
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "SET requires parameter name")
	case c.isNull(1):
		return "", sqlerr.Unsupported("set_config with a NULL value").WithHint("Use RESET.")
	}
	return c.Session().Configure(c.text(0), c.text(1), c.isTrue(2))
}

func listSettings(env *function.Env) function.Lister {
	return func(out, _ []*vector.Vector, _ int) error {
		for _, name := range env.Catalog.SettingNames() {
			value, _ := env.Setting(name)
			out[0].AppendValue(types.Value{Bytes: name})
			out[1].AppendValue(types.Value{Bytes: value})
		}
		return nil
	}
}

func signalling(terminate bool) forms {
	signal := func(c *call) (bool, error) { return c.Session().Signal(int32(c.integer(0)), terminate) }
	return forms{asking(signal, "int4 -> bool")[0].Volatile()}
}

func encodingName(number int64) string {
	if number == utf8Encoding {
		return "UTF8"
	}
	return ""
}

func encodingNumber(name string) int64 {
	if strings.EqualFold(strings.ReplaceAll(name, "-", ""), "UTF8") {
		return utf8Encoding
	}
	return -1
}
