-- Each line is a query that both engines take, over the tables trades, quotes and wide.
FROM trades
FROM trades SELECT id, price WHERE qty > 5
SELECT sym, n FROM (FROM trades SELECT sym, count(*) AS n GROUP BY ALL) WHERE sym IN (FROM quotes SELECT sym)
WITH t AS (FROM trades WHERE id < 9) FROM t
SELECT sym, qty % 3 AS k, sum(qty) AS total, max(price) + 1 AS top FROM trades GROUP BY ALL
SELECT count(*) AS n FROM trades GROUP BY ALL
SELECT sym, id FROM trades ORDER BY ALL DESC LIMIT 25
SELECT qty FROM trades UNION SELECT id FROM quotes ORDER BY ALL LIMIT 7
SELECT * EXCLUDE (stamp, note) REPLACE (qty * 2 AS qty) RENAME (sym AS symbol) FROM trades
SELECT t.* EXCLUDE note, q.* EXCLUDE (id, sym, stamp) FROM trades t JOIN quotes q USING (id)
SELECT * EXCLUDE (q.id, q.sym, q.stamp) FROM trades t JOIN quotes q ON t.id = q.id
SELECT id, sym FROM trades QUALIFY row_number() OVER (PARTITION BY sym ORDER BY price DESC, id) <= 2
FROM trades SELECT id, sym QUALIFY row_number() OVER (PARTITION BY sym ORDER BY id) = 2
SELECT id, rank() OVER w AS place FROM trades WINDOW w AS (PARTITION BY qty ORDER BY stamp) QUALIFY place = 1
SELECT sym, sum(qty) AS total FROM trades GROUP BY sym HAVING count(*) > 1 QUALIFY rank() OVER (ORDER BY total DESC) < 3
SELECT DISTINCT qty FROM trades QUALIFY (count(*) OVER (PARTITION BY sym) > 3) AND qty > 2 ORDER BY 1 LIMIT 4
SELECT id, qty FROM trades UNION ALL BY NAME SELECT bid, id FROM quotes UNION ALL BY NAME SELECT 'x' AS sym
SELECT sym, 1 AS one FROM trades UNION BY NAME SELECT 1 AS one, sym FROM quotes
PIVOT trades ON sym USING sum(qty) GROUP BY price
PIVOT (SELECT sym, qty FROM trades) ON qty
PIVOT (SELECT sym, qty, price FROM trades) ON sym IN ('a', 'b' AS bee) USING sum(price) AS total, count(*) AS n
PIVOT trades ON sym, qty % 2 USING max(id), min(id) GROUP BY qty
PIVOT trades USING sum(qty) AS total GROUP BY sym
WITH p AS (PIVOT trades ON sym USING count(*) GROUP BY qty ORDER BY qty LIMIT 3) SELECT qty, a + b AS n FROM p
SELECT * FROM (SELECT sym, qty, price FROM trades) PIVOT (sum(price) FOR qty IN (1, 2, 77)) p WHERE p.sym > 'a'
FROM trades PIVOT (count(*) AS n FOR sym IN ('a', 'c') qty IN (3, 4) GROUP BY price)
UNPIVOT wide ON jan, feb, mar
UNPIVOT wide ON COLUMNS(* EXCLUDE (id)) INTO NAME month VALUE sales
UNPIVOT wide ON (jan, feb) AS early, (feb, mar) AS late INTO NAME half VALUE a, b
FROM wide UNPIVOT INCLUDE NULLS (sales FOR month IN (jan AS 'January', mar)) u WHERE u.id % 2 = 0
SELECT t.id, q.id AS quote, bid FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.stamp >= q.stamp
SELECT t.id, q.id AS quote FROM trades t ASOF LEFT JOIN quotes q ON q.stamp > t.stamp
SELECT trades.id, quotes.id AS quote FROM trades ASOF JOIN quotes ON trades.stamp > quotes.stamp + INTERVAL '1 day' AND trades.sym = quotes.sym
SELECT t.id, sym, stamp, bid FROM trades t ASOF LEFT JOIN quotes q USING (sym, stamp)
SELECT id, TRY_CAST(note AS int) AS i, TRY_CAST(note AS date) AS d, TRY_CAST(id * 20 AS smallint) AS s, TRY_CAST(price AS numeric(3, 2)) AS n FROM trades
SELECT id, lag(qty IGNORE NULLS) OVER w AS a, lead(qty, 2, -1 IGNORE NULLS) OVER w AS b, last_value(qty IGNORE NULLS) OVER w AS c, lag(qty RESPECT NULLS) OVER w AS d FROM trades WINDOW w AS (PARTITION BY sym ORDER BY id)
SELECT id, first_value(sym IGNORE NULLS) OVER w AS a, nth_value(qty, 2 IGNORE NULLS) OVER w AS b FROM trades WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW)
SELECT sym, arg_min(note, id) AS a, arg_max(qty, id * 7 % 3001) AS b, max_by(id, note || id) AS c, count_if(qty > 4) AS n FROM trades GROUP BY ALL
SELECT id % 700 AS k, arg_max(sym, id) AS a, count_if(qty = 1) AS n FROM trades GROUP BY ALL
SELECT id, arg_min(qty, -id) OVER (ORDER BY id ROWS 3 PRECEDING) AS a FROM trades
SELECT t.id, date_diff('year', t.stamp, q.stamp) AS y, date_diff('quarter', t.stamp, q.stamp) AS q, date_diff('month', t.stamp::date, q.stamp::date) AS m, date_diff('week', t.stamp::date, q.stamp::date) AS w, date_diff('day', t.stamp, q.stamp) AS d FROM trades t JOIN quotes q USING (id)
SELECT t.id, date_diff('hour', t.stamp, q.stamp) AS h, date_diff('minute', q.stamp, t.stamp) AS m, date_diff('second', t.stamp::time, q.stamp::time) AS s, date_diff('decade', t.stamp, q.stamp) AS d FROM trades t JOIN quotes q USING (id)
SELECT id, time_bucket(INTERVAL 15 MINUTE, stamp) AS a, time_bucket(INTERVAL '2 weeks', stamp::date) AS b, time_bucket(INTERVAL '5 months', stamp) AS c FROM trades
SELECT id, time_bucket(INTERVAL '1 day', stamp, INTERVAL '6 hours') AS a, time_bucket(INTERVAL '7 days', stamp, TIMESTAMP '2021-03-04 05:00') AS b, time_bucket(INTERVAL '1 year', stamp::date, DATE '2020-04-01') AS c FROM trades
SELECT CASE WHEN id > 0 THEN id ELSE error('no id') END AS id FROM trades WHERE id > 0 OR error('never')
SELECT abs(approx_quantile(id, 0.3) - 900) < 15 AS a, abs(approx_quantile(price, 0.9) - percentile_cont(0.9) WITHIN GROUP (ORDER BY price)) < 1 AS b FROM trades
SELECT column_name, "null", key FROM (DESCRIBE trades)
SELECT column_name, min, max, count, null_percentage FROM (SUMMARIZE SELECT id, sym, qty, price FROM trades)
