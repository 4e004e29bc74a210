shop:
  target: dev
  outputs:
    dev: {type: postgres, host: 127.0.0.1, port: "{{ env_var('PGPORT') | as_number }}", user: postgres,
      password: "", dbname: postgres, schema: dbt, threads: 4}
