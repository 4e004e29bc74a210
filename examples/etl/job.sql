-- Turns a spreadsheet's export into Parquet, partitioned by month and country:
--
--   stagecut run -v source=examples/etl/orders.csv -v target=orders examples/etl/job.sql
--
-- The file has a byte order mark, a title, blank rows, semicolons and a quoted line break.
-- The reader finds those itself. What only a person can know is said here, on plain text.
CREATE TEMP TABLE cleaned AS
SELECT DISTINCT
       "Order"::integer                   AS id,
       initcap(trim("Customer"))          AS customer,
       upper(nullif(trim("Country"), '')) AS country,
       "Zip"                              AS zip,
       to_date("Ordered", 'DD/MM/YYYY')   AS ordered,
       translate(nullif("Amount", 'n/a'), ',.', '.')::numeric(12, 2) AS amount,
       "Note"                             AS note
FROM read_csv(:'source', all_varchar => true);

-- The folder appears whole or not at all, and a second run replaces it.
COPY (SELECT *, to_char(ordered, 'YYYY-MM') AS month FROM cleaned ORDER BY id)
TO :'target' (FORMAT parquet, PARTITION_BY (month, country), OVERWRITE);

SELECT month, country, count(*) AS orders, sum(amount) AS amount
FROM read_parquet(:'target')
GROUP BY month, country
ORDER BY month, country;
