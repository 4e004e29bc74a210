CREATE TABLE m (id integer, d date, t timestamp, z timestamptz, i interval);
INSERT INTO m VALUES (1, '2024-01-31', '2024-03-10 02:30', '2024-03-09 07:30+00', '1 day'), (2, '1582-10-10', '2024-11-03 01:30', '2024-11-03 05:30+00', '1 hour'),
  (3, NULL, NULL, NULL, NULL), (4, '0044-03-15 BC', '1969-12-31 23:59:59.999999', '1900-01-01 00:00+00', '-1 year 2 days -00:00:01.5'),
  (5, 'infinity', '-infinity', 'infinity', '1 month'), (6, '2021-01-03', '2020-02-29 12:00', '2024-10-03 05:30+00', '1 month');
SELECT d + 1, d + i, t - i, i + z, d::timestamp, t::date, t::time, isfinite(t), date_trunc('week', t), date_trunc('quarter', d::timestamp), date_trunc('minute', t), -i, i * id, i + i FROM m ORDER BY id;
SELECT extract(year FROM d), extract(isoyear FROM d), extract(week FROM d), extract(dow FROM d), extract(isodow FROM t), extract(doy FROM t), extract(epoch FROM t), extract(epoch FROM d),
  extract(second FROM t), date_part('milliseconds', t), extract(hour FROM t), extract(epoch FROM i), extract(month FROM i), extract(second FROM i), d - DATE '2000-01-01', t - z FROM m WHERE id <> 5 ORDER BY id;
SELECT extract(month FROM d), t AT TIME ZONE 'America/New_York', z AT TIME ZONE 'Asia/Kathmandu', z AT TIME ZONE 'PST' FROM m ORDER BY id;
SELECT date_bin('7 hours', t, '2001-01-01'), to_char(t, 'YYYY-MM-DD HH24:MI:SS'), to_char(z, 'DD.MM.YYYYHH24') FROM m WHERE id <> 5 ORDER BY id;
SELECT d + 2147483647 FROM m;
SET TimeZone = 'America/New_York';
SELECT z + i, z - INTERVAL '1 day', t::timestamptz, d::timestamptz, z::date, z::timestamp, date_trunc('day', z), date_trunc('hour', z), extract(hour FROM z), extract(day FROM z) FROM m ORDER BY id;
SET TimeZone = 5.5;
SELECT z + i, t::timestamptz, z::date, date_trunc('month', z), extract(minute FROM z) FROM m ORDER BY id;
