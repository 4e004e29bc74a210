#!/usr/bin/env bash
# Installs other writers of lake tables, and an S3 server that checks signatures, under bin/lake.
set -euo pipefail
cd "$(dirname "$0")/../.."
home=$PWD/bin/lake

# The copy of this script says what is installed.
cmp -s test/lake/install.sh "$home/installed" && exit
rm -rf "$home"
create() { micromamba create --yes --quiet --channel conda-forge --prefix "$home/$1" "${@:2}"; }
create minio minio-server
create delta python=3.12 deltalake pyarrow
create iceberg python=3.13 pyiceberg sqlalchemy pyarrow
cp test/lake/install.sh "$home/installed"
