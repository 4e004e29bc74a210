-- DuckDB's dialect, with the macros of ../macros.sql.
CREATE VIEW users AS
SELECT scattered(i, 1) AS user_id,
       word(pick(i, 2, 31)) || '.' || word(pick(i, 3, 31)) || i AS name,
       ['free', 'basic', 'plus', 'team', 'enterprise'][1 + skewed(i, 4, 5)] AS plan,
       DATE '2019-01-01' + pick(i, 5, 2000)::INTEGER AS joined
FROM range(scaled(2000000)) AS numbers (i);

CREATE VIEW events AS
SELECT scattered(i, 10) AS event_id,
       TIMESTAMP '2025-01-01' + to_microseconds(i * 777000 + pick(i, 11, 777000)) AS happened,
       CASE WHEN draw(i, 12) > 0.1 THEN scattered(skewed(i, 13, scaled(2000000)), 1) END AS user_id,
       scattered(pick(i, 14, scaled(8000000)), 15) AS session_id,
       ['view', 'click', 'scroll', 'search', 'cart', 'purchase', 'share', 'error'][1 + skewed(i, 16, 8)] AS kind,
       chr((65 + skewed(i, 17, 8))::INTEGER) || chr((65 + skewed(i, 18, 26))::INTEGER) AS country,
       'https://' || word(page) || page % 997 || '.example/' || word(page // 31) || '/' || word(page // 961) || '-'
           || word(page // 29791) || '?item=' || page || '&source=' || word(page // 7) AS url,
       CASE WHEN draw(i, 20) > 0.8
           THEN word(skewed(i, 21, 31)) || ' ' || word(pick(i, 22, 31)) || ' ' || word(pick(i, 23, 31)) || ' ' || skewed(i, 24, 50)
       END AS phrase,
       'Browser/' || skewed(i, 25, 40) || '.0 (' || word(skewed(i, 26, 31)) || ' system; 64 bit) Layout/537.36 (a rendering engine)' AS agent,
       (10 + skewed(i, 27, 60000))::INTEGER AS duration_ms,
       CASE WHEN draw(i, 28) > 0.7 THEN (pick(i, 29, 50000) * 0.01)::DECIMAL(10, 2) END AS amount,
       draw(i, 30) AS score
FROM (SELECT i, skewed(i, 19, scaled(3000000)) AS page FROM range(scaled(10000000)) AS numbers (i));
