-- What made the database in version2-plain/, when version 2 had neither a log nor checksums in its data files.
-- Every later release must pass version2-plain.slt on those very files.
CREATE SCHEMA shop;
CREATE TABLE nested (
    id integer NOT NULL, s struct(a integer, t struct(b text)), l list(integer[]), m map(text, numeric), j jsonb,
    note text DEFAULT upper('x')
);
INSERT INTO nested VALUES (1, '{"a": 1, "t": {"b": "x"}}', '[[1, 2], [], null]', '{"k": 1.50}', '{"a": 1}', 'first');
INSERT INTO nested (id) VALUES (2), (3);
DELETE FROM nested WHERE id = 3;
CREATE TABLE shop.sales WITH (bucket_by = 'k', buckets = 3) AS
    SELECT g AS k, g % 2 AS kind, g * 10 AS old_name FROM generate_series(1, 12) g;
CREATE VIEW total AS SELECT sum(old_name) AS amount FROM shop.sales;
CREATE VIEW shop.doubled AS SELECT amount * 2 AS twice, (s).t.b FROM total, nested WHERE id = 1;
ALTER TABLE shop.sales RENAME COLUMN old_name TO amount;
ANALYZE shop.sales;
