"""Rejected rows, the functions that inspect files, and Arrow through COPY must agree with DuckDB on seeded data."""
import os
import random
import sys

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
ours = psycopg.connect(autocommit=True)
duck = duckdb.connect()


def agree(query):
    got, want = ours.execute(query).fetchall(), duck.execute(query).fetchall()
    assert got == want, f"{query}: {next((pair for pair in zip(got, want) if pair[0] != pair[1]), (len(got), len(want)))}"


def fetch(query):
    with ours.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT arrow)") as copy:
        return pa.ipc.open_stream(b"".join(copy)).read_all()


BAD_ROWS = ["{},2023-02-30,1.5,a", "{},2023-01-01,much,a", "x{},2023-01-01,1.5,a", "{},2023-01-01", "{},2023-01-01,1,a,b"]

for seed in range(5):
    dice = random.Random(seed)
    with open(f"dirty{seed}.csv", "w") as file:
        print("id,day,amount,note", file=file)
        for id in range(20_000):
            note = dice.choice(["plain", '"a, b"', '"say ""hi"""', ""])
            sound = f"{{}},2023-{dice.randint(1, 12):02}-{dice.randint(1, 28):02},{dice.randint(-999, 999) / 4},{note}"
            print((dice.choice(BAD_ROWS) if id > 5 and dice.random() < 0.02 else sound).format(id), file=file)
    agree(f"""SELECT * FROM read_csv('dirty{seed}.csv', types => ARRAY['int', 'date', 'numeric(6,2)', 'text'],
        store_rejects => true) ORDER BY id""")
    agree("SELECT DISTINCT line, error_type, csv_line FROM reject_errors ORDER BY line")
    ours.execute("DROP TABLE reject_errors")
    duck.execute("DROP TABLE reject_errors; DROP TABLE reject_scans")

    rows = duck.execute(f"""SELECT g, (h % 1000)::int i, nullif(h % 7, 0)::double / 4 f, ((h % 99999) / 100)::decimal(9, 2) n,
        nullif(repeat('é', (h % 20)::int), '') t, DATE '1960-01-01' + (h % 30000)::int d, h % 2 = 0 b,
        TIMESTAMP '2020-01-01' + to_seconds(h % 1000000) ts, [g, NULL] l, {{'x': g, 'y': 'z'}} s
        FROM (SELECT range g, (hash(range, {seed}) >> 1)::bigint h FROM range(30000))""").to_arrow_table()
    os.makedirs(f"parts/{seed}")
    pq.write_table(rows, f"parts/{seed}/arrow.parquet", row_group_size=dice.randint(5000, 20000),
                   compression=dice.choice(["zstd", "gzip", "none"]), use_dictionary=seed % 2 == 0)
    duck.execute(f"COPY rows TO 'parts/{seed}/duck.parquet' (ROW_GROUP_SIZE 10000)")

    assert fetch(f"SELECT * FROM 'parts/{seed}/duck.parquet'").to_pylist() == rows.to_pylist()
    ours.execute(f"CREATE TABLE sent{seed} AS SELECT * FROM 'parts/{seed}/duck.parquet' LIMIT 0")
    with ours.cursor().copy(f"COPY sent{seed} FROM STDIN (FORMAT arrow)") as copy:
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, rows.schema) as writer:
            writer.write_table(rows, max_chunksize=dice.randint(1000, 9000))
        copy.write(memoryview(stream.getvalue()))
    assert fetch(f"SELECT * FROM sent{seed} ORDER BY g").to_pylist() == rows.to_pylist()

for pattern in ["parts/*", "parts/**", "parts/*/d*.parquet", "parts/[1-3]/?rrow.*", "**/none"]:
    agree(f"SELECT file FROM glob('{pattern}') ORDER BY file")
agree("""SELECT file_name, row_group_id, column_id, row_group_num_rows, row_group_num_columns, row_group_bytes, num_values,
    path_in_schema, type, stats_null_count, compression, dictionary_page_offset, data_page_offset, total_compressed_size,
    total_uncompressed_size, bloom_filter_offset FROM parquet_metadata('parts/*/*.parquet') ORDER BY 1, 2, 3""")
agree("""SELECT file_name, row_group_id, column_id, stats_min_value, stats_max_value
    FROM parquet_metadata('parts/*/*.parquet') WHERE type NOT IN ('BOOLEAN', 'DOUBLE') ORDER BY 1, 2, 3""")
agree("""SELECT file_name, name, type, repetition_type, num_children, converted_type, scale, "precision"
    FROM parquet_schema('parts/*/*.parquet')""")
