#!/bin/bash
# dbt-postgres on the project in dbt/: two days of seed, run, snapshot, test and docs. Usage: check_dbt.sh PORT
. "$(dirname "$0")/env.sh"
export DBT_PROJECT_DIR=${DBT_PROJECT_DIR:-$HERE/dbt} DBT_PROFILES_DIR=$HERE/dbt
export DBT_TARGET_PATH=$WORK/target DBT_LOG_PATH=$WORK/logs DBT_USE_COLORS=false
sql -c "DROP SCHEMA IF EXISTS dbt CASCADE" 2>/dev/null
step "seed"            dbt seed
step "run, day 1"      dbt run --vars '{day: 1}'
step "snapshot, day 1" dbt snapshot --vars '{day: 1}'
step "seed again"      dbt seed
step "run, day 2"      dbt run --vars '{day: 2}'
step "snapshot, day 2" dbt snapshot --vars '{day: 2}'
step "test"            dbt test --vars '{day: 2}'
step "docs generate"   dbt docs generate --vars '{day: 2}'
step "table"           expect 2 "SELECT count(*) FROM dbt.spend"
step "delete+insert"   expect "3|45.00" "SELECT count(*), sum(amount) FROM dbt.inc_delete_insert"
step "merge"           expect "3|45.00" "SELECT count(*), sum(amount) FROM dbt.inc_merge"
step "new column"      expect 2 "SELECT count(doubled) FROM dbt.inc_new_column"
step "history"         expect "4|1" "SELECT count(*), count(dbt_valid_to) FROM dbt.orders_history"
exit $failed
