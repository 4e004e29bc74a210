-- What made the database in version1/. Every later release must pass version1.slt on those very files.
CREATE TABLE every_type (
    id integer NOT NULL, b boolean, s smallint, l bigint, r real, d double precision,
    narrow numeric(9,2), wide numeric(38,10), bare numeric,
    t text DEFAULT 'no' || 'thing', v varchar(5), c char(4), y bytea, u uuid, j json, jb jsonb,
    day date, clock time, ts timestamp, tz timestamptz, span interval,
    ints integer[], texts varchar(3)[], amounts numeric(5,2)[]
);
INSERT INTO every_type VALUES
    (1, true, -32768, 9223372036854775807, 0.1, 'NaN',
     -1234567.89, 9999999999999999999999999999.9999999999, 1.25,
     'more than twelve bytes: żółć', 'abc', 'ab', '\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b":1,  "a":2}', '{"b":1,  "a":2}',
     '2024-02-29', '23:59:59.999999', '0001-01-01 00:00:00.000001', '2024-06-01 12:00+02', '-1 year 2 days -00:00:00.000001',
     '{1,NULL,-3}', '{"a b",""}', '{1.5}');
INSERT INTO every_type (id, t, day, ts, tz, ints) VALUES (2, NULL, 'infinity', '-infinity', 'infinity', '{}');
CREATE SCHEMA shop;
CREATE TABLE shop.sales WITH (bucket_by = 'k, label', buckets = 3) AS
    SELECT g AS k, 'item ' || g AS label, g * 10 AS old_name FROM generate_series(1, 12) g;
CREATE VIEW total AS SELECT sum(old_name) AS amount FROM shop.sales;
ALTER TABLE shop.sales RENAME COLUMN old_name TO amount;
ANALYZE shop.sales;
CREATE TABLE empty (n integer);
