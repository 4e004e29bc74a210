-- 1: cumulative revenue per customer by quarterly cohort and quarters since
with o as (
  select customer_id, total, date_trunc('quarter', placed) as q, min(date_trunc('quarter', placed)) over (partition by customer_id) as cohort
  from orders where status in ('delivered', 'shipped')),
g as (select cohort, q, count(distinct customer_id) as buyers, sum(total) as revenue from o group by 1, 2)
select cohort::date as cohort, ((extract(year from q) - extract(year from cohort)) * 4 + extract(quarter from q) - extract(quarter from cohort))::int as quarters,
       buyers, sum(revenue) over w / first_value(buyers) over w as ltv
from g window w as (partition by cohort order by q) order by 1, 2;

-- 2: stickiness: average daily visitors over monthly visitors
with dau as (select cast(clicked as date) as d, count(distinct visitor) as n from clicks group by 1),
mau as (select date_trunc('month', clicked)::date as m, count(distinct visitor) as n from clicks group by 1)
select mau.m, mau.n as mau, avg(dau.n) as dau, avg(dau.n) / mau.n as stickiness
from dau join mau on date_trunc('month', dau.d::timestamp)::date = mau.m group by mau.m, mau.n order by mau.m;

-- 3: what visitors do next after each action
select action, coalesce(next_action, 'exit') as next_action, count(*) as n, 100.0 * count(*) / sum(count(*)) over (partition by action) as pct
from (select action, lead(action) over (partition by visitor order by clicked, click_id) as next_action from clicks where device = 'mobile') t
group by action, coalesce(next_action, 'exit') order by 1, 2;

-- 4: customer 360 model, the top spenders
with o as (select customer_id, count(*) as orders, sum(total) as spent, min(placed) as first_order, max(placed) as last_order from orders group by 1),
r as (select customer_id, count(*) as reviews, avg(stars) as stars from reviews group by 1),
k as (select customer_id, count(*) as hits, max(clicked) as last_seen from clicks where customer_id is not null group by 1),
final as (
  select c.customer_id, c.name, c.email, c.country, c.segment, coalesce(o.orders, 0) as orders, coalesce(o.spent, 0) as spent, o.first_order,
         coalesce(r.reviews, 0) as reviews, r.stars, coalesce(k.hits, 0) as hits, greatest(o.last_order, k.last_seen) as last_active
  from customers c left join o on o.customer_id = c.customer_id left join r on r.customer_id = c.customer_id left join k on k.customer_id = c.customer_id)
select * from final order by spent desc, customer_id limit 1000;

-- 5: histogram of basket values
select (floor(amount / 250) * 250)::int as bucket, count(*) as orders, avg(lines) as mean_lines, avg(products) as mean_products
from (select order_id, sum(price * quantity) as amount, count(*) as lines, count(distinct product_id) as products from items group by order_id) b
group by 1 order by 1;

-- 6: top referring domains and the variety of their search terms
select regexp_replace(referrer, '^https?://(www\.)?([^/]+)/.*$', '\2') as domain_name, count(*) as hits,
       count(distinct split_part(referrer, 'q=', 2)) as terms, avg(case when action = 'pay' then 1.0 else 0.0 end) as pay_rate
from clicks where referrer is not null and referrer not like '%shop.example%' group by 1 order by 2 desc, 1 limit 100;

-- 7: brands with the worst return rates
select p.brand, sum(i.quantity) as units, sum(i.quantity) filter (where o.status = 'returned') as returned,
       (sum(i.quantity) filter (where o.status = 'returned'))::float8 / sum(i.quantity)::float8 as rate
from products p, items i, orders o
where p.product_id = i.product_id and i.order_id = o.order_id and o.status in ('delivered', 'returned')
group by p.brand having sum(i.quantity) >= 100 order by rate desc nulls last, p.brand limit 40;

-- 8: longest streaks of consecutive weeks with an order
with w as (select distinct customer_id, date_trunc('week', placed)::date as wk from orders),
islands as (select customer_id, wk, wk - 7 * (row_number() over (partition by customer_id order by wk))::int as grp from w),
streaks as (select customer_id, count(*) as weeks from islands group by customer_id, grp)
select best, count(*) as customers from (select customer_id, max(weeks) as best from streaks group by 1) s group by best order by best;

-- 9: abandoned carts: no payment by the visitor within two hours, by week and device
select date_trunc('week', c.clicked)::date as wk, c.device, count(*) as abandoned
from clicks c
where c.action = 'cart' and c.clicked >= '2024-10-01'
  and not exists (select 1 from clicks p where p.visitor = c.visitor and p.action = 'pay' and p.clicked >= '2024-10-01'
                  and p.clicked between c.clicked and c.clicked + interval '2 hours')
group by 1, 2 order by 1, 2;

-- 10: dashboard totals by country, segment and channel
select c.country, c.segment, o.channel, grouping(c.country, c.segment, o.channel) as lvl, count(*) as orders,
       count(distinct o.customer_id) as buyers, sum(o.total) as revenue
from orders o inner join customers c on c.customer_id = o.customer_id where o.placed >= date '2024-01-01'
group by grouping sets ((c.country, c.segment), (c.country), (o.channel), ())
order by lvl, 1 nulls last, 2 nulls last, 3 nulls last;

-- 11: product search with ratings and availability
select p.product_id, p.title, p.price,
       (select count(*) from reviews r where r.product_id = p.product_id) as reviews,
       (select avg(stars) from reviews r where r.product_id = p.product_id) as stars,
       (select coalesce(sum(stock), 0) from offers f where f.product_id = p.product_id) as stock
from products p
where (p.title ilike '%maple%' or p.description ilike '%copper%velvet%') and p.price between 5 and 300
order by reviews desc, p.product_id limit 50;

-- 12: box plot of readings for each kind, with the number beyond the fences
with q as (
  select kind, percentile_cont(0.25) within group (order by value) as q1, percentile_cont(0.75) within group (order by value) as q3
  from readings where level >= 3 group by kind)
select r.kind, q.q1, q.q3, min(r.value) as lo, max(r.value) as hi,
       count(*) filter (where r.value not between q.q1 - 0.4 * (q.q3 - q.q1) and q.q3 + 0.4 * (q.q3 - q.q1)) as beyond
from readings r join q on q.kind = r.kind where r.level >= 3 group by r.kind, q.q1, q.q3 order by r.kind;

-- 13: first-touch attribution of customers' revenue
with touch as (
  select customer_id, device, case when referrer is null then 'direct' when referrer ~ '.*www\.(river|stone)[0-9]+.*' then 'search' else 'referral' end as medium,
         clicked, row_number() over (partition by customer_id order by clicked, click_id) as rn
  from clicks where customer_id is not null)
select t.medium, t.device, count(distinct t.customer_id) as customers, count(o.order_id) as orders, sum(o.total) as revenue
from touch t left join orders o on o.customer_id = t.customer_id and o.placed >= t.clicked and o.placed < t.clicked + interval '30 days'
where t.rn = 1 group by 1, 2 order by 1, 2;

-- 14: products that gained and lost most between the two years
with y23 as (select product_id, sum(quantity) as units from items join orders using (order_id) where placed < '2024-01-01' group by 1),
y24 as (select product_id, sum(quantity) as units from items join orders using (order_id) where placed >= '2024-01-01' group by 1)
select coalesce(a.product_id, b.product_id) as product_id, a.units as units_2023, b.units as units_2024, coalesce(b.units, 0) - coalesce(a.units, 0) as delta
from y23 a full outer join y24 b on a.product_id = b.product_id
order by abs(coalesce(b.units, 0) - coalesce(a.units, 0)) desc, 1 limit 100;

-- 15: addresses shared by several accounts
select upper(split_part(address, ',', 1)) as street, count(distinct customer_id) as accounts, count(*) as orders,
       string_agg(distinct channel, ', ' order by channel) as channels, min(order_id) as first_order
from orders where coupon is not null group by 1 having count(distinct customer_id) > 2 order by accounts desc, first_order limit 200;

-- 16: the survey's first questions in long form, with each answer's share
with answers as (
  select 'a1' as question, a1 as answer from survey union all select 'a2', a2 from survey union all select 'a3', a3 from survey
  union all select 'a4', a4 from survey union all select 'a5', a5 from survey union all select 'a6', a6 from survey
  union all select 'a7', a7 from survey union all select 'a8', a8 from survey)
select question, answer, count(*) as n, count(*) * 1.0 / sum(count(*)) over (partition by question) as fraction
from answers group by question, answer order by question, answer nulls first;

-- 17: likely robots: visitors with the most clicks in an hour
select visitor, max(n) as peak_per_hour, sum(n) as hits, count(*) as active_hours, sum(errors) as errors
from (select visitor, date_trunc('hour', clicked) as h, count(*) as n, sum(case when code = 404 then 1 else 0 end) as errors from clicks group by 1, 2) t
group by visitor having count(*) >= 3 order by peak_per_hour desc, hits desc, visitor limit 50;

-- 18: unshipped backlog at the start of each month
select m.d::date as as_of, count(o.order_id) as backlog, sum(o.total) as amount, min(o.placed) as oldest
from generate_series(timestamp '2023-02-01', timestamp '2024-12-01', interval '1 month') as m (d)
join orders o on o.placed < m.d and coalesce(o.shipped, timestamp '2100-01-01') >= m.d
where o.status <> 'cancelled' group by 1 order by 1;

-- 19: units and sales by product tag
select tag, count(distinct t.product_id) as products, sum(i.quantity) as units, sum(i.quantity * i.price) as sales
from (select distinct product_id, unnest(tags) as tag from products) t join items i on i.product_id = t.product_id
where i.discount > 0 group by tag order by sales desc, tag;

-- 20: orders more than three times the customer's previous five on average
select date_trunc('month', placed)::date as mon, count(*) as unusual, sum(total) as amount
from (select placed, total, sum(total) over w as prior_sum, count(*) over w as prior_n from orders
      window w as (partition by customer_id order by placed, order_id rows between 5 preceding and 1 preceding)) t
where prior_n >= 3 and total * prior_n > 3 * prior_sum group by 1 order by 1;

-- 21: the most viewed products, taken from the URL, against their sales
with views as (
  select cast(split_part(split_part(url, 'product=', 2), '&', 1) as integer) as product_id, count(*) as n
  from clicks where action = 'view' and code = 200 group by 1)
select p.sku, p.title, v.n as views, coalesce(s.units, 0) as units, coalesce(s.units, 0) * 1.0 / v.n as units_per_view
from views v join products p using (product_id) left join (select product_id, sum(quantity) as units from items group by 1) s using (product_id)
order by v.n desc, p.product_id limit 100;

-- 22: reviews with the very same text
select md5(lower(trim(body))) as fingerprint, min(left(body, 40)) as opening, count(*) as copies, count(distinct customer_id) as authors, max(written) - min(written) as days_apart
from reviews where body is not null and body <> '' group by 1 having count(*) > 1 order by copies desc, fingerprint limit 100;

-- 23: the last three orders of enterprise customers who joined in the first quarter of 2023
select c.customer_id, c.name, o.order_id, o.placed, o.status, o.total
from customers c
cross join lateral (select order_id, placed, status, total from orders where orders.customer_id = c.customer_id order by placed desc, order_id desc limit 3) o
where c.segment = 'enterprise' and c.signed_up between '2023-01-01' and '2023-03-31' order by c.customer_id, o.order_id;

-- 24: A/B test readout: conversion and revenue per customer by arm
with per_customer as (
  select c.customer_id, case when c.customer_id % 2 = 0 then 'control' else 'variant' end as arm, c.segment, coalesce(sum(o.total), 0) as revenue
  from customers c left join orders o on o.customer_id = c.customer_id and o.placed between '2024-03-01' and '2024-08-31' and o.status <> 'cancelled'
  group by 1, 2, 3)
select segment, arm, count(*) as n, avg((revenue > 0)::int) as converted, avg(least(revenue, 5000)) as capped_mean,
       stddev_samp(least(revenue, 5000)) / sqrt(count(*)) as std_error
from per_customer group by segment, arm order by segment, arm;

-- 25: 1, 7 and 30 day retention of visitors by the month of their first visit
with days as (select distinct visitor, clicked::date as d from clicks),
firsts as (select visitor, min(d) as d0 from days group by visitor)
select date_trunc('month', f.d0::timestamp)::date as cohort, count(distinct f.visitor) as visitors,
       count(distinct case when a.d - f.d0 = 1 then f.visitor end) as day1,
       count(distinct case when a.d - f.d0 between 1 and 7 then f.visitor end) as week1,
       count(distinct case when a.d - f.d0 between 1 and 30 then f.visitor end) as month1
from firsts f join days a on a.visitor = f.visitor group by 1 order by 1;

-- 26: each line's worst batch by faults
select line, batch, faults, n from (
  select line, batch, sum(coalesce(faults, 0)) as faults, count(*) as n,
         row_number() over (partition by line order by sum(coalesce(faults, 0)) desc, batch) as rn
  from readings where shift < 50 group by line, batch) t
where rn = 1 order by line;

-- 27: margin by the country and grade of each product's cheapest supplier
with best as (select distinct on (product_id) product_id, supplier_id, cost from offers order by product_id, cost, supplier_id)
select s.country, s.grade, count(*) as lines, sum(i.quantity * (i.price * (1 - coalesce(i.discount, 0)) - b.cost)) as margin,
       sum(i.quantity * p.weight) as kilos
from items i join best b on b.product_id = i.product_id join suppliers s on s.supplier_id = b.supplier_id join products p on p.product_id = i.product_id
group by s.country, s.grade order by s.country, s.grade;

-- 28: leads matched to customers by e-mail, else by the phone's digits
select l.source, case when e.customer_id is not null then 'email' when p.customer_id is not null then 'phone' else 'none' end as matched_by,
       count(*) as leads, count(distinct coalesce(e.customer_id, p.customer_id)) as customers
from leads l left join customers e on lower(e.email) = lower(trim(l.email))
left join customers p on regexp_replace(p.phone, '[^0-9]', '', 'g') = regexp_replace(l.phone, '[^0-9]', '', 'g')
group by 1, 2 order by 1, 2;

-- 29: commonest channel paths over a customer's first four orders
select path, count(*) as customers, avg(spent) as mean_spent from (
  select customer_id, string_agg(channel, ' > ' order by rn) as path, sum(total) as spent, min(order_id) as first_order
  from (select customer_id, order_id, channel, total, row_number() over (partition by customer_id order by placed, order_id) as rn from orders) r
  where rn <= 4 group by customer_id) p
group by path order by customers desc, min(first_order) limit 60;

-- 30: the latest activity of Swedish schools, all sources in one feed
with events as (
  select customer_id, placed as happened, 'order' as kind, order_id as id, status || ' ' || total::text || ' ' || currency as detail from orders
  union all select customer_id, written::timestamp, 'review', review_id, coalesce(left(body, 60), '') from reviews
  union all select customer_id, clicked, 'click', click_id, concat(action, ' ', url) from clicks where customer_id is not null)
select c.name, e.* from events e join customers c on c.customer_id = e.customer_id
where c.country = 'SE' and c.segment = 'school' order by e.happened desc, e.kind, e.id limit 300;
