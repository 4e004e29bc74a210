-- The relations that are queries. Numbers are OIDs, as in oid.go.

CREATE VIEW pg_database AS
SELECT 5::oid AS oid, current_database() AS datname, 10::oid AS datdba, 6 AS encoding, 'c'::"char" AS datlocprovider,
  false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, 0::oid AS datfrozenxid, 0::oid AS datminmxid,
  1663::oid AS dattablespace, current_setting('lc_collate') AS datcollate, current_setting('lc_ctype') AS datctype,
  NULL::text AS daticulocale, NULL::text AS datcollversion, NULL::text[] AS datacl;

CREATE VIEW pg_roles AS
SELECT current_user AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole, false AS rolcreatedb,
  true AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit, '********' AS rolpassword,
  NULL::timestamptz AS rolvaliduntil, false AS rolbypassrls, NULL::text[] AS rolconfig, 10::oid AS oid;

CREATE VIEW pg_authid AS
SELECT oid, rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication, rolbypassrls,
  rolconnlimit, NULL::text AS rolpassword, rolvaliduntil
FROM pg_roles;

CREATE VIEW pg_user AS
SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, rolsuper AS usesuper, rolreplication AS userepl,
  rolbypassrls AS usebypassrls, rolpassword AS passwd, rolvaliduntil AS valuntil, rolconfig AS useconfig
FROM pg_roles;

CREATE VIEW pg_tablespace AS
SELECT 1663::oid AS oid, 'pg_default'::name AS spcname, 10::oid AS spcowner, NULL::text[] AS spcacl, NULL::text[] AS spcoptions;

CREATE VIEW pg_am AS
SELECT id::oid AS oid, name::name AS amname, '-'::regproc AS amhandler, 't'::"char" AS amtype
FROM (VALUES (2, 'heap'), (3, 'files')) AS methods (id, name);

CREATE VIEW pg_language AS
SELECT 12::oid AS oid, 'internal'::name AS lanname, 10::oid AS lanowner, false AS lanispl, false AS lanpltrusted,
  0::oid AS lanplcallfoid, 0::oid AS laninline, 0::oid AS lanvalidator, NULL::text[] AS lanacl;

CREATE VIEW pg_collation AS
SELECT id::oid AS oid, name::name AS collname, 11::oid AS collnamespace, 10::oid AS collowner, provider::"char" AS collprovider,
  true AS collisdeterministic, -1 AS collencoding, locale AS collcollate, locale AS collctype, NULL::text AS colliculocale,
  NULL::text AS collversion
FROM (VALUES (100, 'default', 'd', NULL), (950, 'C', 'c', 'C'), (951, 'POSIX', 'c', 'POSIX')) AS orders (id, name, provider, locale);

CREATE VIEW pg_description AS
SELECT oid AS objoid, 1255::oid AS classoid, 0 AS objsubid, obj_description(oid, 'pg_proc') AS description FROM pg_proc
UNION ALL
SELECT oid, 2615::oid, 0, obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE oid IN (11, 2200);

CREATE VIEW pg_tables AS
SELECT nspname AS schemaname, relname AS tablename, current_user AS tableowner, NULL::name AS tablespace,
  false AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r';

CREATE VIEW pg_views AS
SELECT nspname AS schemaname, relname AS viewname, current_user AS viewowner, pg_get_viewdef(c.oid) AS definition
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'v';

CREATE VIEW pg_stat_all_tables AS
SELECT c.oid AS relid, nspname AS schemaname, relname, unknown AS seq_scan, unknown AS seq_tup_read, unknown AS idx_scan,
  unknown AS idx_tup_fetch, unknown AS n_tup_ins, unknown AS n_tup_upd, unknown AS n_tup_del, unknown AS n_tup_hot_upd,
  greatest(reltuples, 0)::int8 AS n_live_tup, 0::int8 AS n_dead_tup, unknown AS n_mod_since_analyze,
  unknown AS n_ins_since_vacuum, never AS last_vacuum, never AS last_autovacuum, never AS last_analyze,
  never AS last_autoanalyze, unknown AS vacuum_count, unknown AS autovacuum_count, unknown AS analyze_count,
  unknown AS autoanalyze_count
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, (SELECT NULL::int8, NULL::timestamptz) AS nulls (unknown, never)
WHERE relkind = 'r';

CREATE VIEW pg_stat_user_tables AS
SELECT * FROM pg_stat_all_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema');

CREATE VIEW information_schema.information_schema_catalog_name AS
SELECT current_database() AS catalog_name;

CREATE VIEW information_schema.schemata AS
SELECT current_database() AS catalog_name, nspname AS schema_name, current_user AS schema_owner,
  NULL::name AS default_character_set_catalog, NULL::name AS default_character_set_schema,
  NULL::name AS default_character_set_name, NULL::varchar AS sql_path
FROM pg_namespace;

CREATE VIEW information_schema.tables AS
SELECT current_database() AS table_catalog, nspname AS table_schema, relname AS table_name,
  CASE WHEN relpersistence = 't' THEN 'LOCAL TEMPORARY' WHEN relkind = 'v' THEN 'VIEW' ELSE 'BASE TABLE' END::varchar AS table_type,
  NULL::name AS self_referencing_column_name, NULL::varchar AS reference_generation, NULL::name AS user_defined_type_catalog,
  NULL::name AS user_defined_type_schema, NULL::name AS user_defined_type_name,
  CASE WHEN has_table_privilege(c.oid, 'INSERT') THEN 'YES' ELSE 'NO' END::varchar AS is_insertable_into,
  'NO'::varchar AS is_typed, NULL::varchar AS commit_action
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace;

CREATE VIEW information_schema.views AS
SELECT current_database() AS table_catalog, schemaname AS table_schema, viewname AS table_name,
  definition::varchar AS view_definition, 'NONE'::varchar AS check_option, 'NO'::varchar AS is_updatable,
  'NO'::varchar AS is_insertable_into, 'NO'::varchar AS is_trigger_updatable, 'NO'::varchar AS is_trigger_deletable,
  'NO'::varchar AS is_trigger_insertable_into
FROM pg_views;

CREATE VIEW information_schema.columns AS
SELECT current_database() AS table_catalog, nspname AS table_schema, relname AS table_name, attname AS column_name,
  attnum::int4 AS ordinal_position, adbin::varchar AS column_default,
  CASE WHEN attnotnull THEN 'NO' ELSE 'YES' END::varchar AS is_nullable,
  CASE WHEN attndims > 0 THEN 'ARRAY' ELSE format_type(atttypid, NULL) END::varchar AS data_type,
  _pg_char_max_length(atttypid, atttypmod) AS character_maximum_length,
  _pg_char_octet_length(atttypid, atttypmod) AS character_octet_length,
  _pg_numeric_precision(atttypid, atttypmod) AS numeric_precision,
  _pg_numeric_precision_radix(atttypid, atttypmod) AS numeric_precision_radix,
  _pg_numeric_scale(atttypid, atttypmod) AS numeric_scale,
  _pg_datetime_precision(atttypid, atttypmod) AS datetime_precision,
  NULL::varchar AS interval_type, NULL::int4 AS interval_precision,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
  NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
  NULL::name AS domain_catalog, NULL::name AS domain_schema, NULL::name AS domain_name,
  current_database() AS udt_catalog, 'pg_catalog'::name AS udt_schema, typname AS udt_name,
  NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int4 AS maximum_cardinality,
  attnum::name AS dtd_identifier, 'NO'::varchar AS is_self_referencing, 'NO'::varchar AS is_identity,
  NULL::varchar AS identity_generation, NULL::varchar AS identity_start, NULL::varchar AS identity_increment,
  NULL::varchar AS identity_maximum, NULL::varchar AS identity_minimum, 'NO'::varchar AS identity_cycle,
  'NEVER'::varchar AS is_generated, NULL::varchar AS generation_expression,
  CASE WHEN has_table_privilege(c.oid, 'UPDATE') THEN 'YES' ELSE 'NO' END::varchar AS is_updatable
FROM pg_attribute
JOIN (pg_class c JOIN pg_namespace n ON n.oid = relnamespace) ON c.oid = attrelid
LEFT JOIN pg_type t ON t.oid = atttypid
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum;

CREATE VIEW information_schema.table_privileges AS
SELECT current_user AS grantor, current_user AS grantee, current_database() AS table_catalog, nspname AS table_schema,
  relname AS table_name, privilege::varchar AS privilege_type, 'NO'::varchar AS is_grantable,
  CASE privilege WHEN 'SELECT' THEN 'YES' ELSE 'NO' END::varchar AS with_hierarchy
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
  unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE', 'TRUNCATE']) AS privilege
WHERE has_table_privilege(c.oid, privilege);

CREATE VIEW information_schema.role_table_grants AS
SELECT * FROM information_schema.table_privileges;

CREATE VIEW information_schema.column_privileges AS
SELECT grantor, grantee, table_catalog, table_schema, table_name, column_name, privilege_type, is_grantable
FROM information_schema.table_privileges JOIN information_schema.columns USING (table_catalog, table_schema, table_name)
WHERE privilege_type NOT IN ('DELETE', 'TRUNCATE');

CREATE VIEW information_schema.routines AS
SELECT current_database() AS specific_catalog, nspname AS specific_schema, (proname || '_' || p.oid)::name AS specific_name,
  current_database() AS routine_catalog, nspname AS routine_schema, proname AS routine_name,
  CASE prokind WHEN 'f' THEN 'FUNCTION' END::varchar AS routine_type, format_type(prorettype, NULL)::varchar AS data_type,
  'EXTERNAL'::varchar AS routine_body, prosrc::varchar AS routine_definition, 'INTERNAL'::varchar AS external_language
FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace;

CREATE VIEW information_schema.character_sets AS
SELECT NULL::name AS character_set_catalog, NULL::name AS character_set_schema, 'UTF8'::name AS character_set_name,
  'UCS'::name AS character_repertoire, 'UTF8'::name AS form_of_use, current_database() AS default_collate_catalog,
  'pg_catalog'::name AS default_collate_schema, 'C'::name AS default_collate_name;

CREATE VIEW information_schema.collations AS
SELECT current_database() AS collation_catalog, 'pg_catalog'::name AS collation_schema, collname AS collation_name,
  'NO PAD'::varchar AS pad_attribute
FROM pg_collation;

CREATE VIEW information_schema.enabled_roles AS
SELECT rolname AS role_name FROM pg_roles;
