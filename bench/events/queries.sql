-- 1: a few groups
SELECT kind, count(*), avg(duration_ms), sum(amount) FROM events GROUP BY kind ORDER BY kind;
-- 2: a filter and several hundred groups
SELECT country, kind, count(*) AS n, max(score) FROM events WHERE duration_ms > 1000 AND amount IS NOT NULL
GROUP BY country, kind ORDER BY n DESC, country, kind LIMIT 20;
-- 3: groups of a computed key
SELECT date_trunc('hour', happened) AS hour, count(*) AS n FROM events GROUP BY 1 ORDER BY n DESC, hour LIMIT 20;
-- 4: over a million skewed groups
SELECT user_id, count(*) AS n, sum(amount) FROM events GROUP BY user_id ORDER BY n DESC, user_id LIMIT 20;
-- 5: over five million groups
SELECT session_id, count(*) AS n, sum(duration_ms) AS spent FROM events GROUP BY session_id
ORDER BY spent DESC, session_id LIMIT 20;
-- 6: ten million groups
SELECT event_id, country, count(*) AS n, avg(duration_ms) FROM events GROUP BY event_id, country
ORDER BY n DESC, event_id LIMIT 20;
-- 7: groups of long strings
SELECT url, count(*) AS n FROM events GROUP BY url ORDER BY n DESC, url LIMIT 20;
-- 8: one distinct count
SELECT count(DISTINCT user_id) FROM events;
-- 9: distinct counts per group
SELECT country, count(DISTINCT user_id) AS users, count(DISTINCT phrase) AS phrases, count(*) FROM events
GROUP BY country ORDER BY users DESC, country LIMIT 20;
-- 10: LIKE
SELECT count(*), min(url) FROM events WHERE url LIKE '%falcon-ember%';
-- 11: ILIKE and NOT LIKE
SELECT phrase, count(*) AS n FROM events WHERE phrase ILIKE '%COPPER%heron%' AND agent NOT LIKE '%river%'
GROUP BY phrase ORDER BY n DESC, phrase LIMIT 20;
-- 12: a regular expression that filters
SELECT count(*) FROM events WHERE url ~ '^https://[a-z]+9[0-9]+\.example/(maple|cedar)/.*source=[a-m].*$';
-- 13: a regular expression that extracts
SELECT regexp_replace(url, '^https?://([^/]+)/.*$', '\1') AS site, count(*) AS n, avg(length(url)) FROM events
WHERE kind = 'click' GROUP BY 1 ORDER BY n DESC, site LIMIT 20;
-- 14: the top wide rows
SELECT * FROM events ORDER BY score DESC, event_id LIMIT 10;
-- 15: the top wide rows that pass a filter
SELECT * FROM events WHERE kind = 'purchase' AND phrase IS NOT NULL ORDER BY happened DESC LIMIT 100;
-- 16: a full sort, of which only the end is sent
SELECT event_id, country, duration_ms FROM events ORDER BY country, duration_ms DESC, event_id OFFSET 9999990;
-- 17: a window over many small partitions
SELECT kind, count(*) FROM (
    SELECT kind, row_number() OVER (PARTITION BY session_id ORDER BY happened) AS step FROM events) AS steps
WHERE step = 2 GROUP BY kind ORDER BY kind;
-- 18: a sliding frame over a few large partitions
SELECT country, max(recent), min(gap) FROM (
    SELECT country, sum(duration_ms) OVER (w ROWS 100 PRECEDING) AS recent, duration_ms - lag(duration_ms) OVER w AS gap
    FROM events WINDOW w AS (PARTITION BY country ORDER BY happened)) AS frames
GROUP BY country ORDER BY country;
-- 19: a large join
SELECT plan, extract(year FROM joined) AS year, count(*), sum(amount) FROM events JOIN users USING (user_id)
GROUP BY 1, 2 ORDER BY 1, 2;
-- 20: a point lookup on an unordered key
SELECT * FROM events WHERE event_id = 3270705945526990013;
-- 21: a narrow range of the ordered key
SELECT kind, count(*) FROM events WHERE happened >= '2025-02-01' AND happened < '2025-02-02' GROUP BY kind ORDER BY kind;
