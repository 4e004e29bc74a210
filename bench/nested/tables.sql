CREATE MACRO draw(i, salt, n) AS (hash(i * 31 + salt) % n)::BIGINT;
CREATE TABLE orders AS
SELECT i AS id,
	['new', 'paid', 'shipped', 'returned'][1 + draw(i, 1, 4)] AS status,
	DATE '2023-01-01' + draw(i, 2, 730)::INTEGER AS placed,
	{
		'id': draw(i, 3, 50000),
		'name': 'customer ' || md5(draw(i, 3, 50000)::TEXT)[:10],
		'address': {'city': 'city ' || draw(i, 4, 500), 'country': 'country ' || draw(i, 5, 30)}
	} AS customer,
	[{'sku': 'sku-' || draw(i, 6 + k, 5000), 'quantity': 1 + draw(i, 12 + k, 9), 'cents': 50 + draw(i, 18 + k, 20000)}
		FOR k IN range(1 + draw(i, 24, 5))] AS items,
	['tag' || draw(i, 25 + k, 40) FOR k IN range(draw(i, 29, 4))] AS tags,
	CASE WHEN draw(i, 30, 3) > 0 THEN 'Leave it at "' || md5(i::TEXT) || '"' END AS note
FROM range(scaled(500000)) AS t (i);
CREATE TABLE documents AS SELECT id, to_json(orders)::TEXT AS body FROM orders
