-- The tables whose rows come from Go. A column that Go does not fill holds its default, or else NULL.

CREATE TABLE pg_namespace (oid oid, nspname name, nspowner oid, nspacl text[]) WITH (oid = 2615);

CREATE TABLE pg_class (oid oid, relname name, relnamespace oid, reltype oid, reloftype oid DEFAULT 0,
  relowner oid, relam oid, relfilenode oid DEFAULT 0, reltablespace oid DEFAULT 0, relpages int4 DEFAULT 0,
  reltuples float4, relallvisible int4 DEFAULT 0, reltoastrelid oid DEFAULT 0, relhasindex bool,
  relisshared bool DEFAULT false, relpersistence "char", relkind "char", relnatts int2, relchecks int2,
  relhasrules bool, relhastriggers bool, relhassubclass bool DEFAULT false, relrowsecurity bool DEFAULT false,
  relforcerowsecurity bool DEFAULT false, relispopulated bool, relreplident "char", relispartition bool DEFAULT false,
  relrewrite oid DEFAULT 0, relfrozenxid oid DEFAULT 0, relminmxid oid DEFAULT 0, relacl text[], reloptions text[],
  relpartbound text) WITH (oid = 1259);

CREATE TABLE pg_attribute (attrelid oid, attname name, atttypid oid, attstattarget int4 DEFAULT -1, attlen int2,
  attnum int2, attndims int4, attcacheoff int4 DEFAULT -1, atttypmod int4, attbyval bool, attalign "char",
  attstorage "char", attcompression "char" DEFAULT '', attnotnull bool, atthasdef bool,
  atthasmissing bool DEFAULT false, attidentity "char", attgenerated "char", attisdropped bool DEFAULT false,
  attislocal bool DEFAULT true, attinhcount int4 DEFAULT 0, attcollation oid, attacl text[], attoptions text[],
  attfdwoptions text[], attmissingval text[]) WITH (oid = 1249);

CREATE TABLE pg_attrdef (oid oid, adrelid oid, adnum int2, adbin text) WITH (oid = 2604);

CREATE TABLE pg_index (indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool,
  indnullsnotdistinct bool, indisprimary bool, indisexclusion bool DEFAULT false, indimmediate bool,
  indisclustered bool DEFAULT false, indisvalid bool DEFAULT true, indcheckxmin bool DEFAULT false,
  indisready bool DEFAULT true, indislive bool DEFAULT true, indisreplident bool DEFAULT false, indkey int2vector,
  indcollation oidvector, indclass oidvector, indoption int2vector, indexprs text, indpred text) WITH (oid = 2610);

CREATE TABLE pg_opclass (oid oid, opcmethod oid, opcname name, opcnamespace oid DEFAULT 11, opcowner oid DEFAULT 10,
  opcfamily oid DEFAULT 0, opcintype oid, opcdefault bool, opckeytype oid DEFAULT 0) WITH (oid = 2616);

CREATE TABLE pg_constraint (oid oid, conname name, connamespace oid, contype "char", condeferrable bool,
  condeferred bool, convalidated bool, conrelid oid, contypid oid, conindid oid, conparentid oid DEFAULT 0,
  confrelid oid, confupdtype "char", confdeltype "char", confmatchtype "char", conislocal bool DEFAULT true,
  coninhcount int4 DEFAULT 0, connoinherit bool, conkey int2[], confkey int2[], conpfeqop oid[], conppeqop oid[],
  conffeqop oid[], confdelsetcols int2[], conexclop oid[], conbin text) WITH (oid = 2606);

CREATE TABLE pg_sequence (seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8,
  seqcache int8, seqcycle bool) WITH (oid = 2224);

CREATE TABLE pg_rewrite (oid oid, rulename name DEFAULT '_RETURN', ev_class oid, ev_type "char" DEFAULT '1',
  ev_enabled "char" DEFAULT 'O', is_instead bool DEFAULT true, ev_qual text DEFAULT '<>',
  ev_action text) WITH (oid = 2618);

CREATE TABLE pg_depend (classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4,
  deptype "char") WITH (oid = 2608);

CREATE TABLE pg_description (objoid oid, classoid oid, objsubid int4, description text) WITH (oid = 2609);

CREATE TABLE pg_shdescription (objoid oid, classoid oid, description text) WITH (oid = 2396);

CREATE TABLE pg_extension (oid oid DEFAULT 13001, extname name DEFAULT 'files', extowner oid DEFAULT 10,
  extnamespace oid DEFAULT 11, extrelocatable bool DEFAULT false, extversion text DEFAULT '1.0', extconfig oid[],
  extcondition text[]) WITH (oid = 3079);

CREATE TABLE pg_database (oid oid DEFAULT 5, datname name, datdba oid, encoding int4 DEFAULT 6,
  datlocprovider "char" DEFAULT 'c', datistemplate bool DEFAULT false, datallowconn bool DEFAULT true,
  datconnlimit int4 DEFAULT -1, datfrozenxid oid DEFAULT 0, datminmxid oid DEFAULT 0, dattablespace oid DEFAULT 1663,
  datcollate text, datctype text, daticulocale text, datcollversion text, datacl text[]) WITH (oid = 1262);

CREATE TABLE pg_authid (oid oid, rolname name, rolsuper bool, rolinherit bool, rolcreaterole bool, rolcreatedb bool,
  rolcanlogin bool, rolreplication bool, rolbypassrls bool, rolconnlimit int4 DEFAULT -1, rolpassword text,
  rolvaliduntil timestamptz) WITH (oid = 1260);

CREATE TABLE pg_auth_members (roleid oid, member oid, grantor oid DEFAULT 10, admin_option bool) WITH (oid = 1261);

CREATE TABLE pg_db_role_setting (setdatabase oid DEFAULT 0, setrole oid, setconfig text[]) WITH (oid = 2964);

CREATE TABLE pg_default_acl (oid oid, defaclrole oid, defaclnamespace oid, defaclobjtype "char",
  defaclacl text[]) WITH (oid = 826);

CREATE TABLE pg_enum (oid oid, enumtypid oid, enumsortorder float4, enumlabel name) WITH (oid = 3501);

CREATE TABLE pg_type (oid oid, typname name, typnamespace oid, typowner oid, typlen int2, typbyval bool, typtype "char",
  typcategory "char", typispreferred bool, typisdefined bool DEFAULT true, typdelim "char" DEFAULT ',',
  typrelid oid, typsubscript regproc DEFAULT '-', typelem oid, typarray oid, typinput regproc,
  typoutput regproc, typreceive regproc, typsend regproc, typmodin regproc DEFAULT '-', typmodout regproc DEFAULT '-',
  typanalyze regproc DEFAULT '-', typalign "char", typstorage "char", typnotnull bool,
  typbasetype oid, typtypmod int4, typndims int4 DEFAULT 0, typcollation oid, typdefaultbin text,
  typdefault text, typacl text[]) WITH (oid = 1247);

CREATE TABLE pg_proc (oid oid, proname name, pronamespace oid, proowner oid, prolang oid,
  procost float4, prorows float4, provariadic oid, prosupport regproc DEFAULT '-', prokind "char",
  prosecdef bool DEFAULT false, proleakproof bool DEFAULT false, proisstrict bool, proretset bool, provolatile "char",
  proparallel "char", pronargs int2, pronargdefaults int2, prorettype oid, proargtypes oidvector,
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

CREATE TABLE pg_cursors (name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool,
  creation_time timestamptz);

CREATE TABLE stagecut_advice (why text, sql text, saves_bytes int8, rewrites_bytes int8, queries int8, runs int8,
  example text);
