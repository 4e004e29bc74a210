-- A nightly job. It loads one day's drop of files into keyed tables, and appends the orders that changed to a folder of
-- Parquet, by month. In this folder:
--
--   stagecut run --db warehouse -v day=2024-03-01 -v target=changes job.sql
--   stagecut run --db warehouse -v day=2024-03-02 -v target=changes job.sql
\set QUIET on
\set customers_file drop/:day/customers.jsonl
\set orders_file drop/:day/orders.csv
\ir schema.sql

SELECT EXISTS (SELECT FROM loads WHERE day = :'day') AS is_loaded \gset
\if :is_loaded
  \warn :day has been loaded already
  \q
\endif

-- The tables get all of the night or none of it.
BEGIN;
INSERT INTO loads VALUES (:'day');

-- Customers come as nested JSON, with a line for each change. The latest counts.
MERGE INTO customers c
USING (
    SELECT id, name, upper(address.country) AS country, address.zip, tags, changed
    FROM read_json(:'customers_file', store_rejects => true)
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY changed DESC) = 1
) new ON c.id = new.id
WHEN MATCHED AND new.changed > c.changed THEN
    UPDATE SET name = new.name, country = new.country, zip = new.zip, tags = new.tags, changed = new.changed
WHEN NOT MATCHED THEN
    INSERT VALUES (new.id, new.name, new.country, new.zip, new.tags, new.changed);

-- Orders come as a spreadsheet's export. The reader finds its title, blank rows and semicolons by itself, and sets
-- aside the rows that do not fit these types. An order that is no newer than ours is left out.
CREATE TEMP TABLE fresh AS
SELECT DISTINCT ON (id) *
FROM read_csv(:'orders_file', types => 'id bigint, ordered date, amount numeric(12,2), changed timestamp',
              dateformat => '%d/%m/%Y', decimal_separator => ',', thousands => '.', store_rejects => true) new
WHERE NOT EXISTS (SELECT FROM orders o WHERE o.id = new.id AND o.changed >= new.changed)
ORDER BY id, changed DESC;

MERGE INTO orders o USING fresh new ON o.id = new.id
WHEN MATCHED THEN
    UPDATE SET status = lower(trim(new.status)), amount = new.amount, changed = new.changed
WHEN NOT MATCHED THEN
    INSERT (id, customer, ordered, status, amount, changed)
    VALUES (new.id, new.customer, new.ordered, lower(trim(new.status)), new.amount, new.changed);

-- From the second night on the export has coupons, and then so has the table.
SELECT EXISTS (SELECT FROM (DESCRIBE fresh) WHERE column_name = 'coupon') AS has_coupon \gset
\if :has_coupon
  ALTER TABLE orders ADD COLUMN IF NOT EXISTS coupon text;
  UPDATE orders o SET coupon = new.coupon FROM fresh new WHERE o.id = new.id;
\endif

INSERT INTO quarantine SELECT :'day', file_path, line, csv_line, error_message FROM reject_errors;

-- A rollback does not take files back, so this comes last. Readers match the files' columns by name.
COPY (
    SELECT o.*, c.country, :'day'::date AS loaded, to_char(o.ordered, 'YYYY-MM') AS month
    FROM orders o LEFT JOIN customers c ON c.id = o.customer
    WHERE o.id IN (SELECT id FROM fresh)
) TO :'target' (FORMAT parquet, PARTITION_BY (month), APPEND);
COMMIT;

SELECT :'day' AS day, (SELECT count(*) FROM fresh) AS changed, (SELECT count(*) FROM reject_errors) AS rejected;
