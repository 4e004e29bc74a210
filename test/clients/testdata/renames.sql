-- Views over objects that then change their names, after objects.sql. It runs on PostgreSQL too.
CREATE SCHEMA sales;
SET search_path = sales, shop;
CREATE TYPE grade AS ENUM ('low', 'high');
CREATE TABLE items (id serial PRIMARY KEY, name text, grade grade DEFAULT 'low' CHECK (grade <> 'high' OR name <> ''),
  spare int);
CREATE TABLE sales.orders (id int, item int REFERENCES items);
INSERT INTO items (name, grade) VALUES ('nut', 'low'), ('bolt', 'high');
INSERT INTO sales.orders VALUES (10, 2);
CREATE VIEW everything AS TABLE items;
CREATE VIEW by_table AS SELECT items.id, sales.items.name FROM ONLY items WHERE grade = 'high'::grade;
CREATE VIEW listed (a, b) AS SELECT id, name AS a FROM items i;
CREATE VIEW counted AS SELECT count(*) FROM items;
CREATE VIEW shadowed AS WITH items AS (SELECT id FROM items), goods AS (SELECT 1 AS n) SELECT id, n FROM items, goods;
CREATE VIEW joined AS SELECT name, item FROM items JOIN orders USING (id) UNION ALL SELECT name, item
  FROM items, orders;
CREATE VIEW namesakes AS SELECT sales.orders.item, shop.orders.total FROM sales.orders
  JOIN shop.orders ON sales.orders.id = shop.orders.id;
CREATE VIEW of_system AS SELECT relname::text FROM pg_class WHERE oid = 'items'::regclass;
-- These sort before what they read, so only their dependencies put them after it.
CREATE MATERIALIZED VIEW z_stored AS SELECT * FROM listed;
CREATE VIEW m_between AS SELECT a FROM z_stored;
CREATE MATERIALIZED VIEW a_stored AS SELECT sum(a) FROM m_between;
CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM items WITH NO DATA;
COMMENT ON VIEW listed IS 'Has a column list';
COMMENT ON COLUMN a_stored.sum IS 'Of all';
GRANT SELECT ON a_stored, listed TO bo;
GRANT CREATE ON SCHEMA public TO bo;
REVOKE CREATE ON SCHEMA public FROM bo;
ALTER TYPE grade OWNER TO cy;

ALTER TABLE items RENAME TO goods;
ALTER TABLE goods RENAME name TO title;
ALTER TABLE goods ADD item int DEFAULT 7;
ALTER TABLE sales.orders RENAME TO purchases;
ALTER VIEW counted RENAME count TO total;
ALTER TYPE grade RENAME VALUE 'high' TO 'top';
ALTER TYPE grade RENAME TO rating;
ALTER SEQUENCE items_id_seq RENAME TO numbers;
ALTER SCHEMA sales RENAME TO moved;
