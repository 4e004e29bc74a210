"""peer.py polars|datafusion FOLDER THREADS

If BENCH_BUCKET is set, the folder's files are read from there. Reads queries as JSON strings, one to a line, and prints the nanoseconds and the rows of each, or -1 rows if it fails.
"""

import json
import os
import pathlib
import sys
import time

name, folder, threads = sys.argv[1:]
tables = {path.stem: str(path) + ("/" if path.is_dir() else "") for path in pathlib.Path(folder).iterdir()}
if bucket := os.environ.get("BENCH_BUCKET"):
    tables = {table: bucket + path.removeprefix(folder) for table, path in tables.items()}

if name == "polars":
    import polars

    context = polars.SQLContext({table: polars.scan_parquet(path) for table, path in tables.items()})

    def count_rows(text):
        return context.execute(text).collect().height

else:
    import datafusion

    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(int(threads)))
    for table, path in tables.items():
        context.register_parquet(table, path)

    def count_rows(text):
        return sum(batch.num_rows for batch in context.sql(text).collect())


for line in sys.stdin:
    start = time.perf_counter_ns()
    try:
        rows = count_rows(json.loads(line))
    except Exception:
        rows = -1
    print(time.perf_counter_ns() - start, rows, flush=True)
