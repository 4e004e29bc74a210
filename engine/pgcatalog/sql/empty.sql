-- The tables of things that Stagecut does not have. Clients join them, and find no rows.

CREATE TABLE pg_aggregate (aggfnoid regproc, aggkind "char", aggnumdirectargs int2, aggtransfn regproc,
  aggfinalfn regproc, aggcombinefn regproc, aggserialfn regproc, aggdeserialfn regproc, aggmtransfn regproc,
  aggminvtransfn regproc, aggmfinalfn regproc, aggfinalextra bool, aggmfinalextra bool, aggfinalmodify "char",
  aggmfinalmodify "char", aggsortop oid, aggtranstype oid, aggtransspace int4, aggmtranstype oid, aggmtransspace int4,
  agginitval text, aggminitval text) WITH (oid = 2600);
CREATE TABLE pg_amop (oid oid, amopfamily oid, amoplefttype oid, amoprighttype oid, amopstrategy int2,
  amoppurpose "char", amopopr oid, amopmethod oid, amopsortfamily oid) WITH (oid = 2602);
CREATE TABLE pg_amproc (oid oid, amprocfamily oid, amproclefttype oid, amprocrighttype oid, amprocnum int2,
  amproc regproc) WITH (oid = 2603);
CREATE TABLE pg_available_extensions (name name, default_version text, installed_version text, comment text);
CREATE TABLE pg_cast (oid oid, castsource oid, casttarget oid, castfunc oid, castcontext "char",
  castmethod "char") WITH (oid = 2605);
CREATE TABLE pg_conversion (oid oid, conname name, connamespace oid, conowner oid, conforencoding int4,
  contoencoding int4, conproc regproc, condefault bool) WITH (oid = 2607);
CREATE TABLE pg_event_trigger (oid oid, evtname name, evtevent name, evtowner oid, evtfoid oid, evtenabled "char",
  evttags text[]) WITH (oid = 3466);
CREATE TABLE pg_foreign_data_wrapper (oid oid, fdwname name, fdwowner oid, fdwhandler oid, fdwvalidator oid,
  fdwacl text[], fdwoptions text[]) WITH (oid = 2328);
CREATE TABLE pg_foreign_server (oid oid, srvname name, srvowner oid, srvfdw oid, srvtype text, srvversion text,
  srvacl text[], srvoptions text[]) WITH (oid = 1417);
CREATE TABLE pg_foreign_table (ftrelid oid, ftserver oid, ftoptions text[]) WITH (oid = 3118);
CREATE TABLE pg_inherits (inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool) WITH (oid = 2611);
CREATE TABLE pg_init_privs (objoid oid, classoid oid, objsubid int4, privtype "char",
  initprivs text[]) WITH (oid = 3394);
CREATE TABLE pg_largeobject (loid oid, pageno int4, data bytea) WITH (oid = 2613);
CREATE TABLE pg_largeobject_metadata (oid oid, lomowner oid, lomacl text[]) WITH (oid = 2995);
CREATE TABLE pg_locks (locktype text, database oid, relation oid, page int4, tuple int2, virtualxid text,
  transactionid oid, classid oid, objid oid, objsubid int2, virtualtransaction text, pid int4, mode text, granted bool,
  fastpath bool, waitstart timestamptz);
CREATE TABLE pg_operator (oid oid, oprname name, oprnamespace oid, oprowner oid, oprkind "char", oprcanmerge bool,
  oprcanhash bool, oprleft oid, oprright oid, oprresult oid, oprcom oid, oprnegate oid, oprcode regproc,
  oprrest regproc, oprjoin regproc) WITH (oid = 2617);
CREATE TABLE pg_opfamily (oid oid, opfmethod oid, opfname name, opfnamespace oid, opfowner oid) WITH (oid = 2753);
CREATE TABLE pg_parameter_acl (oid oid, parname text, paracl text[]) WITH (oid = 6243);
CREATE TABLE pg_partitioned_table (partrelid oid, partstrat "char", partnatts int2, partdefid oid, partattrs int2vector,
  partclass oidvector, partcollation oidvector, partexprs text) WITH (oid = 3350);
CREATE TABLE pg_policies (schemaname name, tablename name, policyname name, permissive text, roles name[], cmd text,
  qual text, with_check text);
CREATE TABLE pg_policy (oid oid, polname name, polrelid oid, polcmd "char", polpermissive bool, polroles oid[],
  polqual text, polwithcheck text) WITH (oid = 3256);
CREATE TABLE pg_publication (oid oid, pubname name, pubowner oid, puballtables bool, pubinsert bool, pubupdate bool,
  pubdelete bool, pubtruncate bool, pubviaroot bool) WITH (oid = 6104);
CREATE TABLE pg_publication_namespace (oid oid, pnpubid oid, pnnspid oid) WITH (oid = 6237);
CREATE TABLE pg_publication_rel (oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector) WITH (oid = 6106);
CREATE TABLE pg_range (rngtypid oid, rngsubtype oid, rngmultitypid oid, rngcollation oid, rngsubopc oid,
  rngcanonical regproc, rngsubdiff regproc) WITH (oid = 3541);
CREATE TABLE pg_rules (schemaname name, tablename name, rulename name, definition text);
CREATE TABLE pg_seclabel (objoid oid, classoid oid, objsubid int4, provider text, label text) WITH (oid = 3596);
CREATE TABLE pg_seclabels (objoid oid, classoid oid, objsubid int4, objtype text, objnamespace oid, objname text,
  provider text, label text);
CREATE TABLE pg_shdepend (dbid oid, classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid,
  deptype "char") WITH (oid = 1214);
CREATE TABLE pg_shseclabel (objoid oid, classoid oid, provider text, label text) WITH (oid = 3592);
CREATE TABLE pg_stat_gssapi (pid int4, gss_authenticated bool, principal text, encrypted bool);
CREATE TABLE pg_stat_replication (pid int4, usesysid oid, usename name, application_name text, client_addr text,
  client_hostname text, client_port int4, backend_start timestamptz, backend_xmin oid, state text, sent_lsn text,
  write_lsn text, flush_lsn text, replay_lsn text, write_lag interval, flush_lag interval, replay_lag interval,
  sync_priority int4, sync_state text, reply_time timestamptz);
CREATE TABLE pg_statistic_ext (oid oid, stxrelid oid, stxname name, stxnamespace oid, stxowner oid, stxstattarget int4,
  stxkeys int2vector, stxkind "char"[], stxexprs text) WITH (oid = 3381);
CREATE TABLE pg_stats (schemaname name, tablename name, attname name, inherited bool, null_frac float4, avg_width int4,
  n_distinct float4, most_common_vals text[], most_common_freqs float4[], histogram_bounds text[], correlation float4,
  most_common_elems text[], most_common_elem_freqs float4[], elem_count_histogram float4[]);
CREATE TABLE pg_subscription (oid oid, subdbid oid, subskiplsn text, subname name, subowner oid, subenabled bool,
  subbinary bool, substream bool, subtwophasestate "char", subdisableonerr bool, subconninfo text, subslotname name,
  subsynccommit text, subpublications text[]) WITH (oid = 6100);
CREATE TABLE pg_transform (oid oid, trftype oid, trflang oid, trffromsql regproc, trftosql regproc) WITH (oid = 3576);
CREATE TABLE pg_trigger (oid oid, tgrelid oid, tgparentid oid, tgname name, tgfoid oid, tgtype int2, tgenabled "char",
  tgisinternal bool, tgconstrrelid oid, tgconstrindid oid, tgconstraint oid, tgdeferrable bool, tginitdeferred bool,
  tgnargs int2, tgattr int2vector, tgargs bytea, tgqual text, tgoldtable name, tgnewtable name) WITH (oid = 2620);
CREATE TABLE pg_ts_config (oid oid, cfgname name, cfgnamespace oid, cfgowner oid, cfgparser oid) WITH (oid = 3602);
CREATE TABLE pg_ts_dict (oid oid, dictname name, dictnamespace oid, dictowner oid, dicttemplate oid,
  dictinitoption text) WITH (oid = 3600);
CREATE TABLE pg_ts_parser (oid oid, prsname name, prsnamespace oid, prsstart regproc, prstoken regproc, prsend regproc,
  prsheadline regproc, prslextype regproc) WITH (oid = 3601);
CREATE TABLE pg_ts_template (oid oid, tmplname name, tmplnamespace oid, tmplinit regproc,
  tmpllexize regproc) WITH (oid = 3764);
CREATE TABLE pg_user_mapping (oid oid, umuser oid, umserver oid, umoptions text[]) WITH (oid = 1418);
CREATE TABLE pg_user_mappings (umid oid, srvid oid, srvname name, umuser oid, usename name, umoptions text[]);

CREATE TABLE information_schema.domains (domain_catalog name, domain_schema name, domain_name name, data_type varchar,
  character_maximum_length int4, character_octet_length int4, character_set_catalog name, character_set_schema name,
  character_set_name name, collation_catalog name, collation_schema name, collation_name name, numeric_precision int4,
  numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, interval_type varchar,
  interval_precision int4, domain_default varchar, udt_catalog name, udt_schema name, udt_name name, scope_catalog name,
  scope_schema name, scope_name name, maximum_cardinality int4, dtd_identifier name);
CREATE TABLE information_schema.parameters (specific_catalog name, specific_schema name, specific_name name,
  ordinal_position int4, parameter_mode varchar, is_result varchar, as_locator varchar, parameter_name name,
  data_type varchar, character_maximum_length int4, character_octet_length int4, character_set_catalog name,
  character_set_schema name, character_set_name name, collation_catalog name, collation_schema name,
  collation_name name, numeric_precision int4, numeric_precision_radix int4, numeric_scale int4,
  datetime_precision int4, interval_type varchar, interval_precision int4, udt_catalog name, udt_schema name,
  udt_name name, scope_catalog name, scope_schema name, scope_name name, maximum_cardinality int4, dtd_identifier name,
  parameter_default varchar);
CREATE TABLE information_schema.triggers (trigger_catalog name, trigger_schema name, trigger_name name,
  event_manipulation varchar, event_object_catalog name, event_object_schema name, event_object_table name,
  action_order int4, action_condition varchar, action_statement varchar, action_orientation varchar,
  action_timing varchar, action_reference_old_table name, action_reference_new_table name,
  action_reference_old_row name, action_reference_new_row name, created timestamptz);
