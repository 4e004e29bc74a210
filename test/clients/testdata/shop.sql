CREATE TABLE orders (
  id bigint NOT NULL, customer varchar(20) DEFAULT 'nobody', total numeric(10,2) DEFAULT 0, placed date,
  paid boolean, tags text[], details jsonb, changed timestamptz, country char(2), weight double precision
);
INSERT INTO orders VALUES
  (1, 'Ann', 250.50, '2024-02-29', true, '{gift,"next day"}', '{"floor": 3}', '2024-03-01 12:00+00', 'NO', 1.5),
  (2, NULL, 20, NULL, false, NULL, NULL, NULL, NULL, NULL);
CREATE VIEW large_orders AS SELECT id, total FROM orders WHERE total > 100;
CREATE SCHEMA sales;
CREATE TABLE sales."Q1" (week smallint, units integer NOT NULL);
