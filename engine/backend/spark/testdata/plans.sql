CREATE TABLE a AS SELECT i AS id, nullif(i % 7, 0) AS k, (i % 5)::text AS s, i * 1.5 AS v, DATE '2024-01-01' + i * i % 40 AS d FROM generate_series(1, 60) i;
SELECT id, k IN (SELECT k + 1 FROM a b WHERE b.id < a.id), k > ALL (SELECT k FROM a WHERE id < 3), (SELECT s FROM a b WHERE b.id = a.k * 10) FROM a ORDER BY id;
SELECT (SELECT s FROM a b WHERE b.k = a.k) FROM a;
SELECT s, k, count(*), count(DISTINCT d), sum(v) FILTER (WHERE id > 9), grouping(s, k) FROM a GROUP BY CUBE (s, k) ORDER BY 6, 1, 2;
SELECT count(*), sum(v), array_agg(id) FROM a WHERE id < 0 GROUP BY GROUPING SETS ((s), (), ());
SELECT s, array_agg(k ORDER BY k DESC, id), string_agg(DISTINCT k::text, '-' ORDER BY k::text), median(id), mode() WITHIN GROUP (ORDER BY k),
  percentile_cont(0.3) WITHIN GROUP (ORDER BY id DESC), percentile_disc(0.9) WITHIN GROUP (ORDER BY d), bit_xor(id), bool_and(k > 1) FROM a GROUP BY s ORDER BY s;
SELECT array_agg(i) FROM (SELECT * FROM generate_series(1000000000000, 1, -7) i WHERE i % 2 = 0 OFFSET 2 LIMIT 3) t;
SELECT string_agg(x || n, '') FROM (VALUES ('c', 2), ('a', 1), ('d', 3), ('b', 1)) t (x, k), generate_series(1, k) n;
SELECT x, row_number() OVER () FROM (VALUES (3), (1), (4), (2)) t (x) ORDER BY x;
SELECT array_agg(id) FROM (SELECT id FROM a ORDER BY k NULLS FIRST, id DESC) t;
SELECT id, row_number() OVER () FROM (SELECT id FROM a ORDER BY d, id OFFSET 50) t ORDER BY id;
SELECT id, sum(v) OVER (ORDER BY k DESC RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING), count(*) OVER (PARTITION BY s ORDER BY d RANGE '3 days' PRECEDING),
  avg(v) OVER (ORDER BY k GROUPS 1 PRECEDING), lag(k, 2, -id) OVER (ORDER BY id), ntile(7) OVER (ORDER BY id), last_value(k) OVER (ORDER BY id ROWS 2 PRECEDING), rank() OVER () FROM a ORDER BY id;
SELECT id, generate_series(k, 1, -2), unnest(ARRAY[s, NULL]) FROM (SELECT * FROM a ORDER BY id DESC LIMIT 9) t;
SELECT /*+ BROADCAST(b) */ a.id, b.id FROM a FULL JOIN (SELECT /*+ REPARTITION(3, k) */ id, k FROM a WHERE id < 9) b ON a.id < b.k ORDER BY 1, 2;
SELECT count(*) FROM (SELECT random() AS r FROM a) t WHERE r >= 0 AND r * 2 - r = r;
