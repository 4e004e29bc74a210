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
