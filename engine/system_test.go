package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func TestEverySystemRelationIsAsTheCatalogSays(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("create table t (n int default 1)")
	for _, schema := range []string{pgcatalog.CatalogSchema, pgcatalog.InformationSchema} {
		for _, name := range pgcatalog.Names(schema) {
			name = schema + "." + name
			c.do("create or replace temp table copied as table " + name)
			names := "select attname from pg_attribute where attrelid = '%s'::regclass order by attnum"
			c.expect(fmt.Sprintf(names, name), c.do(fmt.Sprintf(names, "copied")))
		}
	}
	for _, table := range []string{"pg_class", "pg_type", "pg_proc", "pg_namespace", "pg_attrdef"} {
		c.expect("select count(oid) = count(*), count(distinct oid) = count(*) from "+table, "t|t")
	}
}

func TestFileTablesAreInTheCatalog(t *testing.T) {
	f := openFolder(t, engine.Config{Confined: true})
	f.save("Sales.parquet", `select oid as "Id", relname, oid::regclass as class from pg_class limit 1`)
	f.write("notes.csv", "n\n1\n")
	f.write("broken.parquet", "not a table")
	f.write("twice.csv", "n\n1\n")
	f.write("twice.tsv", "n\n1\n")
	f.expect("select relname, relnatts from pg_class where relnamespace = 'public'::regnamespace order by 1",
		"Sales|3 broken|0 notes|1 twice|0")
	f.expect("select column_name, data_type from information_schema.columns where table_name = 'Sales' order by "+
		"ordinal_position",
		"Id|bigint relname|text class|text")
	f.expect("select 'sales'::regclass, pg_table_size('notes'), has_table_privilege('notes', 'insert')", `"Sales"|4|f`)

	before := f.do("select 'notes'::regclass::oid")
	f.write("earlier.csv", "n\n1\n")
	f.another().expect("select 'notes'::regclass::oid, to_regclass('earlier')", before+"|earlier")
}

// The filter is what keeps such a query from opening every file.
func TestOneTablesColumnsAreFoundByKey(t *testing.T) {
	f := openFolder(t, engine.Config{Confined: true})
	for i := range 50 {
		f.write(fmt.Sprintf("t%d.csv", i), "n\n1\n")
	}
	for _, query := range []string{
		"select * from information_schema.columns where table_name = 't7'",
		"select * from information_schema.table_constraints",
		"select * from information_schema.key_column_usage",
		"select attname from pg_class c left join pg_attribute on attrelid = c.oid where relname like 't7%'",
	} {
		if plan := f.do("explain " + query); !strings.Contains(plan, "KeyFilter attrelid") {
			t.Errorf("%s: %s", query, plan)
		}
	}
}

func TestStoredOIDsAndCatalogViewsOutlastTheProcess(t *testing.T) {
	config := engine.Config{DBDir: t.TempDir()}
	var before string
	t.Run("write", func(t *testing.T) {
		c := openTester(t, config)
		c.do("create view mine as select oid, relname, relkind from pg_class where relnamespace = " +
			"'public'::regnamespace")
		before = c.do("table mine")
	})
	openTester(t, config).expect("table mine", before)
}

func TestSystemRelationsCannotBeChanged(t *testing.T) {
	c := openTester(t, engine.Config{})
	for _, statement := range []string{
		"insert into pg_class (oid) values (1)", "delete from pg_type", "update pg_type set typlen = 0",
		"truncate pg_index",
		"drop view pg_tables", "alter table pg_class rename to x", "cache table pg_class",
		"create view information_schema.v as select 1",
	} {
		c.refuses(statement, sqlerr.InsufficientPrivilege)
	}
}

func TestNoSystemRelationShowsAPassword(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("create role bo login password 'open sesame'")
	other := c.another()
	other.do("alter role bo password 'open sesame'")
	for _, schema := range []string{pgcatalog.CatalogSchema, pgcatalog.InformationSchema} {
		for _, name := range pgcatalog.Names(schema) {
			rows := c.do("table " + schema + "." + name)
			if strings.Contains(rows, "sesame") || strings.Contains(rows, "SCRAM-SHA-256$") {
				t.Errorf("%s has a password: %s", name, rows)
			}
		}
	}
}

func TestActivityOfOtherRolesIsHidden(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("create role bo")
	c.another().do("select 'private'")
	const others = "select query, state is null, query_start is null " +
		"from pg_stat_activity where pid <> pg_backend_pid()"
	c.do("set role bo")
	c.expect(others, "<insufficient privilege>|t|t")
	c.do("reset role; grant pg_read_all_stats to bo; set role bo")
	c.expect(others, "select 'private'|f|f")
}

func TestSetConfigKeepsADatabaseReadOnly(t *testing.T) {
	c := openTester(t, engine.Config{ReadOnly: true})
	if _, err := c.try("select set_config('default_transaction_read_only', 'off', false)"); err == nil {
		t.Error("set_config made the session writable")
	}
	c.refuses("create table t (n int)", sqlerr.ReadOnlySQLTransaction)
}
