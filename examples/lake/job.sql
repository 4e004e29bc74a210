-- Monday's orders become the table. It lies under --files, so it has a name at once.
COPY (SELECT id, status, total::numeric(12, 2), (customer).country FROM 's3://shop/landing/monday.json')
TO 'orders' (FORMAT delta, PARTITION_BY (country));

-- Tuesday's are one more commit.
MERGE INTO orders USING 's3://shop/landing/tuesday.json' news ON orders.id = news.id
WHEN MATCHED AND news.status = 'cancelled' THEN DELETE
WHEN MATCHED THEN UPDATE SET status = news.status
WHEN NOT MATCHED THEN INSERT VALUES (news.id, news.status, news.total, (news.customer).country);

SELECT country, status, sum(total) FROM orders GROUP BY country, status ORDER BY country;

SELECT count(*) AS unpaid_on_monday FROM read_delta('orders', version => 0) WHERE status = 'new';
