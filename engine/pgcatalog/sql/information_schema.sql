-- The views of the SQL standard. Each lists only what the current role owns or has some privilege on.
-- Those whose names start with _pg_ are what the others have in common.

CREATE VIEW information_schema._pg_relations AS
SELECT c.oid AS relid, relnamespace, relkind, relam, relpersistence, relowner, relacl,
  current_database() AS table_catalog, nspname AS table_schema, relname AS table_name,
  pg_has_role(relowner, 'USAGE') AS is_own
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace;

CREATE VIEW information_schema._pg_constraints AS
SELECT k.*, table_catalog, table_schema, table_name, is_own,
  is_own OR has_table_privilege(relid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER') AS is_changeable
FROM pg_constraint k JOIN information_schema._pg_relations ON relid = conrelid;

-- The standard counts NOT NULL among the checks. Only a created table's is a rule, so no file need be opened.
CREATE VIEW information_schema._pg_not_nulls AS
SELECT table_catalog, table_schema, table_name, attname, is_own,
  concat_ws('_', relnamespace, relid, attnum, 'not_null')::name AS conname,
  is_own OR has_table_privilege(relid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER') AS is_changeable
FROM pg_attribute JOIN information_schema._pg_relations ON relid = attrelid
WHERE attnotnull AND relkind = 'r' AND relam = 2;

CREATE VIEW information_schema._pg_grants AS
SELECT relid, relkind, table_catalog, table_schema, table_name, pg_get_userbyid(g.grantor) AS grantor,
  CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END AS grantee,
  privilege_type::varchar AS privilege_type,
  CASE WHEN is_grantable OR g.grantee <> 0 AND pg_has_role(g.grantee, relowner, 'USAGE') THEN 'YES' ELSE 'NO'
    END::varchar AS is_grantable
FROM information_schema._pg_relations, aclexplode(coalesce(relacl, acldefault('r', relowner))) AS g
WHERE relkind IN ('r', 'v', 'S')
  AND (g.grantee = 0 OR pg_has_role(g.grantee, 'USAGE') OR pg_has_role(g.grantor, 'USAGE'));

CREATE VIEW information_schema.information_schema_catalog_name AS
SELECT current_database() AS catalog_name;

CREATE VIEW information_schema.schemata AS
SELECT current_database() AS catalog_name, nspname AS schema_name, pg_get_userbyid(nspowner) AS schema_owner,
  NULL::name AS default_character_set_catalog, NULL::name AS default_character_set_schema,
  NULL::name AS default_character_set_name, NULL::varchar AS sql_path
FROM pg_namespace
WHERE has_schema_privilege(oid, 'USAGE, CREATE, USAGE WITH GRANT OPTION');

CREATE VIEW information_schema.tables AS
SELECT table_catalog, table_schema, table_name,
  CASE WHEN relpersistence = 't' THEN 'LOCAL TEMPORARY' WHEN relkind = 'v' THEN 'VIEW' ELSE 'BASE TABLE'
    END::varchar AS table_type,
  NULL::name AS self_referencing_column_name, NULL::varchar AS reference_generation,
  NULL::name AS user_defined_type_catalog, NULL::name AS user_defined_type_schema, NULL::name AS user_defined_type_name,
  CASE pg_relation_is_updatable(relid, false) WHEN 0 THEN 'NO' ELSE 'YES' END::varchar AS is_insertable_into,
  'NO'::varchar AS is_typed, NULL::varchar AS commit_action
FROM information_schema._pg_relations
WHERE relkind IN ('r', 'v')
  AND (is_own OR has_table_privilege(relid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER'));

CREATE VIEW information_schema.views AS
SELECT table_catalog, table_schema, table_name,
  CASE WHEN is_own THEN pg_get_viewdef(relid) END::varchar AS view_definition, 'NONE'::varchar AS check_option,
  'NO'::varchar AS is_updatable, 'NO'::varchar AS is_insertable_into, 'NO'::varchar AS is_trigger_updatable,
  'NO'::varchar AS is_trigger_deletable, 'NO'::varchar AS is_trigger_insertable_into
FROM information_schema._pg_relations
WHERE relkind = 'v'
  AND (is_own OR has_table_privilege(relid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER'));

CREATE VIEW information_schema.view_table_usage AS
SELECT DISTINCT v.table_catalog AS view_catalog, v.table_schema AS view_schema, v.table_name AS view_name,
  t.table_catalog, t.table_schema, t.table_name
FROM pg_rewrite rule
JOIN pg_depend ON classid = 2618 AND objid = rule.oid AND deptype = 'n'
JOIN information_schema._pg_relations v ON v.relid = ev_class
JOIN information_schema._pg_relations t ON t.relid = refobjid
WHERE v.relkind = 'v' AND t.relkind IN ('r', 'v') AND t.is_own;

CREATE VIEW information_schema.view_column_usage AS
SELECT v.table_catalog AS view_catalog, v.table_schema AS view_schema, v.table_name AS view_name,
  t.table_catalog, t.table_schema, t.table_name, attname AS column_name
FROM pg_rewrite rule
JOIN pg_depend ON classid = 2618 AND objid = rule.oid AND deptype = 'n'
JOIN information_schema._pg_relations v ON v.relid = ev_class
JOIN information_schema._pg_relations t ON t.relid = refobjid
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
WHERE v.relkind = 'v' AND t.relkind IN ('r', 'v') AND t.is_own;

CREATE VIEW information_schema.columns AS
SELECT table_catalog, table_schema, table_name, attname AS column_name, attnum::int4 AS ordinal_position,
  CASE attgenerated WHEN '' THEN adbin END::varchar AS column_default,
  CASE WHEN attnotnull OR d.is_required THEN 'NO' ELSE 'YES' END::varchar AS is_nullable,
  CASE typcategory WHEN 'A' THEN 'ARRAY' WHEN 'E' THEN 'USER-DEFINED' WHEN 'C' THEN 'USER-DEFINED'
    ELSE format_type(t.oid, NULL)
    END::varchar AS data_type,
  _pg_char_max_length(t.oid, coalesce(d.modifier, atttypmod)) AS character_maximum_length,
  _pg_char_octet_length(t.oid, coalesce(d.modifier, atttypmod)) AS character_octet_length,
  _pg_numeric_precision(t.oid, coalesce(d.modifier, atttypmod)) AS numeric_precision,
  _pg_numeric_precision_radix(t.oid, coalesce(d.modifier, atttypmod)) AS numeric_precision_radix,
  _pg_numeric_scale(t.oid, coalesce(d.modifier, atttypmod)) AS numeric_scale,
  _pg_datetime_precision(t.oid, coalesce(d.modifier, atttypmod)) AS datetime_precision,
  NULL::varchar AS interval_type, NULL::int4 AS interval_precision,
  NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
  NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
  CASE WHEN d.id IS NOT NULL THEN table_catalog END AS domain_catalog, domain_schema, domain_name,
  table_catalog AS udt_catalog, nspname AS udt_schema, typname AS udt_name,
  NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int4 AS maximum_cardinality,
  attnum::name AS dtd_identifier, 'NO'::varchar AS is_self_referencing,
  CASE attidentity WHEN '' THEN 'NO' ELSE 'YES' END::varchar AS is_identity,
  CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END::varchar AS identity_generation,
  seqstart::varchar AS identity_start, seqincrement::varchar AS identity_increment,
  seqmax::varchar AS identity_maximum, seqmin::varchar AS identity_minimum,
  CASE WHEN seqcycle THEN 'YES' ELSE 'NO' END::varchar AS identity_cycle,
  CASE attgenerated WHEN '' THEN 'NEVER' ELSE 'ALWAYS' END::varchar AS is_generated,
  CASE attgenerated WHEN 's' THEN adbin END::varchar AS generation_expression,
  CASE pg_relation_is_updatable(relid, false) WHEN 0 THEN 'NO' ELSE 'YES' END::varchar AS is_updatable
FROM pg_attribute
JOIN information_schema._pg_relations ON relid = attrelid
LEFT JOIN (SELECT t.oid, nspname, typname, typbasetype, typtypmod, typnotnull
  FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE typtype = 'd'
) d (id, domain_schema, domain_name, base, modifier, is_required) ON d.id = atttypid
LEFT JOIN (pg_type t JOIN pg_namespace n ON n.oid = typnamespace) ON t.oid = coalesce(d.base, atttypid)
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
LEFT JOIN (pg_sequence JOIN pg_depend ON objid = seqrelid AND deptype = 'i')
  ON refobjid = attrelid AND refobjsubid = attnum
WHERE relkind IN ('r', 'v') AND (is_own OR has_any_column_privilege(relid, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.sequences AS
SELECT table_catalog AS sequence_catalog, table_schema AS sequence_schema, table_name AS sequence_name,
  format_type(seqtypid, NULL)::varchar AS data_type, _pg_numeric_precision(seqtypid, -1) AS numeric_precision,
  2 AS numeric_precision_radix, 0 AS numeric_scale, seqstart::varchar AS start_value, seqmin::varchar AS minimum_value,
  seqmax::varchar AS maximum_value, seqincrement::varchar AS increment,
  CASE WHEN seqcycle THEN 'YES' ELSE 'NO' END::varchar AS cycle_option
FROM pg_sequence JOIN information_schema._pg_relations ON relid = seqrelid
WHERE (is_own OR has_sequence_privilege(seqrelid, 'SELECT, UPDATE, USAGE'))
  AND seqrelid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'i');

CREATE VIEW information_schema.table_constraints AS
SELECT table_catalog AS constraint_catalog, table_schema AS constraint_schema, conname AS constraint_name,
  table_catalog, table_schema, table_name,
  CASE contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' WHEN 'f' THEN 'FOREIGN KEY' ELSE 'CHECK'
    END::varchar AS constraint_type,
  CASE WHEN condeferrable THEN 'YES' ELSE 'NO' END::varchar AS is_deferrable,
  CASE WHEN condeferred THEN 'YES' ELSE 'NO' END::varchar AS initially_deferred, 'YES'::varchar AS enforced,
  CASE WHEN contype <> 'u' THEN NULL WHEN indnullsnotdistinct THEN 'NO' ELSE 'YES' END::varchar AS nulls_distinct
FROM information_schema._pg_constraints LEFT JOIN pg_index ON indexrelid = conindid
WHERE is_changeable
UNION ALL
SELECT table_catalog, table_schema, conname, table_catalog, table_schema, table_name, 'CHECK', 'NO', 'NO', 'YES', NULL
FROM information_schema._pg_not_nulls
WHERE is_changeable;

CREATE VIEW information_schema.check_constraints AS
SELECT table_catalog AS constraint_catalog, table_schema AS constraint_schema, conname AS constraint_name,
  substr(pg_get_constraintdef(oid), length('CHECK ') + 1)::varchar AS check_clause
FROM information_schema._pg_constraints
WHERE contype = 'c' AND is_own
UNION
SELECT table_catalog, table_schema, conname, (attname || ' IS NOT NULL')::varchar
FROM information_schema._pg_not_nulls
WHERE is_own;

CREATE VIEW information_schema.key_column_usage AS
SELECT table_catalog AS constraint_catalog, table_schema AS constraint_schema, conname AS constraint_name,
  table_catalog, table_schema, table_name, attname AS column_name, array_position(conkey, attnum) AS ordinal_position,
  array_position(string_to_array(indkey::text, ' ')::int2[], confkey[array_position(conkey, attnum)])
    AS position_in_unique_constraint
FROM information_schema._pg_constraints
JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
LEFT JOIN pg_index ON indexrelid = conindid
WHERE contype <> 'c' AND (is_own OR has_any_column_privilege(conrelid, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW information_schema.referential_constraints AS
SELECT f.table_catalog AS constraint_catalog, f.table_schema AS constraint_schema, f.conname AS constraint_name,
  k.table_catalog AS unique_constraint_catalog, k.table_schema AS unique_constraint_schema,
  k.conname AS unique_constraint_name,
  CASE f.confmatchtype WHEN 'f' THEN 'FULL' ELSE 'NONE' END::varchar AS match_option,
  actions[strpos('arcnd', f.confupdtype::text)] AS update_rule,
  actions[strpos('arcnd', f.confdeltype::text)] AS delete_rule
FROM information_schema._pg_constraints f
LEFT JOIN information_schema._pg_constraints k ON k.conindid = f.conindid AND k.contype <> 'f',
  (SELECT '{NO ACTION,RESTRICT,CASCADE,SET NULL,SET DEFAULT}'::varchar[]) AS words (actions)
WHERE f.contype = 'f' AND f.is_changeable;

-- In this view and the next, a foreign key uses what it refers to.
CREATE VIEW information_schema.constraint_column_usage AS
SELECT t.table_catalog, t.table_schema, t.table_name, attname AS column_name, k.table_catalog AS constraint_catalog,
  k.table_schema AS constraint_schema, conname AS constraint_name
FROM information_schema._pg_constraints k
JOIN information_schema._pg_relations t ON relid = coalesce(nullif(confrelid, 0), conrelid)
JOIN pg_attribute ON attrelid = relid AND attnum = ANY (coalesce(confkey, conkey))
WHERE t.is_own;

CREATE VIEW information_schema.constraint_table_usage AS
SELECT t.table_catalog, t.table_schema, t.table_name, k.table_catalog AS constraint_catalog,
  k.table_schema AS constraint_schema, conname AS constraint_name
FROM information_schema._pg_constraints k
JOIN information_schema._pg_relations t ON relid = coalesce(nullif(confrelid, 0), conrelid)
WHERE contype <> 'c' AND t.is_own;

CREATE VIEW information_schema.table_privileges AS
SELECT grantor, grantee, table_catalog, table_schema, table_name, privilege_type, is_grantable,
  CASE privilege_type WHEN 'SELECT' THEN 'YES' ELSE 'NO' END::varchar AS with_hierarchy
FROM information_schema._pg_grants
WHERE relkind <> 'S';

CREATE VIEW information_schema.column_privileges AS
SELECT grantor, grantee, table_catalog, table_schema, table_name, attname AS column_name, privilege_type, is_grantable
FROM information_schema._pg_grants JOIN pg_attribute ON attrelid = relid
WHERE relkind <> 'S' AND privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES');

CREATE VIEW information_schema.usage_privileges AS
SELECT grantor, grantee, table_catalog AS object_catalog, table_schema AS object_schema, table_name AS object_name,
  'SEQUENCE'::varchar AS object_type, privilege_type, is_grantable
FROM information_schema._pg_grants
WHERE privilege_type = 'USAGE';

CREATE VIEW information_schema.role_table_grants AS
SELECT * FROM information_schema.table_privileges
WHERE ARRAY[grantee, grantor] && ARRAY(TABLE information_schema.enabled_roles);

CREATE VIEW information_schema.role_column_grants AS
SELECT * FROM information_schema.column_privileges
WHERE ARRAY[grantee, grantor] && ARRAY(TABLE information_schema.enabled_roles);

CREATE VIEW information_schema.role_usage_grants AS
SELECT * FROM information_schema.usage_privileges
WHERE ARRAY[grantee, grantor] && ARRAY(TABLE information_schema.enabled_roles);

CREATE VIEW information_schema.enabled_roles AS
SELECT rolname AS role_name FROM pg_authid WHERE pg_has_role(oid, 'USAGE');

CREATE VIEW information_schema.applicable_roles AS
SELECT pg_get_userbyid(member) AS grantee, pg_get_userbyid(roleid) AS role_name,
  CASE WHEN admin_option THEN 'YES' ELSE 'NO' END::varchar AS is_grantable
FROM (SELECT member, roleid, admin_option FROM pg_auth_members UNION ALL SELECT datdba, 6171, false FROM pg_database) m
WHERE pg_has_role(member, 'USAGE');

CREATE VIEW information_schema.administrable_role_authorizations AS
SELECT * FROM information_schema.applicable_roles WHERE is_grantable = 'YES';

CREATE VIEW information_schema.routines AS
SELECT current_database() AS specific_catalog, nspname AS specific_schema,
  (proname || '_' || p.oid)::name AS specific_name, current_database() AS routine_catalog, nspname AS routine_schema,
  proname AS routine_name, CASE prokind WHEN 'f' THEN 'FUNCTION' END::varchar AS routine_type,
  format_type(prorettype, NULL)::varchar AS data_type, CASE prolang WHEN 14 THEN 'SQL' ELSE 'EXTERNAL' END::varchar
    AS routine_body,
  prosrc::varchar AS routine_definition, CASE prolang WHEN 14 THEN 'SQL' ELSE 'INTERNAL' END::varchar AS external_language
FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace;

CREATE VIEW information_schema.character_sets AS
SELECT NULL::name AS character_set_catalog, NULL::name AS character_set_schema, 'UTF8'::name AS character_set_name,
  'UCS'::name AS character_repertoire, 'UTF8'::name AS form_of_use, current_database() AS default_collate_catalog,
  'pg_catalog'::name AS default_collate_schema, 'C'::name AS default_collate_name;

CREATE VIEW information_schema.collations AS
SELECT current_database() AS collation_catalog, 'pg_catalog'::name AS collation_schema, collname AS collation_name,
  'NO PAD'::varchar AS pad_attribute
FROM pg_collation;
