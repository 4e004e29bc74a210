{{ config(materialized='incremental', on_schema_change='append_new_columns') }}
select id {% if var('day', 1) > 1 %}, amount * 2 as doubled {% endif %}
  from {{ ref('orders') }} where day = {{ var('day', 1) }}
