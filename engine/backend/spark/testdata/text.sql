CREATE TABLE s (id integer, t text, c char(4), n integer, p text);
INSERT INTO s VALUES (1, 'Straße İǅ', 'ab', 2, 'S%\e%'), (2, '', '', 0, ''), (3, NULL, NULL, NULL, NULL), (4, E'a\nb', 'abcd', -1, 'a_b'),
  (5, '😀%_\', 'é', 9, '😀\%\_\\'), (6, ' x,y,,z ', ' a', -9, '%,\y%'), (7, 'ΟΔΟΣ', 'x', 1, '_δ%'), (8, 'abc', 'a', NULL, NULL);
SELECT upper(t), lower(t), length(t), octet_length(t), octet_length(c), reverse(t), ascii(t), md5(t), c || '|', concat(c, n, n > 0), t || n FROM s ORDER BY id;
SELECT substr(t, n), substr(t, n, 2), left(t, n), right(t, n), lpad(t, n, 'xy'), rpad(t, n), lpad(t, 12, ''), repeat(t, n), split_part(t, ',', nullif(n, 0)), split_part(t, '', 1) FROM s ORDER BY id;
SELECT strpos(t, ''), strpos(t, 'b'), btrim(t), ltrim(t, ' x😀'), rtrim(t, ''), replace(t, '', 'x'), translate(t, 'a😀ab', 'xy'), starts_with(t, c), t::varchar(2), t::char(3) FROM s ORDER BY id;
SELECT t LIKE p, t ILIKE p, t NOT LIKE '%\%%', t LIKE '_\%%', t LIKE '%#_%' ESCAPE '#', c LIKE 'ab__', t ILIKE '%SSE%', t LIKE '\a%', t LIKE '%😀_%' FROM s ORDER BY id;
SELECT t ~ '^a.b$', t ~* 'STRA[ß]e', t !~ '[[:alpha:]]{2,}', t ~ '\yx\y|😀', t SIMILAR TO '%(x|b)%', t ~ 'a$' FROM s ORDER BY id;
SELECT t ~ '^\w+$', t ~ '\W', t ~ 'stra\y', t ~ '\me|a\M', t ~ '\Ye', t ~* '[[:upper:]]{6}', t ~ '\S\s' FROM s ORDER BY id;
SELECT string_to_array(t, ','), string_to_array(t, c), array_to_string(ARRAY[t, NULL, p], '|'), t = ANY (ARRAY[p, '']), n < ALL (ARRAY[5, id]), (ARRAY[1, 2])[n], ARRAY[n] || id FROM s ORDER BY id;
SELECT t, ARRAY[n, id] FROM s ORDER BY 2;
SELECT t FROM s ORDER BY t DESC;
SELECT t || E'\\'') ${spark.app.name} -- `' AS "a`b" FROM s ORDER BY id;
SELECT v::integer, v::numeric(6,1), v::float8 FROM (VALUES (1, ' 12 '), (2, '-0'), (3, '+7'), (4, NULL)) t (id, v) ORDER BY id;
SELECT v::date, v::timestamp, v::timestamp::text FROM (VALUES ('2024-02-29'), ('0001-01-01'), ('1582-10-10')) t (v) ORDER BY 1;
SELECT t::integer FROM s;
SELECT v::smallint FROM (VALUES ('1'), ('40000')) t (v);
SELECT v::date FROM (VALUES ('2023-02-28'), ('2023-02-29')) t (v);
SELECT substr(t, 1, n) FROM s;
SELECT ARRAY[n, 2] @> ARRAY[id], ARRAY[n] <@ ARRAY[0, n], string_to_array(t, ',') && ARRAY[p, 'y'], array_remove(ARRAY[n, NULL, 2], n),
  string_to_array(t, ',') @> string_to_array(p, ','), DATE '2024-02-28' + n + TIME '24:00', TIME '01:02:03.5' + (DATE 'infinity' + n) FROM s ORDER BY id;
