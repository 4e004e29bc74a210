#!/usr/bin/env bash
# Installs the clients that the tests run: Debian's with apt, the rest under bin/clients.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$PWD/bin/clients

packages=()
[[ -x /usr/lib/postgresql/15/bin/initdb ]] || packages+=(postgresql-15)
[[ -e /usr/share/java/postgresql.jar ]] || packages+=(libpostgresql-jdbc-java)
command -v javac >/dev/null || packages+=(default-jdk-headless)
command -v npm >/dev/null || packages+=(npm)
if ((${#packages[@]})); then
  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -y -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install "${packages[@]}"
fi

# The copy of this script says what is installed.
cmp -s test/clients/install.sh "$home/installed" && exit
rm -rf "$home"
mkdir -p "$home"
micromamba create --yes --quiet --prefix "$home/conda" --channel conda-forge \
  python=3.11 psycopg=3 psycopg2=2 sqlalchemy=2 pandas asyncpg pyarrow polars python-duckdb 'postgresql>=17'
# The ADBC driver is built for no later Python.
micromamba create --yes --quiet --prefix "$home/tools" --channel conda-forge \
  python=3.10 adbc-driver-postgresql importlib_resources alembic sqlalchemy=2 psycopg=3 psycopg2=2 asyncpg pandas \
  polars pyarrow
npm install --silent --no-audit --no-fund --prefix "$home" pg@8
cp test/clients/install.sh "$home/installed"
