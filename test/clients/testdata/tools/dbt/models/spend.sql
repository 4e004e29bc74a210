{{ config(materialized='table') }}
select c.id, c.name, sum(o.amount) as total
  from {{ ref('orders') }} o join {{ ref('raw_customers') }} c on c.id = o.customer_id group by 1, 2
