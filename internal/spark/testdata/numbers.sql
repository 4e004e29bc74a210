CREATE TABLE d AS SELECT i,
  ((i * 7919 % 200003 - 100000)::numeric * i / 100)::numeric(15,2) AS a,
  ((i * 104729 % 9973 + 1) / 7.0 * (1 - i % 2 * 2))::numeric(12,4) AS b,
  (i::numeric * i * i / 13)::numeric(38,16) AS c,
  (i * 1e17::numeric(38,0) / 7)::numeric(38,0) AS w,
  (i * 104729 % 9973) / 7::float8 * power(10::float8, i % 9 - 1) AS f
FROM generate_series(1, 2000) i;
SELECT a + b, a - c, a * b, a * c, c * c, -w, abs(-c), a % b, w % 7.25 FROM d ORDER BY i;
SELECT a / b, c / b, a / c, c / c, c / i, w / c, w / 3, i / b, c::numeric(38,22) / b FROM d ORDER BY i;
SELECT round(a), round(c, 3), round(a, -2), round(a, 5), trunc(c, 2), trunc(a), trunc(a, -3), ceil(b), floor(b), sign(a) FROM d ORDER BY i;
SELECT a::bigint, b::integer, c::float8, b::real, c::numeric(20,1), a::text, c::numeric::text, f::bigint, i::numeric(8,2) FROM d ORDER BY i;
SELECT f::numeric, f::numeric(20,3), f::real::numeric, (-f)::numeric FROM d ORDER BY i;
SELECT sum(a), avg(a), avg(c), avg(i), sum(i::bigint), var_samp(a), var_pop(i), stddev_samp(a), stddev_pop(i), stddev(b) FROM d GROUP BY i % 301 ORDER BY min(i);
SELECT stddev_samp(i), stddev_pop(a), avg(a) FROM d WHERE i < 3 GROUP BY ROLLUP (i) ORDER BY i;
CREATE TABLE n (id integer, s smallint, i integer, l bigint, f float8, w numeric(38,0));
INSERT INTO n VALUES (1, -32768, -2147483648, -9223372036854775808, '-0', 99999999999999999999999999999999999999),
  (2, 7, -7, 7, 2.5, 1), (3, 0, 0, 0, 'NaN', 0), (4, NULL, NULL, NULL, NULL, NULL), (5, 32767, 2147483647, 1, -0.5, -1),
  (6, 1, 33, 2, 'Infinity', 5), (7, 1, 2, 3, 1e308, 5);
SELECT i / 2, i % 2, l / 3, s % 5, i & 6, i | s, i # 3, ~l, i >> 1, l << s, -w, abs(w), greatest(s, i, NULL), least(f, 1), num_nulls(s, i) FROM n ORDER BY id;
SELECT round(f), floor(f), ceil(f), trunc(f), sign(f), -f, f - f, f * 0, f IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 'NaN'), sqrt(abs(f)) FROM n ORDER BY id;
SELECT s + s FROM n;
SELECT i / -1 FROM n;
SELECT abs(l) FROM n;
SELECT w + 1 FROM n;
SELECT sum(w) FROM n;
SELECT f * 10 FROM n;
SELECT f::integer FROM n;
SELECT 1 % i FROM n;
SELECT 1 / w FROM n;
SELECT ln(f) FROM n WHERE id = 5;
