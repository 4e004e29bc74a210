-- Revenue by country: a join and an aggregate.
SELECT c.country, count(*) AS orders, sum(o.amount) AS revenue
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE o.status = 'shipped'
GROUP BY c.country
ORDER BY revenue DESC;

-- The stages that the same query is cut into, and the reason for each cut.
EXPLAIN
SELECT c.country, count(*) AS orders, sum(o.amount) AS revenue
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE o.status = 'shipped'
GROUP BY c.country
ORDER BY revenue DESC;
