#!/usr/bin/env bash
# Tests the Spark back end against the cluster of cluster.sh, in full or, with "short", in part.
set -euo pipefail
cd "$(dirname "$0")/.."
tpc() { CGO_ENABLED=1 go run . -sf 0.01 -check -spark "$SPARK_REMOTE" "$@"; }

if [[ ${1:-} == short ]]; then
  tpc -suite tpch -queries 1,16
  tpc -suite tpcds -queries 27
  go test -C .. -vet off -tags spark -count 1 -short ./engine/backend/spark \
    -run 'Suite/^(not-in-null|decimal-division|month-end)$|Token$|WritingFiles|ChangedTables|LargeResult|JobsAreStopped|LossOfAnExecutor'
else
  tpc -suite tpch
  tpc -suite tpcds
  go test -C .. -vet off -tags spark -count 1 -timeout 2h -v ./engine/backend/spark
  go test -C .. -vet off -count 1 -timeout 2h -v ./test/differential -run AgainstPostgres -queries 200 -spark "$SPARK_REMOTE"
fi
