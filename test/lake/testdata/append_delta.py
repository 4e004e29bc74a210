"""Appends commits of two rows each to the table t, whose IDs are negative, or compares the table."""
import os

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, write_deltalake

from peer import ask, run

os.environ["AWS_ALLOW_HTTP"] = "true"


def main(root, commits, then=None):
    for n in range(int(commits)):
        write_deltalake(root + "/t", pa.table({"id": [-1 - n] * 2, "part": [0, 1]}), mode="append",
                        commit_properties=CommitProperties(max_commit_retries=10000))
    if then == "compare":
        ids = sorted(DeltaTable(root + "/t").to_pyarrow_table()["id"].to_pylist())
        assert ask("SELECT id FROM t ORDER BY 1").split() == [str(n) for n in ids]


run(main)
