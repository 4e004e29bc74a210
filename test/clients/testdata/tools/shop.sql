-- An ordinary application schema. shop_dump.sql is PostgreSQL 15's pg_dump of it.
CREATE SCHEMA shop;
CREATE TYPE shop.status AS ENUM ('new', 'paid', 'shipped');
CREATE TABLE shop.customers (id serial PRIMARY KEY, email varchar(200) NOT NULL UNIQUE,
  created timestamptz DEFAULT now());
CREATE TABLE shop.orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  customer_id int NOT NULL REFERENCES shop.customers,
  status shop.status NOT NULL DEFAULT 'new', total numeric(10,2), tags text[], doc jsonb);
CREATE TABLE shop.lines (order_id bigint REFERENCES shop.orders, n int, qty int CHECK (qty > 0), price numeric,
  PRIMARY KEY (order_id, n));
CREATE INDEX ON shop.orders (customer_id);
COMMENT ON TABLE shop.orders IS 'One row per order';
COMMENT ON COLUMN shop.orders.total IS 'With tax';
CREATE VIEW shop.spend AS SELECT c.email, sum(o.total) AS total FROM shop.customers c
  JOIN shop.orders o ON o.customer_id = c.id GROUP BY 1;
CREATE MATERIALIZED VIEW shop.line_totals AS SELECT order_id, sum(qty * price) FROM shop.lines GROUP BY 1;
GRANT SELECT ON shop.customers TO PUBLIC;
INSERT INTO shop.customers (email, created) VALUES ('a@x', '2024-01-01Z'), ('b@x', '2024-01-02Z');
INSERT INTO shop.orders (customer_id, status, total, tags, doc)
  VALUES (1, 'paid', 10.5, '{a}', '{"k": 1}'), (2, 'new', 4, NULL, NULL);
INSERT INTO shop.lines VALUES (1, 1, 2, 5.25), (2, 1, 1, 4);
