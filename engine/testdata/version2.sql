-- What made the database in version2/. The server was stopped and started again at the mark, and killed at the end, so
-- the manifest has a checkpoint and a log. Every later release must pass version2.slt on those very files.
CREATE ROLE readers;
CREATE ROLE ann LOGIN PASSWORD 'open sesame' VALID UNTIL '2999-01-01' IN ROLE readers;
ALTER ROLE ann SET search_path = shop;
CREATE SCHEMA shop;
GRANT USAGE ON SCHEMA shop TO readers;
ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO readers;
REVOKE TEMPORARY ON DATABASE stagecut FROM PUBLIC;
GRANT SELECT ON outside TO ann WITH GRANT OPTION;
CREATE TYPE shop.mood AS ENUM ('sad', 'glad');
CREATE SEQUENCE tickets AS integer START 100 INCREMENT -10 MINVALUE 0 MAXVALUE 100 CYCLE;
CREATE TABLE shop.people (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL CHECK (name <> ''), gone integer,
    m shop.mood DEFAULT 'sad', past shop.mood[] DEFAULT '{sad,NULL}', since timestamptz DEFAULT '2020-01-01 00:00+02',
    size integer GENERATED ALWAYS AS (length(name)) STORED
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX by_name ON shop.people (lower(name) DESC) INCLUDE (m) WHERE m <> 'glad';
INSERT INTO shop.people (name, gone) VALUES ('Ann', 1), ('Bob', 2), ('Carla', 3), ('Dan', 4);
CREATE UNLOGGED TABLE shop.orders (
    ticket integer DEFAULT nextval('tickets'), line serial, who bigint, tags map(text, integer),
    UNIQUE NULLS NOT DISTINCT (ticket) DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (who) REFERENCES shop.people MATCH FULL ON DELETE SET NULL (who) ON UPDATE CASCADE
) WITH (bucket_by = 'line', buckets = 2);
INSERT INTO shop.orders (who, tags) VALUES (1, '{"a": 1}'), (2, NULL), (3, NULL);
CREATE VIEW shop.names AS SELECT id, name, m FROM shop.people;
CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM shop.people;
CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS n WITH NO DATA;
CREATE TABLE dropped AS SELECT 1 AS n;
CREATE TABLE emptied AS SELECT 1 AS n;
DELETE FROM shop.people WHERE id = 4;
COMMENT ON COLUMN shop.people.name IS 'as on the passport';
ANALYZE;
-- Here the server was stopped.
DELETE FROM shop.people WHERE id = 2;
ALTER TABLE shop.people DROP gone, ADD score numeric(4,1) DEFAULT 2.5;
ALTER TABLE shop.people RENAME name TO called;
ALTER TABLE shop.people ADD CONSTRAINT short CHECK (size < 5) NOT VALID;
ALTER TYPE shop.mood ADD VALUE 'ok' BEFORE 'glad';
ALTER TYPE shop.mood RENAME VALUE 'sad' TO 'low';
COMMENT ON TYPE shop.mood IS 'how it goes';
INSERT INTO shop.people (called, m) VALUES ('Eve', 'ok');
VACUUM shop.orders;
DROP TABLE dropped;
TRUNCATE emptied;
SELECT nextval('tickets');
