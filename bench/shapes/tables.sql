-- A shop, its web site and some measurements. DuckDB's dialect, with the macros of ../macros.sql.
CREATE MACRO words(i, salt, n) AS array_to_string([word(skewed(i * 97 + k, salt, 31)) FOR k IN range(n)], ' ');
CREATE MACRO maybe(i, salt, share, x) AS CASE WHEN draw(i, salt) < share THEN x END;
CREATE MACRO money(cents) AS (cents::BIGINT * 0.01)::DECIMAL(12, 2);
CREATE MACRO moment(share) AS TIMESTAMP '2023-01-01' + to_seconds(floor(share * 730 * 86400)::BIGINT);
CREATE MACRO country(n) AS ['US', 'DE', 'GB', 'FR', 'JP', 'BR', 'IN', 'CA', 'ES', 'IT', 'NL', 'SE', 'PL', 'MX', 'AU', 'KR'][1 + n % 16];
CREATE MACRO currency(n) AS ['USD', 'EUR', 'GBP', 'JPY', 'BRL', 'INR', 'CAD', 'SEK'][1 + n % 8];
CREATE MACRO category(n) AS word(n) || '/' || word(n // 31 + 7);
CREATE MACRO email(n) AS word(pick(n, 2, 31)) || '.' || word(pick(n, 3, 31)) || n || '@' || word(skewed(n, 4, 31)) || '.example';
CREATE MACRO phone(n) AS '+1-555-' || lpad((n * 7919 % 10000019)::TEXT, 8, '0');
CREATE MACRO answer(i, n) AS maybe(i, n, 0.9, pick(i * 64 + n, 41, (pow(1.33, n) + 3)::BIGINT)::INTEGER);

-- The city decides the country.
CREATE VIEW customers AS
SELECT i + 1 AS customer_id, upper(word(pick(i, 2, 31))[1]) || word(pick(i, 2, 31))[2:] || ' ' || word(pick(i, 3, 31)) AS name,
       email(i) AS email, maybe(i, 5, 0.7, phone(i)) AS phone, word(town) || 'ton ' || town AS city, country(town) AS country,
       ['consumer', 'small business', 'school', 'enterprise'][1 + skewed(i, 7, 4)] AS segment,
       DATE '2020-01-01' + (i * 1500 // scaled(300000) + pick(i, 8, 30))::INTEGER AS signed_up,
       maybe(i, 9, 0.6, DATE '1950-01-01' + pick(i, 10, 20000)::INTEGER) AS born,
       CASE WHEN i > 0 THEN maybe(i, 11, 0.3, 1 + pick(i, 12, i)) END AS referred_by,
       draw(i, 13) < 0.4 AS subscribed, maybe(i, 14, 0.3, words(i, 15, 10 + pick(i, 16, 40))) AS note
FROM (SELECT i, skewed(i, 6, 3000) AS town FROM range(scaled(300000)) AS numbers (i));

-- Sales leads, typed in more than once, of whom some are customers.
CREATE VIEW leads AS
SELECT i + 1 AS lead_id, maybe(i, 2, 0.8, CASE WHEN draw(i, 3) < 0.1 THEN ' ' || upper(email(who)) ELSE email(who) END) AS email,
       maybe(i, 4, 0.6, phone(who)) AS phone, word(skewed(i, 5, 12)) AS source, moment(draw(i, 6)) AS entered
FROM (SELECT i, pick(i, 1, scaled(450000)) AS who FROM range(scaled(250000)) AS numbers (i));

-- The brand decides the category.
CREATE VIEW products AS
SELECT (i + 1)::INTEGER AS product_id, 'SKU-' || upper(md5(i::TEXT)[:10]) AS sku, words(i, 2, 3 + pick(i, 3, 4)) AS title,
       word(maker) || ' & ' || word(maker // 31) || ' ' || maker AS brand, category(maker % 120) AS category,
       money(199 + skewed(i, 4, 90000)) AS price, maybe(i, 5, 0.85, round(0.05 + draw(i, 6) * 20, 2)) AS weight,
       [word(skewed(i * 7 + k, 7, 31)) FOR k IN range(pick(i, 8, 6))] AS tags, words(i, 9, 20 + pick(i, 10, 60)) AS description
FROM (SELECT i, skewed(i, 1, 900) AS maker FROM range(scaled(60000)) AS numbers (i));

CREATE VIEW suppliers AS
SELECT (i + 1)::INTEGER AS supplier_id, words(i, 1, 2) || ' works ' || i AS name, country(skewed(i, 2, 16)) AS country,
       (1 + pick(i, 3, 5))::SMALLINT AS grade
FROM range(scaled(4000)) AS numbers (i);

CREATE VIEW offers AS
SELECT (1 + pick(i, 1, scaled(60000)))::INTEGER AS product_id, (1 + skewed(i, 2, scaled(4000)))::INTEGER AS supplier_id,
       money(100 + skewed(i, 3, 60000)) AS cost, pick(i, 4, 5000)::INTEGER AS stock, maybe(i, 5, 0.2, words(i, 6, 4)) AS terms
FROM range(scaled(200000)) AS numbers (i);

CREATE VIEW orders AS
SELECT i + 1 AS order_id, 1 + skewed(i, 1, scaled(300000)) * 7919 % scaled(300000) AS customer_id, placed,
       CASE WHEN state < 3 THEN placed + to_minutes(600 + skewed(i, 4, 20000)) END AS shipped,
       ['delivered', 'shipped', 'returned', 'cancelled', 'pending'][1 + state] AS status,
       ['web', 'app', 'store', 'phone'][1 + skewed(i, 5, 4)] AS channel, currency(skewed(i, 6, 8)) AS currency,
       money(500 + skewed(i, 7, 250000)) AS total, maybe(i, 8, 0.15, upper(word(skewed(i, 9, 31))) || (5 + pick(i, 10, 40))) AS coupon,
       (1 + pick(i, 11, 400)) || ' ' || words(i, 12, 2) || ' street, flat ' || pick(i, 13, 90) AS address
FROM (SELECT i, moment((i + draw(i, 2)) / scaled(1200000)) AS placed, skewed(i, 3, 5) AS state
      FROM range(scaled(1200000)) AS numbers (i));

CREATE VIEW items AS
SELECT i + 1 AS item_id, 1 + least(i // 3 + pick(i, 1, 2), scaled(1200000) - 1) AS order_id,
       (1 + skewed(i, 2, scaled(60000)) * 7919 % scaled(60000))::INTEGER AS product_id, (1 + skewed(i, 3, 12))::INTEGER AS quantity,
       money(199 + skewed(i, 4, 90000)) AS price, maybe(i, 5, 0.25, (pick(i, 6, 50) * 0.01)::DECIMAL(4, 2)) AS discount
FROM range(scaled(3600000)) AS numbers (i);

CREATE VIEW reviews AS
SELECT i + 1 AS review_id, (1 + skewed(i, 1, scaled(60000)) * 7919 % scaled(60000))::INTEGER AS product_id,
       1 + pick(i, 2, scaled(300000)) AS customer_id, (5 - skewed(i, 3, 5))::SMALLINT AS stars, moment(draw(i, 4))::DATE AS written,
       maybe(i, 5, 0.8, words(i, 6, 5 + skewed(i, 7, 120))) AS body
FROM range(scaled(400000)) AS numbers (i);

-- A visitor's clicks come close together. A few are robots, which click all the time.
CREATE VIEW clicks AS
SELECT scattered(i, 1) AS click_id, moment((i + draw(i, 2)) / scaled(3000000)) AS clicked, md5(who::TEXT) AS visitor,
       maybe(who, 5, 0.45, 1 + pick(who, 6, scaled(300000))) AS customer_id,
       ['view', 'search', 'cart', 'checkout', 'pay'][1 + skewed(i, 7, 5)] AS action,
       'https://shop.example/' || category(page % 120) || '/' || word(page) || '-' || word(page // 31) || '-' || word(page // 961)
           || '?product=' || (1 + page % scaled(60000)) || '&campaign=' || word(page // 11) || page % 89 AS url,
       maybe(i, 9, 0.35, 'https://www.' || word(skewed(i, 10, 31)) || skewed(i, 11, 300) || '.example/?q=' || word(pick(i, 12, 31)))
           AS referrer,
       pick(who, 13, 4294967296) AS ip, ['mobile', 'desktop', 'tablet', 'tv'][1 + skewed(who, 14, 4)] AS device,
       [200, 304, 404, 500, 503][1 + skewed(i, 15, 5) * pick(i, 16, 2)]::SMALLINT AS code, (5 + skewed(i, 17, 9000))::INTEGER AS millis
FROM (SELECT i, CASE WHEN draw(i, 3) < 0.05 THEN skewed(i, 4, 20) ELSE pick(i // 40 * 6 + pick(i, 4, 6), 18, scaled(400000)) END AS who,
             skewed(i, 8, scaled(500000)) AS page
      FROM range(scaled(3000000)) AS numbers (i));

-- Blocks of addresses, with gaps between them.
CREATE VIEW networks AS
SELECT i * size AS first_ip, i * size + size // 2 + pick(i, 1, size // 2) AS last_ip, country(skewed(i, 2, 16)) AS country,
       word(skewed(i, 3, 31)) || ' net ' || skewed(i, 4, 60) AS provider
FROM (SELECT i, 4294967296 // scaled(40000) AS size FROM range(scaled(40000)) AS numbers (i));

-- Periods that overlap.
CREATE VIEW promotions AS
SELECT (i + 1)::INTEGER AS promotion_id, category(pick(i, 1, 120)) AS category, country(skewed(i, 2, 16)) AS country,
       moment(draw(i, 3)) AS starts, moment(draw(i, 3)) + to_hours(2 + skewed(i, 4, 200)) AS ends, (5 + pick(i, 5, 45))::INTEGER AS percent
FROM range(scaled(1500)) AS numbers (i);

-- Each currency's rate, from a moment until the next.
CREATE VIEW rates AS
SELECT currency(i) AS currency, moment((i // 8 + draw(i, 1) / 2) / scaled(1000)) AS since,
       (0.2 + i % 8 * 0.3 + draw(i, 2) * 0.05)::DECIMAL(10, 6) AS rate
FROM range(8 * scaled(1000)) AS numbers (i);

-- Keys of few and of many values, as text and as numbers, in no order.
CREATE VIEW readings AS
SELECT 'site' || lpad(pick(i, 1, 100)::TEXT, 3, '0') AS site, 'kind' || lpad(pick(i, 2, 100)::TEXT, 3, '0') AS kind,
       'sensor' || lpad(pick(i, 3, scaled(40000))::TEXT, 10, '0') AS sensor, pick(i, 4, 100)::INTEGER AS line,
       pick(i, 5, 100)::INTEGER AS shift, pick(i, 6, scaled(40000))::INTEGER AS batch, (1 + pick(i, 7, 5))::INTEGER AS level,
       maybe(i, 8, 0.95, (1 + pick(i, 9, 15))::INTEGER) AS faults, round(draw(i, 10) * 100, 6) AS value
FROM range(scaled(3000000)) AS numbers (i);

-- A wide table. Later columns have more values.
CREATE VIEW survey AS
SELECT i + 1 AS response_id, 1 + pick(i, 0, scaled(300000)) AS customer_id,
       answer(i, 1) AS a1, answer(i, 2) AS a2, answer(i, 3) AS a3, answer(i, 4) AS a4, answer(i, 5) AS a5,
       answer(i, 6) AS a6, answer(i, 7) AS a7, answer(i, 8) AS a8, answer(i, 9) AS a9, answer(i, 10) AS a10,
       answer(i, 11) AS a11, answer(i, 12) AS a12, answer(i, 13) AS a13, answer(i, 14) AS a14, answer(i, 15) AS a15,
       answer(i, 16) AS a16, answer(i, 17) AS a17, answer(i, 18) AS a18, answer(i, 19) AS a19, answer(i, 20) AS a20,
       answer(i, 21) AS a21, answer(i, 22) AS a22, answer(i, 23) AS a23, answer(i, 24) AS a24, answer(i, 25) AS a25,
       answer(i, 26) AS a26, answer(i, 27) AS a27, answer(i, 28) AS a28, answer(i, 29) AS a29, answer(i, 30) AS a30,
       answer(i, 31) AS a31, answer(i, 32) AS a32, answer(i, 33) AS a33, answer(i, 34) AS a34, answer(i, 35) AS a35,
       answer(i, 36) AS a36, answer(i, 37) AS a37, answer(i, 38) AS a38, answer(i, 39) AS a39, answer(i, 40) AS a40
FROM range(scaled(400000)) AS numbers (i);
