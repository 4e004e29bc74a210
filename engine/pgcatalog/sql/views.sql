-- The relations of pg_catalog that are queries. Numbers are OIDs, as in oid.go.

CREATE VIEW pg_roles AS
SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication, rolconnlimit,
  '********' AS rolpassword, rolvaliduntil, rolbypassrls,
  (SELECT setconfig FROM pg_db_role_setting WHERE setrole = a.oid) AS rolconfig, oid
FROM pg_authid a;

CREATE VIEW pg_user AS
SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, rolsuper AS usesuper, rolreplication AS userepl,
  rolbypassrls AS usebypassrls, rolpassword AS passwd, rolvaliduntil AS valuntil, rolconfig AS useconfig
FROM pg_roles
WHERE rolcanlogin;

CREATE VIEW pg_shadow AS
SELECT usename, usesysid, usecreatedb, usesuper, userepl, usebypassrls, NULL::text AS passwd, valuntil, useconfig
FROM pg_user;

CREATE VIEW pg_group AS
SELECT rolname AS groname, oid AS grosysid,
  coalesce(array_agg(member ORDER BY member) FILTER (WHERE member IS NOT NULL), '{}') AS grolist
FROM pg_authid LEFT JOIN pg_auth_members ON roleid = oid
WHERE NOT rolcanlogin
GROUP BY 1, 2;

CREATE VIEW pg_tablespace AS
SELECT 1663::oid AS oid, 'pg_default'::name AS spcname, 10::oid AS spcowner, NULL::text[] AS spcacl,
  NULL::text[] AS spcoptions;

CREATE VIEW pg_am AS
SELECT id::oid AS oid, name::name AS amname, '-'::regproc AS amhandler, kind::"char" AS amtype
FROM (VALUES (2, 'heap', 't'), (3, 'files', 't'), (403, 'btree', 'i'), (405, 'hash', 'i'), (783, 'gist', 'i'),
  (2742, 'gin', 'i'), (3580, 'brin', 'i'), (4000, 'spgist', 'i')) AS methods (id, name, kind);

CREATE VIEW pg_language AS
SELECT id::oid AS oid, title::name AS lanname, 10::oid AS lanowner, false AS lanispl, title = 'sql' AS lanpltrusted,
  0::oid AS lanplcallfoid, 0::oid AS laninline, 0::oid AS lanvalidator, NULL::text[] AS lanacl
FROM (VALUES (12, 'internal'), (14, 'sql')) languages (id, title);

CREATE VIEW pg_collation AS
SELECT id::oid AS oid, name::name AS collname, 11::oid AS collnamespace, 10::oid AS collowner,
  provider::"char" AS collprovider, true AS collisdeterministic, -1 AS collencoding, locale AS collcollate,
  locale AS collctype, NULL::text AS colliculocale, NULL::text AS collversion
FROM (VALUES (100, 'default', 'd', NULL), (950, 'C', 'c', 'C'), (951, 'POSIX', 'c', 'POSIX'))
  AS orders (id, name, provider, locale);

CREATE VIEW pg_tables AS
SELECT nspname AS schemaname, relname AS tablename, pg_get_userbyid(relowner) AS tableowner, NULL::name AS tablespace,
  relhasindex AS hasindexes, false AS hasrules, relhastriggers AS hastriggers, false AS rowsecurity
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r';

CREATE VIEW pg_views AS
SELECT nspname AS schemaname, relname AS viewname, pg_get_userbyid(relowner) AS viewowner,
  pg_get_viewdef(c.oid) AS definition
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'v';

CREATE VIEW pg_matviews AS
SELECT nspname AS schemaname, relname AS matviewname, pg_get_userbyid(relowner) AS matviewowner,
  NULL::name AS tablespace, relhasindex AS hasindexes, relispopulated AS ispopulated,
  pg_get_viewdef(c.oid) AS definition
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'm';

CREATE VIEW pg_indexes AS
SELECT schemaname, relname AS tablename, indexrelname AS indexname, NULL::name AS tablespace,
  pg_get_indexdef(indexrelid) AS indexdef
FROM pg_stat_all_indexes;

CREATE VIEW pg_sequences AS
SELECT nspname AS schemaname, relname AS sequencename, pg_get_userbyid(relowner) AS sequenceowner,
  seqtypid::regtype AS data_type, seqstart AS start_value, seqmin AS min_value, seqmax AS max_value,
  seqincrement AS increment_by, seqcycle AS cycle, seqcache AS cache_size,
  CASE WHEN has_sequence_privilege(seqrelid, 'USAGE, SELECT') THEN pg_sequence_last_value(seqrelid) END AS last_value
FROM pg_sequence JOIN (pg_class c JOIN pg_namespace n ON n.oid = relnamespace) ON c.oid = seqrelid;

CREATE VIEW pg_stat_all_tables AS
SELECT c.oid AS relid, nspname AS schemaname, relname, unknown AS seq_scan, unknown AS seq_tup_read,
  unknown AS idx_scan,
  unknown AS idx_tup_fetch, unknown AS n_tup_ins, unknown AS n_tup_upd, unknown AS n_tup_del, unknown AS n_tup_hot_upd,
  greatest(reltuples, 0)::int8 AS n_live_tup, 0::int8 AS n_dead_tup, unknown AS n_mod_since_analyze,
  unknown AS n_ins_since_vacuum, never AS last_vacuum, never AS last_autovacuum, never AS last_analyze,
  never AS last_autoanalyze, unknown AS vacuum_count, unknown AS autovacuum_count, unknown AS analyze_count,
  unknown AS autoanalyze_count
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
  (SELECT NULL::int8, NULL::timestamptz) AS nulls (unknown, never)
WHERE relkind IN ('r', 'm');

CREATE VIEW pg_stat_user_tables AS
SELECT * FROM pg_stat_all_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema');

CREATE VIEW pg_stat_all_indexes AS
SELECT indrelid AS relid, indexrelid, nspname AS schemaname, t.relname, x.relname AS indexrelname,
  NULL::int8 AS idx_scan, NULL::int8 AS idx_tup_read, NULL::int8 AS idx_tup_fetch
FROM pg_index
JOIN pg_class x ON x.oid = indexrelid
JOIN (pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace) ON t.oid = indrelid;

CREATE VIEW pg_stat_user_indexes AS
SELECT * FROM pg_stat_all_indexes;
