CREATE TABLE n (id integer, s smallint, i integer, l bigint, f float8, w numeric(38,0));
INSERT INTO n VALUES (1, -32768, -2147483648, -9223372036854775808, '-0', 99999999999999999999999999999999999999),
  (2, 7, -7, 7, 2.5, 1), (3, 0, 0, 0, 'NaN', 0), (4, NULL, NULL, NULL, NULL, NULL), (5, 32767, 2147483647, 1, -0.5, -1),
  (6, 1, 33, 2, 'Infinity', 5), (7, 1, 2, 3, '1e308', 5);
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
