#!/usr/bin/env bash
# Runs a command beside a Spark Connect server with two executors, all on loopback:
#
#   bench/spark/cluster.sh small|large COMMAND...
#
# "small" suits tiny tables and "large" a benchmark. The command finds the server's address in
# SPARK_REMOTE, its token in SPARK_CONNECT_AUTHENTICATE_TOKEN and its process in SPARK_PID.
# The first run installs Spark under bench/data.
set -euo pipefail
size=$1
shift
prefix=$(cd "$(dirname "$0")/.." && pwd)/data/spark
port=${SPARK_PORT:-15002}

# Only the jars are used, so none of the libraries that Python would need are installed.
compgen -G "$prefix/lib/python*/site-packages/pyspark" >/dev/null ||
  micromamba create --yes --quiet --no-deps --no-pyc --prefix "$prefix" --channel conda-forge python=3.12 pyspark=4.1 openjdk=17
installed=("$prefix"/lib/python*/site-packages/pyspark)

# Executors work under SPARK_HOME, so it is a scratch folder of links.
scratch=$(mktemp -d)
ln -s "${installed[0]}"/{bin,jars,python} "$scratch"
touch "$scratch/RELEASE"
export SPARK_HOME=$scratch JAVA_HOME=$prefix/lib/jvm SPARK_SCALA_VERSION=2.13
export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_LOCAL_DIRS=$scratch
SPARK_CONNECT_AUTHENTICATE_TOKEN=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
export SPARK_CONNECT_AUTHENTICATE_TOKEN

cores=$((($(getconf _NPROCESSORS_ONLN) + 1) / 2))
java=-XX:+UseParallelGC
settings=(spark.sql.shuffle.partitions=$((4 * cores)))
if [[ $size == small ]]; then
  # With so few rows, compiling code costs more than running it saves.
  cores=1 java="-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
  settings=(spark.sql.shuffle.partitions=2 spark.sql.codegen.wholeStage=false spark.locality.wait=0)
fi
settings+=(
  spark.connect.grpc.binding.address=127.0.0.1 "spark.connect.grpc.binding.port=$port"
  spark.driver.bindAddress=127.0.0.1 spark.driver.host=127.0.0.1 spark.ui.enabled=false spark.master.rest.enabled=false
  spark.driver.memory=4g spark.driver.maxResultSize=2g spark.executor.memory=2g spark.log.level=WARN
  "spark.driver.extraJavaOptions=$java" "spark.executor.extraJavaOptions=$java" "spark.sql.warehouse.dir=$scratch/warehouse"
)
options=()
for setting in "${settings[@]}"; do options+=(--conf "$setting"); done

listening() { (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }
if listening; then
  echo "port $port is in use: set SPARK_PORT to another" >&2
  exit 1
fi
"$scratch/bin/spark-submit" --master "local-cluster[2,$cores,2048]" "${options[@]}" \
  --class org.apache.spark.sql.connect.service.SparkConnectServer spark-internal >"$scratch/log" 2>&1 &
export SPARK_PID=$! SPARK_REMOTE=sc://127.0.0.1:$port
trap 'kill "$SPARK_PID" 2>/dev/null && wait "$SPARK_PID" || true; rm -rf "$scratch"' EXIT
until listening; do
  kill -0 "$SPARK_PID" 2>/dev/null || { cat "$scratch/log" >&2 && exit 1; }
  sleep 0.5
done
"$@"
