-- The tables whose rows come from Go. A column that Go does not fill holds its default, or else NULL.

CREATE TABLE pg_namespace (oid oid, nspname name, nspowner oid DEFAULT 10, nspacl text[]) WITH (oid = 2615);

CREATE TABLE pg_class (oid oid, relname name, relnamespace oid, reltype oid DEFAULT 0, reloftype oid DEFAULT 0,
  relowner oid DEFAULT 10, relam oid, relfilenode oid DEFAULT 0, reltablespace oid DEFAULT 0, relpages int4 DEFAULT 0,
  reltuples float4, relallvisible int4 DEFAULT 0, reltoastrelid oid DEFAULT 0, relhasindex bool DEFAULT false,
  relisshared bool DEFAULT false, relpersistence "char", relkind "char", relnatts int2, relchecks int2 DEFAULT 0,
  relhasrules bool DEFAULT false, relhastriggers bool DEFAULT false, relhassubclass bool DEFAULT false,
  relrowsecurity bool DEFAULT false, relforcerowsecurity bool DEFAULT false, relispopulated bool DEFAULT true,
  relreplident "char", relispartition bool DEFAULT false, relrewrite oid DEFAULT 0, relfrozenxid oid DEFAULT 0,
  relminmxid oid DEFAULT 0, relacl text[], reloptions text[], relpartbound text) WITH (oid = 1259);

CREATE TABLE pg_attribute (attrelid oid, attname name, atttypid oid, attstattarget int4 DEFAULT -1, attlen int2, attnum int2,
  attndims int4, attcacheoff int4 DEFAULT -1, atttypmod int4, attbyval bool, attalign "char", attstorage "char",
  attcompression "char" DEFAULT '', attnotnull bool, atthasdef bool, atthasmissing bool DEFAULT false,
  attidentity "char" DEFAULT '', attgenerated "char" DEFAULT '', attisdropped bool DEFAULT false,
  attislocal bool DEFAULT true, attinhcount int4 DEFAULT 0, attcollation oid, attacl text[], attoptions text[],
  attfdwoptions text[], attmissingval text[]) WITH (oid = 1249);

CREATE TABLE pg_attrdef (oid oid, adrelid oid, adnum int2, adbin text) WITH (oid = 2604);

CREATE TABLE pg_type (oid oid, typname name, typnamespace oid DEFAULT 11, typowner oid DEFAULT 10, typlen int2,
  typbyval bool, typtype "char", typcategory "char", typispreferred bool, typisdefined bool DEFAULT true,
  typdelim "char" DEFAULT ',', typrelid oid DEFAULT 0, typsubscript regproc DEFAULT '-', typelem oid, typarray oid,
  typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, typmodin regproc DEFAULT '-',
  typmodout regproc DEFAULT '-', typanalyze regproc DEFAULT '-', typalign "char", typstorage "char",
  typnotnull bool DEFAULT false, typbasetype oid DEFAULT 0, typtypmod int4 DEFAULT -1, typndims int4 DEFAULT 0,
  typcollation oid, typdefaultbin text, typdefault text, typacl text[]) WITH (oid = 1247);

CREATE TABLE pg_proc (oid oid, proname name, pronamespace oid, proowner oid DEFAULT 10, prolang oid DEFAULT 12,
  procost float4 DEFAULT 1, prorows float4, provariadic oid, prosupport regproc DEFAULT '-', prokind "char",
  prosecdef bool DEFAULT false, proleakproof bool DEFAULT false, proisstrict bool, proretset bool, provolatile "char",
  proparallel "char" DEFAULT 's', pronargs int2, pronargdefaults int2 DEFAULT 0, prorettype oid, proargtypes oidvector,
  proallargtypes oid[], proargmodes "char"[], proargnames text[], proargdefaults text, protrftypes oid[], prosrc text,
  probin text, prosqlbody text, proconfig text[], proacl text[]) WITH (oid = 1255);

CREATE TABLE pg_settings (name text, setting text, unit text, category text DEFAULT 'Stagecut', short_desc text,
  extra_desc text, context text, vartype text, source text, min_val text, max_val text, enumvals text[], boot_val text,
  reset_val text, sourcefile text, sourceline int4, pending_restart bool DEFAULT false);

CREATE TABLE pg_stat_activity (datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name,
  application_name text, client_addr text, client_hostname text, client_port int4, backend_start timestamptz,
  xact_start timestamptz, query_start timestamptz, state_change timestamptz, wait_event_type text, wait_event text,
  state text, backend_xid oid, backend_xmin oid, query_id int8, query text, backend_type text DEFAULT 'client backend');

CREATE TABLE pg_prepared_statements (name text, statement text, prepare_time timestamptz, parameter_types regtype[],
  from_sql bool, generic_plans int8, custom_plans int8);

CREATE TABLE pg_cursors (name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool DEFAULT false,
  creation_time timestamptz);
