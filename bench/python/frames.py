"""frames.py URL FILE THREADS RUNS

Makes an Arrow table of a Parquet file RUNS times in each way: from the server at URL, which has the file as the table
lineitem, and with DuckDB in this process. Checks that they are equal, and prints the least nanoseconds of each, the rows
and the bytes.
"""

import sys
import time

import duckdb
import psycopg
import pyarrow as pa

url, file, threads, runs = sys.argv[1:]
server = psycopg.connect(url, autocommit=True)
duck = duckdb.connect(config={"threads": threads})


def from_server():
    with server.cursor().copy("COPY (SELECT * FROM lineitem) TO STDOUT (FORMAT arrow)") as copy:
        schema, *batches, _ = map(pa.py_buffer, copy)
    schema = pa.ipc.read_schema(schema)
    return pa.Table.from_batches([pa.ipc.read_record_batch(batch, schema) for batch in batches], schema)


def from_duckdb():
    return duck.execute("SELECT * FROM read_parquet(?)", [file]).to_arrow_table()


def timed(fetch):
    start = time.perf_counter_ns()
    table = fetch()
    elapsed = time.perf_counter_ns() - start
    del table
    return elapsed


ours = from_server()
if not ours.equals(from_duckdb()):
    sys.exit("the tables differ")
size = ours.num_rows, ours.nbytes
del ours
times = [(timed(from_server), timed(from_duckdb)) for _ in range(int(runs))]
print(*map(min, zip(*times)), *size)
