-- 1: a count under filters on small numbers
SELECT count(*), sum(millis), max(millis) FROM clicks WHERE code >= 500 AND millis > 2000;
-- 2: a point lookup in an unsorted column
SELECT * FROM clicks WHERE visitor = 'c51ce410c124a10e0db5e4b97fc2af39' AND action = 'pay'
ORDER BY clicked, click_id LIMIT 50;
-- 3: a list of keys in a sorted column
SELECT * FROM orders WHERE order_id IN (17, 4242, 11003, 250250, 777777, 1199001) ORDER BY order_id;
-- 4: a narrow time filter, grouped by minute
SELECT date_trunc('minute', clicked) AS minute_start, count(*) AS n, count(DISTINCT visitor) AS visitors
FROM clicks WHERE clicked >= TIMESTAMP '2024-03-09 06:00' AND clicked < TIMESTAMP '2024-03-09 20:00'
GROUP BY 1 ORDER BY 1;
-- 5: one week's pages, with an offset
SELECT url, CASE WHEN referrer IS NULL THEN 'direct' ELSE 'referred' END AS origin, count(*) AS n
FROM clicks WHERE clicked >= TIMESTAMP '2023-10-02' AND clicked < TIMESTAMP '2023-10-09' AND code = 200
GROUP BY 1, 2 ORDER BY n DESC, url, origin LIMIT 20 OFFSET 100;
-- 6: LIKE on long text
SELECT stars, count(*) AS n, max(length(body)) AS longest FROM reviews WHERE body LIKE '%copper heron%'
GROUP BY stars ORDER BY stars;
-- 7: ILIKE and NOT LIKE on two columns
SELECT referrer, count(*) AS n, min(url) AS first_url, count(DISTINCT visitor) AS visitors
FROM clicks WHERE url ILIKE '%/Maple%Campaign=Stone%' AND referrer NOT LIKE '%www.river%'
GROUP BY referrer ORDER BY n DESC, referrer LIMIT 20;
-- 8: groups of a host cut out by regexp_replace
SELECT regexp_replace(referrer, '^https://www\.([a-z]+)[0-9]*\.example/.*$', '\1') AS host, count(*) AS n,
       avg(length(referrer)) AS mean_length, min(referrer) AS first_referrer
FROM clicks WHERE referrer IS NOT NULL GROUP BY 1 HAVING count(*) > 50 ORDER BY n DESC, host;
-- 9: a regular expression that filters
SELECT channel, count(*) AS n FROM orders
WHERE address ~ '^[0-9]{2} (stone|maple|cedar) [a-z]+ street, flat [1-4][0-9]$' GROUP BY channel ORDER BY channel;
-- 10: half a million groups of long strings
SELECT url, count(*) AS n, max(millis) AS slowest FROM clicks GROUP BY url ORDER BY n DESC, url LIMIT 25;
-- 11: groups of very long strings, nearly all different
SELECT body, count(*) AS n, min(review_id) AS first_review FROM reviews WHERE body IS NOT NULL
GROUP BY body ORDER BY n DESC, first_review LIMIT 20;
-- 12: groups of a number and two strings
SELECT ip, device, action, count(*) AS n, sum(millis) AS spent FROM clicks
GROUP BY ip, device, action ORDER BY spent DESC, ip, device, action LIMIT 20;
-- 13: the top wide rows under a LIKE
SELECT * FROM clicks WHERE url LIKE '%harbour%' ORDER BY millis DESC, click_id LIMIT 20;
-- 14: the top rows of 42 columns
SELECT * FROM survey ORDER BY a40 DESC NULLS LAST, response_id LIMIT 100;
-- 15: several distinct counts without groups
SELECT count(DISTINCT visitor) AS visitors, count(DISTINCT customer_id) AS customers, count(DISTINCT url) AS pages,
       count(DISTINCT click_id) AS clicks
FROM clicks;
-- 16: distinct counts per day beside plain aggregates
SELECT clicked::date AS click_day, count(*) AS n, count(DISTINCT visitor) AS visitors, count(DISTINCT ip) AS addresses,
       avg(millis) AS mean_millis
FROM clicks GROUP BY 1 ORDER BY 1;
-- 17: a sum by one short text key
SELECT site, sum(level) AS levels FROM readings GROUP BY site ORDER BY site;
-- 18: a sum by two text keys
SELECT site, kind, sum(level) AS levels FROM readings GROUP BY site, kind ORDER BY levels DESC, site, kind LIMIT 50;
-- 19: a sum and a mean by a text key of many values
SELECT sensor, sum(level) AS levels, avg(value) AS mean FROM readings GROUP BY sensor
ORDER BY levels DESC, sensor LIMIT 50;
-- 20: three means by a small integer
SELECT line, avg(level) AS mean_level, avg(faults) AS mean_faults, avg(value) AS mean FROM readings
GROUP BY line ORDER BY line;
-- 21: a spread by an integer of many values
SELECT spread, count(*) AS batches, sum(total) AS total
FROM (SELECT batch, max(faults) - min(level) AS spread, sum(value) AS total FROM readings GROUP BY batch) AS b
GROUP BY spread ORDER BY spread;
-- 22: a median and a standard deviation in ten thousand groups
SELECT count(*) AS cells, avg(middle) AS mean_median, max(middle) AS top_median, avg(deviation) AS mean_deviation
FROM (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY value) AS middle, stddev_samp(value) AS deviation
      FROM readings GROUP BY line, shift) AS g;
-- 23: a correlation and a slope per group
SELECT kind, line / 20 AS hall, power(corr(faults, value), 2) AS r2, regr_slope(value, level) AS slope
FROM readings GROUP BY 1, 2 ORDER BY 1, 2;
-- 24: the top two of each group
SELECT place, count(*) AS n, avg(value) AS mean, min(value) AS lowest
FROM (SELECT value, row_number() OVER (PARTITION BY batch ORDER BY value DESC, sensor, site, kind) AS place
      FROM readings) AS r
WHERE place <= 2 GROUP BY place ORDER BY place;
-- 25: groups on six keys, nearly one a row
SELECT count(*) AS cells, max(n) AS biggest, max(total) AS top_total
FROM (SELECT count(*) AS n, sum(value) AS total FROM readings GROUP BY site, kind, sensor, line, shift, batch) AS g;
-- 26: a join of a big table to a small one
SELECT p.category, count(*) AS n, sum(i.quantity * i.price) AS revenue, sum(i.quantity * p.weight) AS weight
FROM items i JOIN products p USING (product_id) GROUP BY p.category ORDER BY p.category;
-- 27: a left join that often finds nothing
SELECT c.segment, count(*) AS n, count(c.born) AS with_birthday, sum(k.millis) AS spent
FROM clicks k LEFT JOIN customers c ON c.customer_id = k.customer_id GROUP BY c.segment ORDER BY c.segment;
-- 28: a join of two big tables
SELECT o.status, o.channel, count(*) AS n, sum(i.quantity) AS units, sum(i.price * (1 - coalesce(i.discount, 0))) AS net
FROM items i JOIN orders o ON o.order_id = i.order_id GROUP BY o.status, o.channel ORDER BY o.status, o.channel;
-- 29: a join to each sensor's own aggregate, on a text key
SELECT r.site, count(*) AS near_peak, avg(s.peak - r.value) AS mean_gap
FROM readings r JOIN (SELECT sensor, max(value) AS peak FROM readings GROUP BY sensor) AS s ON s.sensor = r.sensor
WHERE r.value > s.peak - 5 GROUP BY r.site ORDER BY r.site;
-- 30: a self-join on three keys
SELECT a.level, count(*) AS pairs, avg(abs(a.value - b.value)) AS mean_gap
FROM readings a JOIN readings b ON b.batch = a.batch AND b.site = a.site AND b.shift = a.shift
WHERE a.level <= 2 AND b.level > 2 GROUP BY a.level ORDER BY a.level;
-- 31: five tables, with a city that decides the country
SELECT min(c.name) AS customer, min(p.title) AS product, min(f.cost) AS cost, count(*) AS n
FROM customers c, orders o, items i, products p, offers f
WHERE o.customer_id = c.customer_id AND i.order_id = o.order_id AND p.product_id = i.product_id
  AND f.product_id = p.product_id AND c.city = 'stoneton 1' AND c.country = 'DE' AND o.status = 'returned'
  AND f.stock > 1000;
-- 32: five tables, with a brand that decides the category
SELECT min(p.title) AS product, min(s.name) AS supplier, min(c.email) AS reviewer, count(*) AS n
FROM suppliers s, offers f, products p, reviews r, customers c
WHERE f.supplier_id = s.supplier_id AND p.product_id = f.product_id AND r.product_id = p.product_id
  AND c.customer_id = r.customer_id AND p.brand LIKE 'stone & river %' AND p.category = 'stone/meadow'
  AND r.stars <= 3 AND r.body LIKE '%maple%' AND s.grade >= 2;
-- 33: six tables, with the supplier in the customer's country
SELECT min(s.name) AS supplier, min(p.sku) AS sku, min(o.placed) AS first_order, count(*) AS n
FROM items i, orders o, customers c, products p, offers f, suppliers s
WHERE i.order_id = o.order_id AND o.customer_id = c.customer_id AND i.product_id = p.product_id
  AND f.product_id = p.product_id AND f.supplier_id = s.supplier_id AND s.country = c.country
  AND c.segment IN ('school', 'enterprise') AND o.coupon LIKE 'RIVER%' AND f.terms IS NOT NULL;
-- 34: five tables in a cycle: buyers who reviewed what they bought
SELECT min(c.name) AS customer, min(p.title) AS product, min(r.written) AS first_review, count(*) AS n
FROM reviews r, customers c, orders o, items i, products p
WHERE r.customer_id = c.customer_id AND o.customer_id = c.customer_id AND i.order_id = o.order_id
  AND i.product_id = p.product_id AND r.product_id = p.product_id AND r.written >= o.placed::date
  AND o.status IN ('delivered', 'returned') AND c.email NOT LIKE '%@stone.example';
-- 35: seven tables, with customers twice
SELECT min(c.name) AS customer, min(sponsor.name) AS sponsor, min(s.name) AS supplier, count(*) AS n
FROM customers sponsor, customers c, orders o, items i, products p, offers f, suppliers s
WHERE c.referred_by = sponsor.customer_id AND o.customer_id = c.customer_id AND i.order_id = o.order_id
  AND p.product_id = i.product_id AND f.product_id = p.product_id AND s.supplier_id = f.supplier_id
  AND sponsor.note LIKE '%lantern%' AND sponsor.country = c.country AND p.title LIKE '%stone%'
  AND s.country IN ('US', 'DE', 'JP') AND o.shipped IS NOT NULL;
-- 36: six tables around the customer, many to many
SELECT min(c.email) AS customer, min(k.url) AS page, min(l.source) AS source, min(p.title) AS product, count(*) AS n
FROM clicks k, survey v, reviews r, leads l, customers c, products p
WHERE k.customer_id = c.customer_id AND v.customer_id = c.customer_id AND r.customer_id = c.customer_id
  AND l.email = c.email AND p.product_id = r.product_id AND k.action = 'pay' AND k.device <> 'tv'
  AND v.a1 IN (0, 1) AND r.stars = 5 AND p.description LIKE '%violet%cedar%';
-- 37: eight tables: a second supplier who is cheaper
SELECT min(p.title) AS product, min(s1.name) AS dear, min(s2.name) AS cheap, max(f1.cost - f2.cost) AS saving,
       count(*) AS n
FROM suppliers s1, offers f1, suppliers s2, offers f2, products p, items i, orders o, customers c
WHERE f1.supplier_id = s1.supplier_id AND f2.supplier_id = s2.supplier_id AND f1.product_id = p.product_id
  AND f2.product_id = p.product_id AND i.product_id = p.product_id AND o.order_id = i.order_id
  AND c.customer_id = o.customer_id AND s1.country = 'US' AND s2.country <> 'US' AND f2.cost < f1.cost
  AND s2.name LIKE '%river%' AND c.country IN ('GB', 'FR') AND o.placed >= TIMESTAMP '2024-07-01';
-- 38: seven tables: two kinds of product in one order
SELECT min(p1.title) AS first_product, min(p2.title) AS second_product, min(c.city) AS city, count(*) AS n
FROM products p1, items i1, products p2, items i2, orders o, customers c, survey v
WHERE i1.product_id = p1.product_id AND i2.product_id = p2.product_id AND i1.order_id = o.order_id
  AND i2.order_id = o.order_id AND i1.order_id = i2.order_id AND c.customer_id = o.customer_id
  AND v.customer_id = c.customer_id AND p1.category LIKE 'maple/%' AND p2.category LIKE '%/timber'
  AND i1.item_id <> i2.item_id AND v.a5 >= 3 AND (o.channel = 'app' OR o.total > 500);
-- 39: nine tables, with filters that each keep a fair share
SELECT min(c.name) AS customer, min(p.brand) AS brand, min(s.name) AS supplier, min(r.written) AS first_review,
       count(*) AS n
FROM leads l, customers c, survey v, reviews r, orders o, items i, products p, offers f, suppliers s
WHERE l.phone = c.phone AND v.customer_id = c.customer_id AND r.customer_id = c.customer_id
  AND o.customer_id = c.customer_id AND i.order_id = o.order_id AND p.product_id = i.product_id
  AND f.product_id = p.product_id AND s.supplier_id = f.supplier_id AND l.source IN ('river', 'stone')
  AND v.a2 < 2 AND r.body LIKE '%harbour%' AND o.channel <> 'web' AND i.discount IS NOT NULL
  AND p.price BETWEEN 2 AND 300 AND s.grade >= 3;
-- 40: six tables, with an OR across two of them
SELECT s.country, min(p.title) AS product, min(o.address) AS address, count(*) AS n
FROM orders o JOIN customers c ON c.customer_id = o.customer_id JOIN items i ON i.order_id = o.order_id
JOIN products p ON p.product_id = i.product_id JOIN offers f ON f.product_id = i.product_id
JOIN suppliers s ON s.supplier_id = f.supplier_id
WHERE ((c.country = 'JP' AND p.brand LIKE 'river%' AND i.quantity > 3)
       OR (c.country = 'BR' AND p.title LIKE '%copper%' AND i.discount >= 0.2))
  AND o.status = 'cancelled' AND o.shipped IS NULL AND f.cost < i.price
GROUP BY s.country ORDER BY s.country;
-- 41: an address between a block's bounds
SELECT n.country, count(*) AS n, count(DISTINCT n.provider) AS providers, sum(k.millis) AS spent
FROM clicks k JOIN networks n ON k.ip BETWEEN n.first_ip AND n.last_ip
WHERE k.action = 'pay' AND k.clicked >= TIMESTAMP '2024-12-01' GROUP BY n.country ORDER BY n.country;
-- 42: events within overlapping periods, with no equal key
SELECT m.promotion_id, count(*) AS n, sum(o.total) AS revenue
FROM promotions m JOIN orders o ON o.placed >= m.starts AND o.placed < m.ends
GROUP BY m.promotion_id ORDER BY revenue DESC, m.promotion_id LIMIT 20;
-- 43: events within overlapping periods, with an equal key
SELECT m.category, count(*) AS n, sum(i.quantity * i.price * m.percent) AS cents_off
FROM items i JOIN orders o ON o.order_id = i.order_id JOIN products p ON p.product_id = i.product_id
JOIN promotions m ON m.category = p.category AND o.placed BETWEEN m.starts AND m.ends
GROUP BY m.category ORDER BY m.category;
-- 44: a join on one inequality
SELECT m.country, count(*) AS pairs, sum(o.total) AS waiting, max(m.percent) AS top_percent
FROM orders o JOIN promotions m ON o.placed < m.starts
WHERE o.status = 'pending' AND o.channel <> 'web' GROUP BY m.country ORDER BY m.country;
-- 45: the latest rate before each order, by a correlated subquery
SELECT currency, count(*) AS n, count(rate) AS rated, sum(total * rate) AS converted
FROM (SELECT o.currency, o.total,
             (SELECT r.rate FROM rates r WHERE r.currency = o.currency AND r.since <= o.placed
              ORDER BY r.since DESC LIMIT 1) AS rate
      FROM orders o WHERE o.status = 'returned' AND o.channel = 'store') AS priced
GROUP BY currency ORDER BY currency;
-- 46: the latest rate before each order, by lead() and a range
WITH spans AS (
    SELECT currency, rate, since,
           lead(since, 1, TIMESTAMP '2100-01-01') OVER (PARTITION BY currency ORDER BY since) AS replaced
    FROM rates)
SELECT o.currency, count(*) AS n, sum(o.total * s.rate) AS converted
FROM orders o JOIN spans s ON s.currency = o.currency AND o.placed >= s.since AND o.placed < s.replaced
WHERE o.channel = 'phone' GROUP BY o.currency ORDER BY o.currency;
-- 47: a join on an OR of equalities
SELECT l.source, count(*) AS matches, count(DISTINCT c.customer_id) AS customers
FROM leads l JOIN customers c ON c.email = l.email OR c.phone = l.phone
WHERE l.entered >= TIMESTAMP '2024-12-21' AND c.segment = 'school' GROUP BY l.source ORDER BY l.source;
-- 48: = ANY of an array column, across two tables
WITH late AS MATERIALIZED (SELECT source FROM leads WHERE entered >= TIMESTAMP '2024-12-29'),
dear AS MATERIALIZED (SELECT product_id, price, tags FROM products WHERE price > 700)
SELECT l.source, count(*) AS pairs, count(DISTINCT p.product_id) AS products, max(p.price) AS top_price
FROM late l JOIN dear p ON l.source = ANY(p.tags) GROUP BY l.source ORDER BY l.source;
-- 49: = ANY of an array made by a subquery
SELECT status, count(*) AS n, sum(total) AS revenue FROM orders
WHERE customer_id = ANY(ARRAY(SELECT customer_id FROM customers WHERE country = 'SE' AND segment = 'school')::bigint[])
GROUP BY status ORDER BY status;
-- 50: forty distinct counts
SELECT count(DISTINCT a1), count(DISTINCT a2), count(DISTINCT a3), count(DISTINCT a4),
       count(DISTINCT a5), count(DISTINCT a6), count(DISTINCT a7), count(DISTINCT a8),
       count(DISTINCT a9), count(DISTINCT a10), count(DISTINCT a11), count(DISTINCT a12),
       count(DISTINCT a13), count(DISTINCT a14), count(DISTINCT a15), count(DISTINCT a16),
       count(DISTINCT a17), count(DISTINCT a18), count(DISTINCT a19), count(DISTINCT a20),
       count(DISTINCT a21), count(DISTINCT a22), count(DISTINCT a23), count(DISTINCT a24),
       count(DISTINCT a25), count(DISTINCT a26), count(DISTINCT a27), count(DISTINCT a28),
       count(DISTINCT a29), count(DISTINCT a30), count(DISTINCT a31), count(DISTINCT a32),
       count(DISTINCT a33), count(DISTINCT a34), count(DISTINCT a35), count(DISTINCT a36),
       count(DISTINCT a37), count(DISTINCT a38), count(DISTINCT a39), count(DISTINCT a40)
FROM survey;
-- 51: percentiles without groups
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY millis) AS median,
       percentile_cont(0.99) WITHIN GROUP (ORDER BY millis) AS p99,
       percentile_disc(0.75) WITHIN GROUP (ORDER BY millis) AS p75,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY clicked) AS halfway
FROM clicks;
-- 52: percentiles in a few uneven groups
SELECT channel, currency, percentile_disc(0.25) WITHIN GROUP (ORDER BY total) AS low_total,
       percentile_disc(0.75) WITHIN GROUP (ORDER BY total) AS high_total,
       percentile_cont(0.9) WITHIN GROUP (ORDER BY extract(epoch FROM shipped - placed)::bigint) AS p90_seconds
FROM orders GROUP BY channel, currency ORDER BY channel, currency;
-- 53: a sliding sum over a whole table
SELECT max(recent) AS busiest, avg(recent) AS mean, count(*) FILTER (WHERE recent > 220000) AS slow
FROM (SELECT sum(millis) OVER (ORDER BY clicked, click_id ROWS BETWEEN 99 PRECEDING AND CURRENT ROW) AS recent
      FROM clicks) AS w;
-- 54: a running total over a whole table
SELECT date_trunc('month', placed) AS month_start, min(so_far) AS opening, max(so_far) AS closing
FROM (SELECT placed, sum(total) OVER (ORDER BY placed, order_id) AS so_far FROM orders) AS w GROUP BY 1 ORDER BY 1;
-- 55: a rank over a whole table
SELECT quantity, min(place) AS best, avg(place) AS mean_place
FROM (SELECT quantity, rank() OVER (ORDER BY price * quantity DESC) AS place FROM items) AS w
GROUP BY quantity ORDER BY quantity;
-- 56: an ntile over a whole table
SELECT tile, count(*) AS n, min(total) AS lowest, sum(total) AS revenue, count(coupon) AS coupons
FROM (SELECT total, coupon, ntile(20) OVER (ORDER BY total, order_id) AS tile FROM orders) AS w
GROUP BY tile ORDER BY tile;
-- 57: a full join of big inputs
SELECT o.status, count(*) AS n, count(i.item_id) AS with_item, sum(o.total) AS totals, sum(i.price) AS prices
FROM (SELECT * FROM orders WHERE channel = 'web') AS o
FULL JOIN (SELECT * FROM items WHERE quantity = 1) AS i ON i.order_id = o.order_id
GROUP BY o.status ORDER BY o.status;
-- 58: a full join on a skewed key, often null
SELECT c.country, count(*) AS n, count(k.click_id) AS clicks, count(*) FILTER (WHERE k.click_id IS NULL) AS silent
FROM clicks k FULL JOIN customers c ON c.customer_id = k.customer_id GROUP BY c.country ORDER BY c.country;
-- 59: a join on long strings
WITH failing AS (SELECT url, min(clicked) AS first_failure FROM clicks WHERE code >= 500 GROUP BY url)
SELECT k.action, count(*) AS n, count(*) FILTER (WHERE k.clicked > f.first_failure) AS after_failure
FROM clicks k JOIN failing f ON f.url = k.url GROUP BY k.action ORDER BY k.action;
-- 60: a funnel of steps in order
WITH viewed AS (SELECT visitor, device, min(clicked) AS reached FROM clicks WHERE action = 'view' GROUP BY 1, 2),
carted AS (
    SELECT k.visitor, min(k.clicked) AS reached FROM clicks k JOIN viewed v ON v.visitor = k.visitor
    WHERE k.action = 'cart' AND k.clicked > v.reached GROUP BY 1),
paid AS (
    SELECT DISTINCT k.visitor FROM clicks k JOIN carted c ON c.visitor = k.visitor
    WHERE k.action = 'pay' AND k.clicked > c.reached AND k.clicked <= c.reached + INTERVAL '1 day')
SELECT v.device, count(*) AS viewed, count(c.visitor) AS carted, count(p.visitor) AS paid
FROM viewed v LEFT JOIN carted c ON c.visitor = v.visitor LEFT JOIN paid p ON p.visitor = v.visitor
GROUP BY v.device ORDER BY v.device;
-- 61: sessions, cut at half an hour of silence
WITH marked AS (
    SELECT visitor, clicked, click_id, action,
           CASE WHEN clicked - lag(clicked) OVER (PARTITION BY visitor ORDER BY clicked, click_id)
                     <= INTERVAL '30 minutes' THEN 0 ELSE 1 END AS opens
    FROM clicks WHERE clicked >= TIMESTAMP '2024-07-01'),
numbered AS (
    SELECT visitor, action, sum(opens) OVER (PARTITION BY visitor ORDER BY clicked, click_id) AS visit FROM marked),
visits AS (SELECT count(*) AS steps, bool_or(action = 'pay') AS paid FROM numbered GROUP BY visitor, visit)
SELECT least(steps, 20) AS steps, count(*) AS n, count(*) FILTER (WHERE paid) AS paid FROM visits GROUP BY 1 ORDER BY 1;
-- 62: monthly cohorts by first order
WITH firsts AS (SELECT customer_id, date_trunc('month', min(placed)) AS cohort FROM orders GROUP BY customer_id)
SELECT f.cohort, date_trunc('month', o.placed) AS month_start, count(DISTINCT o.customer_id) AS active,
       sum(o.total) AS revenue
FROM orders o JOIN firsts f USING (customer_id) GROUP BY 1, 2 ORDER BY 1, 2;
-- 63: retention from one week to the next
WITH active AS (SELECT DISTINCT visitor, date_trunc('week', clicked) AS week_start FROM clicks)
SELECT a.week_start, count(*) AS visitors, count(b.visitor) AS came_back
FROM active a LEFT JOIN active b ON b.visitor = a.visitor AND b.week_start = a.week_start + INTERVAL '7 days'
GROUP BY a.week_start ORDER BY a.week_start;
-- 64: de-duplication by row_number on a cleaned key
SELECT source, count(*) AS kept, count(phone) AS with_phone, min(entered) AS oldest
FROM (SELECT *, row_number() OVER (PARTITION BY lower(trim(email)) ORDER BY entered DESC, lead_id) AS version
      FROM leads WHERE email IS NOT NULL) AS l
WHERE version = 1 GROUP BY source ORDER BY source;
-- 65: each customer's last order, by DISTINCT ON
SELECT status, channel, count(*) AS customers, sum(total) AS revenue
FROM (SELECT DISTINCT ON (customer_id) customer_id, status, channel, total FROM orders
      ORDER BY customer_id, placed DESC, order_id DESC) AS latest
GROUP BY status, channel ORDER BY status, channel;
-- 66: a profile of columns, one scan each
SELECT 'address' AS field, count(*) - count(address) AS missing, count(DISTINCT address) AS different,
       min(address) AS lowest, max(address) AS highest FROM orders
UNION ALL SELECT 'coupon', count(*) - count(coupon), count(DISTINCT coupon), min(coupon), max(coupon) FROM orders
UNION ALL SELECT 'shipped', count(*) - count(shipped), count(DISTINCT shipped), min(shipped)::text, max(shipped)::text
FROM orders
UNION ALL SELECT 'total', count(*) - count(total), count(DISTINCT total), min(total)::text, max(total)::text FROM orders
ORDER BY field;
-- 67: a pivot by CASE and FILTER
SELECT extract(year FROM placed)::integer AS order_year, extract(month FROM placed)::integer AS order_month,
       sum(CASE WHEN channel = 'web' THEN total ELSE 0 END) AS web,
       sum(CASE WHEN channel = 'app' THEN total ELSE 0 END) AS app,
       sum(CASE WHEN channel = 'store' THEN total ELSE 0 END) AS store,
       sum(CASE WHEN channel = 'phone' THEN total ELSE 0 END) AS phone,
       count(*) FILTER (WHERE status = 'delivered') AS delivered, count(*) FILTER (WHERE status = 'shipped') AS shipped,
       count(*) FILTER (WHERE status = 'returned') AS returned, count(*) FILTER (WHERE status = 'pending') AS pending,
       avg(total) FILTER (WHERE coupon IS NOT NULL) AS mean_with_coupon
FROM orders GROUP BY 1, 2 ORDER BY 1, 2;
-- 68: a moving total over thirty days per customer
SELECT least(recent, 10) AS orders_in_30_days, count(*) AS n, max(spent) AS top_spent
FROM (SELECT count(*) OVER w AS recent, sum(total) OVER w AS spent FROM orders
      WINDOW w AS (PARTITION BY customer_id ORDER BY placed RANGE BETWEEN INTERVAL '30 days' PRECEDING AND CURRENT ROW)
     ) AS o
GROUP BY 1 ORDER BY 1;
-- 69: gaps and islands: runs of days with an order
WITH active AS (SELECT DISTINCT customer_id, placed::date AS order_day FROM orders),
islands AS (
    SELECT customer_id, order_day,
           order_day - (row_number() OVER (PARTITION BY customer_id ORDER BY order_day))::integer AS island
    FROM active)
SELECT customer_id, min(order_day) AS first_day, max(order_day) AS last_day, count(*) AS streak
FROM islands GROUP BY customer_id, island ORDER BY streak DESC, customer_id, first_day LIMIT 30;
-- 70: anti-joins by NOT EXISTS and NOT IN
SELECT c.country, count(*) AS n, min(c.signed_up) AS earliest FROM customers c
WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.customer_id AND o.placed >= TIMESTAMP '2024-01-01')
  AND c.customer_id NOT IN (SELECT customer_id FROM clicks WHERE action = 'cart' AND customer_id IS NOT NULL)
GROUP BY c.country ORDER BY c.country;
-- 71: EXISTS and NOT EXISTS with a condition beside the key
SELECT i.quantity, count(*) AS n, sum(i.price) AS prices FROM items i
WHERE i.discount >= 0.4
  AND EXISTS (SELECT 1 FROM items j WHERE j.order_id = i.order_id AND j.product_id <> i.product_id)
  AND NOT EXISTS (SELECT 1 FROM items j WHERE j.order_id = i.order_id AND j.price > i.price)
GROUP BY i.quantity ORDER BY i.quantity;
-- 72: correlated aggregates in the select list and the filter
SELECT p.sku, p.price, (SELECT count(*) FROM reviews r WHERE r.product_id = p.product_id) AS reviews,
       (SELECT sum(i.quantity) FROM items i WHERE i.product_id = p.product_id) AS units
FROM products p WHERE p.price > 2 * (SELECT min(f.cost) FROM offers f WHERE f.product_id = p.product_id)
ORDER BY units DESC NULLS LAST, p.product_id LIMIT 50;
-- 73: the top three per customer, by LATERAL
SELECT c.country, count(*) AS n, sum(best.total) AS revenue, max(best.placed) AS latest
FROM customers c
CROSS JOIN LATERAL (SELECT o.total, o.placed FROM orders o WHERE o.customer_id = c.customer_id
                    ORDER BY o.total DESC, o.order_id LIMIT 3) AS best
WHERE c.segment = 'small business' GROUP BY c.country ORDER BY c.country;
-- 74: INTERSECT, UNION and EXCEPT
SELECT count(*) AS n, sum(customer_id) AS checksum
FROM ((SELECT customer_id FROM orders WHERE status = 'delivered' INTERSECT SELECT customer_id FROM clicks)
      EXCEPT (SELECT customer_id FROM reviews WHERE stars = 1 UNION SELECT customer_id FROM survey WHERE a3 = 0)) AS s;
-- 75: a recursive CTE down the tree of referrals
WITH RECURSIVE tree (customer_id, founder, generation) AS (
    SELECT customer_id, customer_id, 0 FROM customers WHERE referred_by IS NULL
    UNION ALL
    SELECT c.customer_id, t.founder, t.generation + 1 FROM tree t JOIN customers c ON c.referred_by = t.customer_id)
SELECT generation, count(*) AS n, count(DISTINCT founder) AS founders FROM tree GROUP BY generation ORDER BY generation;
-- 76: grouping sets over a join
SELECT grouping(c.country, c.segment, o.channel) AS rolled, c.country, c.segment, o.channel, count(*) AS n,
       sum(o.total) AS revenue
FROM orders o JOIN customers c USING (customer_id)
GROUP BY GROUPING SETS ((c.country, c.segment, o.channel), (c.country, c.segment), (o.channel), ())
ORDER BY 1, 2, 3, 4;
-- 77: a rollup with a distinct count
SELECT device, action, count(*) AS n, count(DISTINCT customer_id) AS customers FROM clicks
GROUP BY ROLLUP (device, action) ORDER BY device, action;
-- 78: unnest of an array column, then a join
SELECT t.tag, count(*) AS n, sum(i.quantity) AS units
FROM products p CROSS JOIN LATERAL unnest(p.tags) AS t (tag) JOIN items i ON i.product_id = p.product_id
GROUP BY t.tag ORDER BY t.tag;
-- 79: a word count, by unnest of split text
SELECT word, count(*) AS n, avg(stars) AS mean_stars
FROM (SELECT stars, unnest(string_to_array(body, ' ')) AS word FROM reviews WHERE stars <= 3) AS w
GROUP BY word ORDER BY word;
-- 80: the commonest paths, by an ordered string_agg
SELECT steps, count(*) AS n
FROM (SELECT string_agg(action, '>' ORDER BY clicked, click_id) AS steps FROM clicks
      WHERE clicked < TIMESTAMP '2023-09-01' GROUP BY visitor, clicked::date HAVING count(*) BETWEEN 3 AND 12) AS p
GROUP BY steps ORDER BY n DESC, steps LIMIT 30;
-- 81: decimal division in every row and of sums
SELECT o.channel, avg(i.price / o.total) AS mean_share, sum(i.price / i.quantity) AS unit_prices,
       sum(i.price * i.discount) / sum(i.price) AS discount_share
FROM items i JOIN orders o USING (order_id) GROUP BY o.channel ORDER BY o.channel;
-- 82: windows over aggregates: shares and changes by month
SELECT c.country, date_trunc('month', o.placed) AS month_start, sum(o.total) AS revenue,
       sum(o.total) / sum(sum(o.total)) OVER (PARTITION BY date_trunc('month', o.placed)) AS share,
       sum(o.total) - lag(sum(o.total)) OVER (PARTITION BY c.country ORDER BY date_trunc('month', o.placed)) AS change
FROM orders o JOIN customers c USING (customer_id) GROUP BY c.country, date_trunc('month', o.placed) ORDER BY 1, 2;
-- 83: the last click in the week before an order
SELECT device, count(*) AS n, sum(total) AS revenue
FROM (SELECT k.device, o.total,
             row_number() OVER (PARTITION BY o.order_id ORDER BY k.clicked DESC, k.click_id) AS recency
      FROM orders o JOIN clicks k ON k.customer_id = o.customer_id AND k.clicked <= o.placed
                                 AND k.clicked > o.placed - INTERVAL '7 days') AS touches
WHERE recency = 1 GROUP BY device ORDER BY device;
-- 84: products bought together
SELECT a.product_id AS one, b.product_id AS other, count(*) AS n
FROM items a JOIN items b ON b.order_id = a.order_id AND a.product_id < b.product_id
GROUP BY 1, 2 ORDER BY n DESC, one, other LIMIT 20;
