-- NDJSON: one field
SELECT status, count(*) FROM $plain GROUP BY status ORDER BY status;
-- NDJSON: fields of structs
SELECT customer.address.country AS country, count(DISTINCT customer.id), max(note) FROM $plain GROUP BY 1 ORDER BY 1;
-- NDJSON: a list of structs
SELECT i.sku, sum(i.quantity * i.cents) FROM $plain, unnest(items) AS u (i) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- Gzipped NDJSON
SELECT status, count(*), max(customer.name) FROM $gzipped WHERE placed >= DATE '2024-01-01' GROUP BY 1 ORDER BY 1;
-- Parquet: one field of a struct
SELECT customer.address.city AS city, count(*) FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- Parquet: a filter on a field, and a subscript
SELECT (items[1]).sku AS sku, count(*) FROM orders WHERE customer.id < 5000 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- Parquet: a struct as a key
SELECT count(*) FROM (SELECT customer.address FROM orders GROUP BY customer.address) AS places;
-- Unnest of structs
SELECT i.sku, sum(i.quantity * i.cents) FROM orders, unnest(items) AS u (i) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- Unnest of text, beside a column of the row
SELECT tag, status, count(*) FROM orders, unnest(tags) AS u (tag) GROUP BY 1, 2 ORDER BY 1, 2;
-- JSON in text: one member
SELECT body::json ->> 'status' AS status, count(*) FROM documents GROUP BY 1 ORDER BY 1;
-- JSON in text: several paths
SELECT body::json -> 'customer' -> 'address' ->> 'country' AS country,
	sum((body::json -> 'items' -> 0 ->> 'cents')::bigint), count(body::json ->> 'note')
FROM documents GROUP BY 1 ORDER BY 1;
